# A new entry in params.yaml is a new stage here, with no edit to this file.
# A stage's deps are its inputs, then its own family of learners, and then the folders that all stages
# share. The page, the command line, the classroom and the report are not among those.
# Only the agents' files are declared as metrics, so that DVC's tables stay small.
stages:
  # Every other stage waits for this one, because DVC deletes a stage's outputs before running it.
  check:
    cmd: python -m pipeline check
    deps: [params.yaml, src/noughts]
    outs:
      - data/.checked: {persist: true}
      - models/champion: {persist: true}
      - models/champion_v1: {persist: true}
      - models/mcts: {persist: true}
      - models/none: {persist: true}
      - models/self: {persist: true}

  # An entry's `deps` are a list, and DVC can't take a list from params. So this stage looks at them
  # every time, and writes a file of hashes for each entry to depend on.
  own_files:
    cmd: python -m pipeline own_files
    deps: [data/positions, models/perfect]
    outs:
      - data/.own_files: {cache: false}
    always_changed: true

  enumerate:
    cmd: python -m pipeline enumerate
    deps: [
      data/.checked,
      pipeline.py, constraints.txt, src/noughts/support, src/noughts/kernels,
      src/noughts/parallel, src/noughts/games, src/noughts/search, src/noughts/agents,
      src/noughts/weights, src/noughts/guests, src/noughts/datasets, src/noughts/envs,
      src/noughts/evaluate, src/noughts/experiment, src/noughts/stages,
      src/noughts/learn/learner.py, src/noughts/learn/choices.py,
      src/noughts/learn/torch_tools.py,
    ]
    outs:
      - data/positions
      - reports/metrics/positions.json: {cache: false}

  builtin:
    cmd: python -m pipeline builtin
    deps: [
      data/positions,
      pipeline.py, constraints.txt, src/noughts/support, src/noughts/kernels,
      src/noughts/parallel, src/noughts/games, src/noughts/search, src/noughts/agents,
      src/noughts/weights, src/noughts/guests, src/noughts/datasets, src/noughts/envs,
      src/noughts/evaluate, src/noughts/experiment, src/noughts/stages,
      src/noughts/learn/learner.py, src/noughts/learn/choices.py,
      src/noughts/learn/torch_tools.py,
    ]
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
      deps: [
        "${item.source}", data/positions, "data/.own_files/${key}.json",
        pipeline.py, constraints.txt, src/noughts/support, src/noughts/kernels,
        src/noughts/parallel, src/noughts/games, src/noughts/search, src/noughts/agents,
        src/noughts/weights, src/noughts/guests, src/noughts/datasets, src/noughts/envs,
        src/noughts/evaluate, src/noughts/experiment, src/noughts/stages,
        src/noughts/learn/learner.py, src/noughts/learn/choices.py,
        src/noughts/learn/torch_tools.py,
      ]
      outs:
        - data/${key}
        - reports/metrics/${key}.json: {cache: false}

  tabular:
    foreach: ${tabular}
    do:
      cmd: python -m pipeline tabular ${key}
      params: [seed, "tabular.${key}"]
      deps: [
        "${item.opponent}", "data/.own_files/${key}.json",
        src/noughts/learn/tabular,
        pipeline.py, constraints.txt, src/noughts/support, src/noughts/kernels,
        src/noughts/parallel, src/noughts/games, src/noughts/search, src/noughts/agents,
        src/noughts/weights, src/noughts/guests, src/noughts/datasets, src/noughts/envs,
        src/noughts/evaluate, src/noughts/experiment, src/noughts/stages,
        src/noughts/learn/learner.py, src/noughts/learn/choices.py,
        src/noughts/learn/torch_tools.py,
      ]
      outs: ["models/${key}"]
      metrics:
        - reports/metrics/${key}.json: {cache: false}
      plots:
        - reports/curves/${key}.csv: {x: step, y: grade/optimal_move_rate, template: curves}

  sklearn:
    foreach: ${sklearn}
    do:
      cmd: python -m pipeline sklearn ${key}
      params: [seed, "sklearn.${key}"]
      deps: [
        "${item.dataset}", "data/.own_files/${key}.json",
        src/noughts/learn/supervised,
        pipeline.py, constraints.txt, src/noughts/support, src/noughts/kernels,
        src/noughts/parallel, src/noughts/games, src/noughts/search, src/noughts/agents,
        src/noughts/weights, src/noughts/guests, src/noughts/datasets, src/noughts/envs,
        src/noughts/evaluate, src/noughts/experiment, src/noughts/stages,
        src/noughts/learn/learner.py, src/noughts/learn/choices.py,
        src/noughts/learn/torch_tools.py,
      ]
      outs: ["models/${key}"]
      metrics:
        - reports/metrics/${key}.json: {cache: false}
      plots:
        - reports/curves/${key}.csv: {x: strength, y: point, template: bar_horizontal}

  torch:
    foreach: ${torch}
    do:
      cmd: python -m pipeline torch ${key}
      params: [seed, "torch.${key}"]
      deps: [
        "${item.dataset}", "data/.own_files/${key}.json",
        src/noughts/learn/supervised,
        pipeline.py, constraints.txt, src/noughts/support, src/noughts/kernels,
        src/noughts/parallel, src/noughts/games, src/noughts/search, src/noughts/agents,
        src/noughts/weights, src/noughts/guests, src/noughts/datasets, src/noughts/envs,
        src/noughts/evaluate, src/noughts/experiment, src/noughts/stages,
        src/noughts/learn/learner.py, src/noughts/learn/choices.py,
        src/noughts/learn/torch_tools.py,
      ]
      outs: ["models/${key}"]
      metrics:
        - reports/metrics/${key}.json: {cache: false}
      plots:
        - reports/curves/${key}.csv: {x: step, y: grade/optimal_move_rate, template: curves}

  deep_rl:
    foreach: ${deep_rl}
    do:
      cmd: python -m pipeline deep_rl ${key}
      params: [seed, "deep_rl.${key}"]
      deps: [
        "${item.opponent}", "data/.own_files/${key}.json",
        src/noughts/learn/deep_rl,
        pipeline.py, constraints.txt, src/noughts/support, src/noughts/kernels,
        src/noughts/parallel, src/noughts/games, src/noughts/search, src/noughts/agents,
        src/noughts/weights, src/noughts/guests, src/noughts/datasets, src/noughts/envs,
        src/noughts/evaluate, src/noughts/experiment, src/noughts/stages,
        src/noughts/learn/learner.py, src/noughts/learn/choices.py,
        src/noughts/learn/torch_tools.py,
      ]
      outs: ["models/${key}"]
      metrics:
        - reports/metrics/${key}.json: {cache: false}
      plots:
        - reports/curves/${key}.csv: {x: step, y: strength, template: curves}

  ultimate_datasets:
    foreach: ${ultimate_datasets}
    do:
      cmd: python -m pipeline ultimate_datasets ${key}
      params: [seed, "ultimate_datasets.${key}"]
      deps: [
        "${item.source}", "data/.own_files/${key}.json",
        pipeline.py, constraints.txt, src/noughts/support, src/noughts/kernels,
        src/noughts/parallel, src/noughts/games, src/noughts/search, src/noughts/agents,
        src/noughts/weights, src/noughts/guests, src/noughts/datasets, src/noughts/envs,
        src/noughts/evaluate, src/noughts/experiment, src/noughts/stages,
        src/noughts/learn/learner.py, src/noughts/learn/choices.py,
        src/noughts/learn/torch_tools.py,
      ]
      outs:
        - data/${key}
        - reports/metrics/${key}.json: {cache: false}

  ultimate_nets:
    foreach: ${ultimate_nets}
    do:
      cmd: python -m pipeline ultimate_nets ${key}
      params: [seed, "ultimate_nets.${key}"]
      deps: [
        "${item.dataset}", "data/.own_files/${key}.json",
        src/noughts/learn/supervised,
        pipeline.py, constraints.txt, src/noughts/support, src/noughts/kernels,
        src/noughts/parallel, src/noughts/games, src/noughts/search, src/noughts/agents,
        src/noughts/weights, src/noughts/guests, src/noughts/datasets, src/noughts/envs,
        src/noughts/evaluate, src/noughts/experiment, src/noughts/stages,
        src/noughts/learn/learner.py, src/noughts/learn/choices.py,
        src/noughts/learn/torch_tools.py,
      ]
      outs:
        - models/${key}
        - reports/metrics/${key}.json: {cache: false}
      plots:
        - reports/curves/${key}.csv: {x: step, y: fit/held_out_accuracy, template: curves}

  books:
    foreach: ${books}
    do:
      cmd: python -m pipeline books ${key}
      params: [seed, "books.${key}"]
      deps: [
        "data/.own_files/${key}.json",
        src/noughts/learn/search,
        pipeline.py, constraints.txt, src/noughts/support, src/noughts/kernels,
        src/noughts/parallel, src/noughts/games, src/noughts/search, src/noughts/agents,
        src/noughts/weights, src/noughts/guests, src/noughts/datasets, src/noughts/envs,
        src/noughts/evaluate, src/noughts/experiment, src/noughts/stages,
        src/noughts/learn/learner.py, src/noughts/learn/choices.py,
        src/noughts/learn/torch_tools.py,
      ]
      outs:
        - models/${key}
        - reports/metrics/${key}.json: {cache: false}

  selfplay:
    foreach: ${selfplay}
    do:
      cmd: python -m pipeline selfplay ${key}
      params: [seed, "selfplay.${key}"]
      deps: [
        "${item.start}", "data/.own_files/${key}.json",
        src/noughts/learn/selfplay,
        pipeline.py, constraints.txt, src/noughts/support, src/noughts/kernels,
        src/noughts/parallel, src/noughts/games, src/noughts/search, src/noughts/agents,
        src/noughts/weights, src/noughts/guests, src/noughts/datasets, src/noughts/envs,
        src/noughts/evaluate, src/noughts/experiment, src/noughts/stages,
        src/noughts/learn/learner.py, src/noughts/learn/choices.py,
        src/noughts/learn/torch_tools.py,
      ]
      outs: ["models/${key}"]
      metrics:
        - reports/metrics/${key}.json: {cache: false}
      plots:
        - reports/curves/${key}.csv: {x: step, y: rating/elo, template: curves}

  search:
    foreach: ${search}
    do:
      cmd: python -m pipeline search ${key}
      params: [seed, "search.${key}"]
      deps: [
        "${item.net}", "${item.book}", "data/.own_files/${key}.json",
        src/noughts/learn/search,
        pipeline.py, constraints.txt, src/noughts/support, src/noughts/kernels,
        src/noughts/parallel, src/noughts/games, src/noughts/search, src/noughts/agents,
        src/noughts/weights, src/noughts/guests, src/noughts/datasets, src/noughts/envs,
        src/noughts/evaluate, src/noughts/experiment, src/noughts/stages,
        src/noughts/learn/learner.py, src/noughts/learn/choices.py,
        src/noughts/learn/torch_tools.py,
      ]
      outs: ["models/${key}"]
      metrics:
        - reports/metrics/${key}.json: {cache: false}
      plots:
        - reports/curves/${key}.csv: {x: strength, y: point, template: bar_horizontal}

  # It stands after the other maps, so that DVC builds any dataset that it takes before it.
  custom:
    foreach: ${custom}
    do:
      cmd: python -m pipeline custom ${key}
      params: [seed, "custom.${key}"]
      deps: [
        "${item.source}", "data/.own_files/${key}.json",
        src/noughts/learn/custom, src/noughts/__init__.py, src/noughts/api.py,
        pipeline.py, constraints.txt, src/noughts/support, src/noughts/kernels,
        src/noughts/parallel, src/noughts/games, src/noughts/search, src/noughts/agents,
        src/noughts/weights, src/noughts/guests, src/noughts/datasets, src/noughts/envs,
        src/noughts/evaluate, src/noughts/experiment, src/noughts/stages,
        src/noughts/learn/learner.py, src/noughts/learn/choices.py,
        src/noughts/learn/torch_tools.py,
      ]
      outs: ["models/${key}"]
      metrics:
        - reports/metrics/${key}.json: {cache: false}
      plots:
        - reports/curves/${key}.csv: {x: step, y: strength, template: curves}

  lineups:
    cmd: python -m pipeline lineups
    deps: [models, params.yaml, src/noughts/experiment, src/noughts/stages]
    outs: [reports/lineups]

  tournaments:
    foreach: ${tournaments}
    do:
      cmd: python -m pipeline tournaments ${key}
      params: [seed, "tournaments.${key}"]
      deps: [
        "reports/lineups/${key}.json", "data/.own_files/${key}.json",
        pipeline.py, constraints.txt, src/noughts/support, src/noughts/kernels,
        src/noughts/parallel, src/noughts/games, src/noughts/search, src/noughts/agents,
        src/noughts/weights, src/noughts/guests, src/noughts/datasets, src/noughts/envs,
        src/noughts/evaluate, src/noughts/experiment, src/noughts/stages,
        src/noughts/learn/learner.py, src/noughts/learn/choices.py,
        src/noughts/learn/torch_tools.py,
      ]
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
    deps: [reports/contents.json, models, params.yaml, constraints.txt, src/noughts]
    outs: [reports/index.html, reports/report]

  track:
    cmd: python -m pipeline track
    deps: [reports/report]
    always_changed: true
