# A new entry in params.yaml is a new stage here, with no edit to this file.
# Stages list few dependencies, and folders where they can, since DVC spends time on each one.
stages:
  # Every other stage waits for this one, because DVC deletes a stage's outputs before running it.
  check:
    cmd: python -m pipeline check
    deps: [params.yaml, pipeline/check.py, src/noughts]
    outs:
      - data/.checked: {persist: true}
      - models/mcts: {persist: true}
      - models/none: {persist: true}
      - models/self: {persist: true}

  # Users' own modules can be anywhere, so this finds and hashes them each time.
  sources:
    cmd: python -m pipeline sources
    deps: [data/.checked]
    outs: [data/.sources]
    always_changed: true

  enumerate:
    cmd: python -m pipeline enumerate
    deps:
      - data/.checked
      - pipeline/tictactoe
      - src/noughts/core
      - src/noughts/formats/classic.py
      - src/noughts/tictactoe
    outs: [data/positions]
    metrics:
      - reports/metrics/positions.json: {cache: false}

  builtin:
    cmd: python -m pipeline builtin
    deps: [data/positions, pipeline/tictactoe, src/noughts/core, src/noughts/tictactoe]
    outs: [models/random, models/perfect, models/heuristic, models/heuristic_classic]
    metrics:
      - reports/metrics/random.json: {cache: false}
      - reports/metrics/perfect.json: {cache: false}
      - reports/metrics/heuristic.json: {cache: false}
      - reports/metrics/heuristic_classic.json: {cache: false}

  datasets:
    foreach: ${datasets}
    do:
      cmd: python -m pipeline datasets ${key}
      params: [seed, "datasets.${key}"]
      deps:
        - ${item.source}
        - data/positions
        - pipeline/datasets.py
        - pipeline/tictactoe/shared.py
        - src/noughts/core
        - src/noughts/formats
        - src/noughts/tictactoe
        - src/noughts/ultimate/bits.py
        - src/noughts/ultimate/grid.py
        - src/noughts/ultimate/rules.py
      outs: ["data/${key}"]
      metrics:
        - reports/metrics/${key}.json: {cache: false}

  tabular:
    foreach: ${tabular}
    do:
      cmd: python -m pipeline tabular ${key}
      params: [seed, "tabular.${key}"]
      deps:
        - ${item.opponent}
        - data/positions
        - pipeline/tictactoe
        - src/noughts/core
        - src/noughts/formats/classic.py
        - src/noughts/tictactoe
      outs: ["models/${key}"]
      metrics:
        - reports/metrics/${key}.json: {cache: false}
      plots:
        - reports/curves/${key}.csv:
            x: step
            y: grade/optimal_move_rate

  sklearn:
    foreach: ${sklearn}
    do:
      cmd: python -m pipeline sklearn ${key}
      params: [seed, "sklearn.${key}"]
      deps:
        - ${item.dataset}
        - data/.sources/${key}
        - data/positions
        - pipeline/tictactoe
        - src/noughts/core
        - src/noughts/tictactoe
      outs: ["models/${key}"]
      metrics:
        - reports/metrics/${key}.json: {cache: false}

  torch:
    foreach: ${torch}
    do:
      cmd: python -m pipeline torch ${key}
      params: [seed, "torch.${key}"]
      deps:
        - ${item.dataset}
        - data/positions
        - pipeline/tictactoe
        - src/noughts/core
        - src/noughts/tictactoe
      outs: ["models/${key}"]
      metrics:
        - reports/metrics/${key}.json: {cache: false}
      plots:
        - reports/curves/${key}.csv:
            x: step
            y: grade/optimal_move_rate

  custom:
    foreach: ${custom}
    do:
      cmd: python -m pipeline custom ${key}
      params: [seed, "custom.${key}"]
      deps:
        - ${item.source}
        - data/.sources/${key}
        - data/positions
        - pipeline/tictactoe
        - src/noughts/api.py
        - src/noughts/core
        - src/noughts/formats
        - src/noughts/tictactoe
      outs: ["models/${key}"]
      metrics:
        - reports/metrics/${key}.json: {cache: false}
      plots:
        - reports/curves/${key}.csv:
            x: step
            y: grade/optimal_move_rate

  ultimate_datasets:
    foreach: ${ultimate_datasets}
    do:
      cmd: python -m pipeline ultimate_datasets ${key}
      params: [seed, "ultimate_datasets.${key}"]
      deps:
        - ${item.source}
        - pipeline/ultimate/datasets.py
        - src/noughts/core
        - src/noughts/formats/games.py
        - src/noughts/ultimate
      outs: ["data/${key}"]
      metrics:
        - reports/metrics/${key}.json: {cache: false}

  ultimate_nets:
    foreach: ${ultimate_nets}
    do:
      cmd: python -m pipeline ultimate_nets ${key}
      params: [seed, "ultimate_nets.${key}"]
      deps:
        - ${item.dataset}
        - pipeline/ultimate/nets.py
        - src/noughts/core
        - src/noughts/ultimate
      outs: ["models/${key}"]
      metrics:
        - reports/metrics/${key}.json: {cache: false}
      plots:
        - reports/curves/${key}.csv:
            x: step
            y: fit/held_out_accuracy

  books:
    foreach: ${books}
    do:
      cmd: python -m pipeline books ${key}
      params: [seed, "books.${key}"]
      deps:
        - data/.checked
        - pipeline/ultimate/books.py
        - src/noughts/core
        - src/noughts/ultimate
      outs: ["models/${key}"]
      metrics:
        - reports/metrics/${key}.json: {cache: false}

  selfplay:
    foreach: ${selfplay}
    do:
      cmd: python -m pipeline selfplay ${key}
      params: [seed, "selfplay.${key}"]
      deps:
        - ${item.start}
        - pipeline/ultimate/checkpoints.py
        - pipeline/ultimate/selfplay.py
        - src/noughts/arena
        - src/noughts/core
        - src/noughts/formats/games.py
        - src/noughts/ultimate
      outs: ["models/${key}"]
      metrics:
        - reports/metrics/${key}.json: {cache: false}
      plots:
        - reports/curves/${key}.csv:
            x: step
            y: rating/elo

  search:
    foreach: ${search}
    do:
      cmd: python -m pipeline search ${key}
      params: [seed, "search.${key}"]
      deps:
        - ${item.net}
        - ${item.book}
        - pipeline/ultimate/search.py
        - src/noughts/arena
        - src/noughts/core
        - src/noughts/formats/games.py
        - src/noughts/ultimate
      outs: ["models/${key}"]
      metrics:
        - reports/metrics/${key}.json: {cache: false}

  lineups:
    cmd: python -m pipeline lineups
    deps: [models, params.yaml, pipeline/lineups.py, src/noughts]
    outs: [reports/lineups]

  tournaments:
    foreach: ${tournaments}
    do:
      cmd: python -m pipeline tournaments ${key}
      params: [seed, "tournaments.${key}"]
      deps:
        - reports/lineups/${key}.json
        - pipeline/tournaments.py
        - src/noughts/arena
        - src/noughts/core
        - src/noughts/formats
        - src/noughts/tictactoe
        - src/noughts/ultimate
      outs: ["reports/tournaments/${key}"]
      metrics:
        - reports/metrics/${key}.json: {cache: false}

  contents:
    cmd: python -m pipeline contents
    deps: [reports/metrics]
    outs: [reports/contents.json]
    always_changed: true

  report:
    cmd: python -m pipeline report
    deps: [reports/contents.json, pipeline/report.py, src/noughts]
    outs: [reports/index.html, reports/report]

  track:
    cmd: python -m pipeline track
    deps: [reports/report]
    always_changed: true
