# All that needs a clock or hours, run by `make bench`. Its bytes vary from run to run.
# Run it on a quiet machine. The summaries in metrics/ are committed.
# Nothing here is cached, so that `dvc pull` does not miss benchmarks that were never run.
vars: [benchmarks.yaml]

stages:
  # As in the main pipeline, each stage depends on a list of the code that it runs.
  sources:
    cmd: cd .. && python -m pipeline check --benchmark && python -m pipeline sources --benchmark
    outs:
      - .sources: {cache: false}
    always_changed: true

  speed:
    cmd: cd .. && python -m pipeline speed
    deps: [.sources/_speed]
    outs:
      - speed: {cache: false}
      - metrics/speed.json: {cache: false}

  # The champion's training runs. They are committed, and depend on no code on purpose: hours
  # of training are not redone for an edit. Each one's record names the commit that made it.
  selfplay:
    foreach: ${selfplay}
    do:
      cmd: cd .. && python -m pipeline selfplay ${key} --benchmark
      params:
        - benchmarks.yaml: [seed, "selfplay.${key}"]
      deps: ["../${item.start}"]
      outs:
        - selfplay/${key}: {cache: false}
        - metrics/${key}.json: {cache: false}

  # Committed too, and as free of code.
  deep_rl:
    foreach: ${deep_rl}
    do:
      cmd: cd .. && python -m pipeline deep_rl ${key} --benchmark
      params:
        - benchmarks.yaml: [seed, "deep_rl.${key}"]
      deps: ["../${item.opponent}"]
      outs:
        - deep_rl/${key}: {cache: false}
        - metrics/${key}.json: {cache: false}

  champion:
    cmd: cd .. && python -m pipeline champion
    params:
      - benchmarks.yaml: [champion]
    deps: [selfplay, .sources/_champion]
    outs:
      - champion: {cache: false}
      - metrics/champion.json: {cache: false}

  lineups:
    cmd: cd .. && python -m pipeline lineups --benchmark
    deps: [../models, champion, benchmarks.yaml]
    outs:
      - lineups: {cache: false}
    # An outside program may have been rebuilt.
    always_changed: true

  tournaments:
    foreach: ${tournaments}
    do:
      cmd: cd .. && python -m pipeline tournaments ${key} --benchmark
      params:
        - benchmarks.yaml: [seed, "tournaments.${key}"]
      deps: ["lineups/${key}.json", ".sources/${key}"]
      outs:
        - tournaments/${key}: {cache: false}
        - metrics/${key}.json: {cache: false}

  track:
    cmd: cd .. && python -m pipeline track
    deps: [metrics]
    always_changed: true
