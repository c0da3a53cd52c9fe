# What makes the champion and the curves of the Ultimate learners. No other pipeline runs it.
# These stages depend on no code on purpose: training is not redone for an edit. Each one's record
# names the commit that made it.
vars: [../benchmarks.yaml]

stages:
  selfplay:
    foreach: ${selfplay}
    do:
      wdir: ../..
      cmd: python -m pipeline selfplay ${key} --benchmark
      params:
        - benchmarks/benchmarks.yaml: [seed, "selfplay.${key}"]
      deps: ["${item.start}"]
      outs:
        - benchmarks/selfplay/${key}: {cache: false}
        - benchmarks/metrics/${key}.json: {cache: false}

  search:
    foreach: ${search}
    do:
      wdir: ../..
      cmd: python -m pipeline search ${key} --benchmark
      params:
        - benchmarks/benchmarks.yaml: [seed, "search.${key}"]
      deps: ["${item.net}", "${item.book}"]
      outs:
        - benchmarks/search/${key}: {cache: false}
        - benchmarks/metrics/${key}.json: {cache: false}

  deep_rl:
    foreach: ${deep_rl}
    do:
      wdir: ../..
      cmd: python -m pipeline deep_rl ${key} --benchmark
      params:
        - benchmarks/benchmarks.yaml: [seed, "deep_rl.${key}"]
      deps: ["${item.opponent}"]
      outs:
        - benchmarks/deep_rl/${key}: {cache: false}
        - benchmarks/metrics/${key}.json: {cache: false}

  champion:
    wdir: ../..
    cmd: python -m pipeline champion
    params:
      - benchmarks/benchmarks.yaml: [champion]
    deps: ["${champion.ultimate}", "${champion.ultimate-count}"]
    outs:
      - benchmarks/champion: {cache: false}
      - benchmarks/metrics/champion.json: {cache: false}

  openings:
    wdir: ../..
    cmd: python -m pipeline openings
    deps: [models/champion_v1]
