# All that needs a clock or hours, run by `make bench`. Its bytes vary from run to run.
# Run it on a quiet machine. The summaries in metrics/ are committed.
vars: [benchmarks.yaml]

stages:
  speed:
    cmd: cd .. && python -m pipeline speed
    deps:
      - ../src/noughts/arena
      - ../src/noughts/core
      - ../src/noughts/formats
      - ../src/noughts/tictactoe
      - ../src/noughts/ultimate
      - ../pipeline/speed.py
    outs: [speed]
    metrics:
      - metrics/speed.json: {cache: false}

  lineups:
    cmd: cd .. && python -m pipeline lineups --benchmark
    deps: [../models, benchmarks.yaml]
    outs: [lineups]
    # An outside program may have been rebuilt.
    always_changed: true

  tournaments:
    foreach: ${tournaments}
    do:
      cmd: cd .. && python -m pipeline tournaments ${key} --benchmark
      params:
        - benchmarks.yaml: [seed, "tournaments.${key}"]
      deps:
        - lineups/${key}.json
        - ../pipeline/tournaments.py
        - ../src/noughts/arena
        - ../src/noughts/core
        - ../src/noughts/formats
        - ../src/noughts/tictactoe
        - ../src/noughts/ultimate
      outs: ["tournaments/${key}"]
      metrics:
        - metrics/${key}.json: {cache: false}

  track:
    cmd: cd .. && python -m pipeline track
    deps: [metrics]
    always_changed: true
