# A new entry in params.yaml is a new stage here, with no edit to this file.
# No stage lists its code. Each depends on a file in data/.sources, which has the hash of every module
# that it runs and the pin of every library, so that an edit reruns just the stages that it can change.
# Only the agents' files are declared as metrics, so that DVC's tables stay small.
vars:
  # A params.yaml may lack this map.
  - deep_rl: {}

stages:
  # Every other stage waits for this one, because DVC deletes a stage's outputs before running it.
  check:
    cmd: python -m pipeline check
    deps: [params.yaml, pipeline, src/noughts]
    outs:
      - data/.checked: {persist: true}
      - data/.roots.json: {persist: true}
      - models/champion: {persist: true}
      - models/champion_v1: {persist: true}
      - models/mcts: {persist: true}
      - models/none: {persist: true}
      - models/self: {persist: true}

  # Users' own modules can be anywhere, so this looks each time.
  sources:
    cmd: python -m pipeline sources
    deps: [data/.roots.json]
    outs: [data/.sources]
    always_changed: true

  enumerate:
    cmd: python -m pipeline enumerate
    deps: [data/.sources/_enumerate]
    outs:
      - data/positions
      - reports/metrics/positions.json: {cache: false}

  builtin:
    cmd: python -m pipeline builtin
    deps: [data/positions, data/.sources/_builtin]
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
      deps: ["${item.source}", data/positions, "data/.sources/${key}"]
      outs:
        - data/${key}
        - reports/metrics/${key}.json: {cache: false}

  tabular:
    foreach: ${tabular}
    do:
      cmd: python -m pipeline tabular ${key}
      params: [seed, "tabular.${key}"]
      deps: ["${item.opponent}", "data/.sources/${key}"]
      outs: ["models/${key}"]
      metrics:
        - reports/metrics/${key}.json: {cache: false}
      plots:
        - reports/curves/${key}.csv: {x: step, y: grade/optimal_move_rate}

  sklearn:
    foreach: ${sklearn}
    do:
      cmd: python -m pipeline sklearn ${key}
      params: [seed, "sklearn.${key}"]
      deps: ["${item.dataset}", "data/.sources/${key}"]
      outs: ["models/${key}"]
      metrics:
        - reports/metrics/${key}.json: {cache: false}

  torch:
    foreach: ${torch}
    do:
      cmd: python -m pipeline torch ${key}
      params: [seed, "torch.${key}"]
      deps: ["${item.dataset}", "data/.sources/${key}"]
      outs: ["models/${key}"]
      metrics:
        - reports/metrics/${key}.json: {cache: false}
      plots:
        - reports/curves/${key}.csv: {x: step, y: grade/optimal_move_rate}

  deep_rl:
    foreach: ${deep_rl}
    do:
      cmd: python -m pipeline deep_rl ${key}
      params: [seed, "deep_rl.${key}"]
      deps: ["${item.opponent}", "data/.sources/${key}"]
      outs: ["models/${key}"]
      metrics:
        - reports/metrics/${key}.json: {cache: false}
      plots:
        - reports/curves/${key}.csv: {x: step, y: strength}

  custom:
    foreach: ${custom}
    do:
      cmd: python -m pipeline custom ${key}
      params: [seed, "custom.${key}"]
      deps: ["${item.source}", "data/.sources/${key}"]
      outs: ["models/${key}"]
      metrics:
        - reports/metrics/${key}.json: {cache: false}
      plots:
        - reports/curves/${key}.csv: {x: step, y: strength}

  ultimate_datasets:
    foreach: ${ultimate_datasets}
    do:
      cmd: python -m pipeline ultimate_datasets ${key}
      params: [seed, "ultimate_datasets.${key}"]
      deps: ["${item.source}", "data/.sources/${key}"]
      outs:
        - data/${key}
        - reports/metrics/${key}.json: {cache: false}

  ultimate_nets:
    foreach: ${ultimate_nets}
    do:
      cmd: python -m pipeline ultimate_nets ${key}
      params: [seed, "ultimate_nets.${key}"]
      deps: ["${item.dataset}", "data/.sources/${key}"]
      outs:
        - models/${key}
        - reports/metrics/${key}.json: {cache: false}
      plots:
        - reports/curves/${key}.csv: {x: step, y: fit/held_out_accuracy}

  books:
    foreach: ${books}
    do:
      cmd: python -m pipeline books ${key}
      params: [seed, "books.${key}"]
      deps: ["data/.sources/${key}"]
      outs:
        - models/${key}
        - reports/metrics/${key}.json: {cache: false}

  selfplay:
    foreach: ${selfplay}
    do:
      cmd: python -m pipeline selfplay ${key}
      params: [seed, "selfplay.${key}"]
      deps: ["${item.start}", "data/.sources/${key}"]
      outs: ["models/${key}"]
      metrics:
        - reports/metrics/${key}.json: {cache: false}
      plots:
        - reports/curves/${key}.csv: {x: step, y: rating/elo}

  search:
    foreach: ${search}
    do:
      cmd: python -m pipeline search ${key}
      params: [seed, "search.${key}"]
      deps: ["${item.net}", "${item.book}", "data/.sources/${key}"]
      outs: ["models/${key}"]
      metrics:
        - reports/metrics/${key}.json: {cache: false}

  lineups:
    cmd: python -m pipeline lineups
    deps: [models, params.yaml, data/.sources/_lineups]
    outs: [reports/lineups]

  tournaments:
    foreach: ${tournaments}
    do:
      cmd: python -m pipeline tournaments ${key}
      params: [seed, "tournaments.${key}"]
      deps: ["reports/lineups/${key}.json", "data/.sources/${key}"]
      outs:
        - reports/tournaments/${key}
        - reports/metrics/${key}.json: {cache: false}

  contents:
    cmd: python -m pipeline contents
    deps: [reports/metrics]
    outs: [reports/contents.json]
    always_changed: true

  report:
    cmd: python -m pipeline report
    deps: [reports/contents.json, data/.sources/_report]
    outs: [reports/index.html, reports/report]

  track:
    cmd: python -m pipeline track
    deps: [reports/report]
    always_changed: true
