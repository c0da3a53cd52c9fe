# All that needs a clock or is too long for `make repro`, run by `make bench`. Its bytes vary.
# Run it on a quiet machine. The summaries in metrics/ are committed.
# Nothing here is cached, so that `dvc pull` does not miss benchmarks that were never run.
vars: [benchmarks.yaml]

stages:
  # As in the main pipeline, this checks the entries and hashes the files that they declare.
  own_files:
    cmd: cd .. && python -m pipeline check --benchmark && python -m pipeline own_files --benchmark
    outs:
      - .own_files: {cache: false}
    always_changed: true

  speed:
    cmd: cd .. && python -m pipeline speed
    deps: [../src/noughts, ../constraints.txt]
    outs:
      - speed: {cache: false}
      - metrics/speed.json: {cache: false}

  ultimate_datasets:
    foreach: ${ultimate_datasets}
    do:
      cmd: cd .. && python -m pipeline ultimate_datasets ${key} --benchmark
      params:
        - benchmarks.yaml: [seed, "ultimate_datasets.${key}"]
      deps: [".own_files/${key}.json", ../src/noughts, ../constraints.txt]
      outs:
        - ultimate_datasets/${key}: {cache: false}
        - metrics/${key}.json: {cache: false}

  ultimate_nets:
    foreach: ${ultimate_nets}
    do:
      cmd: cd .. && python -m pipeline ultimate_nets ${key} --benchmark
      params:
        - benchmarks.yaml: [seed, "ultimate_nets.${key}"]
      deps: ["../${item.dataset}", ".own_files/${key}.json", ../src/noughts, ../constraints.txt]
      outs:
        - ultimate_nets/${key}: {cache: false}
        - metrics/${key}.json: {cache: false}

  submissions:
    foreach:
      champion: {agent: champion, move_time: 90}
      slow_v1: {agent: champion_v1, move_time: 360}
    do:
      cmd:
        - python -m noughts submission ${item.agent} --move-time ${item.move_time} --out submissions/${key}/bot.cpp
        - g++ -std=gnu++17 submissions/${key}/bot.cpp -o submissions/${key}/bot
      deps: [../src/noughts]
      outs:
        - submissions/${key}: {cache: false}

  # The submission to beat is built by the code of its own commit, so no old champion has to ship.
  released_submissions:
    foreach:
      released: 90
      slow_released: 360
    do:
      cmd:
        - mkdir -p submissions/${key}
        - git -C .. archive f0fdeed src | tar -x -C submissions/${key}
        - >-
          cd submissions/${key}
          && PYTHONPATH=src python -m noughts submission champion --move-time ${item} --out bot.cpp
          && rm -r src
        - g++ -std=gnu++17 submissions/${key}/bot.cpp -o submissions/${key}/bot
      outs:
        - submissions/${key}: {cache: false}

  # The champion's search settings were chosen by games from the library's balanced openings.
  held_out_openings:
    cmd: cd .. && python -m pipeline held-out-openings ultimate-count benchmarks/contest/openings.txt
    deps: [../src/noughts]
    outs:
      - contest/openings.txt: {cache: false}

  contest:
    cmd: >-
      python -m noughts match
      champion=codingame:submissions/champion/bot released=codingame:submissions/released/bot
      --openings contest/openings.txt --games 1000 --seed ${seed} --track --json > contest/released.json
    deps: [submissions/champion, submissions/released, contest/openings.txt]
    outs:
      - contest/released.json: {cache: false}

  defence:
    matrix:
      o: [champion, released]
      x: [slow_released, slow_v1]
    cmd: >-
      cd .. && python -m pipeline defence benchmarks/submissions/${item.o}/bot
      benchmarks/submissions/${item.x}/bot 30 benchmarks/contest/${key}
    deps: ["submissions/${item.o}", "submissions/${item.x}"]
    outs:
      - contest/${key}: {cache: false}

  lineups:
    cmd: cd .. && python -m pipeline lineups --benchmark
    deps: [../models, benchmarks.yaml]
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
      deps: ["lineups/${key}.json", ".own_files/${key}.json", ../src/noughts, ../constraints.txt]
      outs:
        - tournaments/${key}: {cache: false}
        - metrics/${key}.json: {cache: false}

  track:
    cmd: cd .. && python -m pipeline track
    deps: [metrics]
    always_changed: true
