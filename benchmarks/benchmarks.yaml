# `selfplay`, `deep_rl`, `search` and `champion` are the entries of training/dvc.yaml, and the others
# those of `make bench`. Players are agents of params.yaml, or outside programs such as "codingame:./bot".
# A tournament of two is a match, reported from the first player's side.
seed: 2

# The champion's latest runs. All of them are in training_runs.json, beside its weights.
selfplay:
  count_run_6:
    game: ultimate-count
    start: models/champion
    # One long run of steps over many games does more than several short ones.
    generations: 1
    games: 160000
    simulations: 400
    exploration: 0.05
    training_search: {puct: 0.65, volatility: 0.6, minimax: 0.25, prior_visits: 4, second_look: 0.05}
    opening_plies: 8
    noise: 0.15
    passes: 18
    weighting: 1.0
    batch_size: 4096
    learning_rate: 0.0005
    rating_games: 100
    baseline_games: 20
    start_games: 1000
  draw_run_3:
    game: ultimate
    start: models/champion
    hidden: 128
    generations: 56
    games: 7000
    simulations: 128
    exploration: 0.06
    training_search: {puct: 0.7, volatility: 0.6, minimax: 0.25, prior_visits: 4, second_look: 0.05}
    opening_plies: 8
    noise: 0.25
    window: 36
    passes: 9
    weighting: 1.0
    batch_size: 4096
    learning_rate: 0.0006
    learning_rate_end: 0.00005
    rating_games: 100
    baseline_games: 20
  draw_run_4:
    game: ultimate
    start: benchmarks/selfplay/draw_run_3
    hidden: 128
    generations: 42
    games: 7000
    simulations: 160
    exploration: 0.06
    training_search: {puct: 0.7, volatility: 0.6, minimax: 0.25, prior_visits: 4, second_look: 0.05}
    opening_plies: 8
    noise: 0.25
    window: 42
    passes: 9
    weighting: 1.0
    batch_size: 4096
    learning_rate: 0.0003
    learning_rate_end: 0.00005
    rating_games: 100
    baseline_games: 20
  # No part of the champion: it is the yardstick of the entries of `deep_rl`.
  nnue_ultimate:
    game: ultimate
    start: models/none
    hidden: 128
    generations: 10
    games: 2100
    simulations: 70
    learning_rate: 0.003
    learning_rate_end: 0.0006

# Their steps are chosen to take about three minutes of one core, as nnue_ultimate does.
deep_rl:
  dqn_ultimate:
    algorithm: dqn
    game: ultimate
    opponent: models/self
    steps: 4500000
    hidden: [16, 128]
    opening_plies: 20
    learning_rate: 0.001
    batch_size: 256
    epsilon: 0.1
    replay: 50000
    target_every: 50
    snapshots: 10
  ppo_ultimate:
    algorithm: ppo
    game: ultimate
    opponent: models/self
    steps: 8000000
    hidden: [16, 128]
    opening_plies: 20
    learning_rate: 0.003
    rollout: 16
    epochs: 1
    entropy: 0.01
    snapshots: 10
  alphazero_ultimate:
    algorithm: alphazero
    game: ultimate
    opponent: models/self
    steps: 900000
    hidden: [16, 128]
    opening_plies: 20
    learning_rate: 0.004
    batch_size: 256
    simulations: 16
    play_simulations: 50
    puct: 0.7
    noise: 0.15
    dirichlet: 0.5
    trace: 0.5
    replay: 30000
    passes: 3
    snapshots: 10
    baseline_games: 200

# SPSA found most of these settings, for an earlier net. Matches chose the contempt and the penalty.
search:
  draw_for_matches:
    game: ultimate
    net: benchmarks/selfplay/draw_run_4
    book: models/none
    burst: 0.4
    keep_after: 6
    prior_visits: 4
    exploration: 0.039
    puct: 1.029
    temperature: 0.201
    volatility: 0.616
    minimax: 0.249
    confidence_bound: 0.8
    free_move_penalty: 0.7
    second_look: 0.05
    contempt: 0.22
    games: 2
    baseline_games: 2
  # These were chosen by games of the C++ search against itself, at 8 to 30 ms a move. Against an
  # equal player at 90 ms, contempt gained nothing under count rules.
  count_for_contests:
    game: ultimate-count
    net: benchmarks/selfplay/count_run_6
    book: models/champion
    exploration: 0.025
    puct: 0.92
    puct_growth: 0.22
    temperature: 0.22
    volatility: 0.65
    value_weighting: 0.48
    fpu_reduction: 0.025
    greedy_backup: 0.08
    minimax: 0.21
    free_move_penalty: 0.8
    second_look: 0.04
    contempt: 0
    games: 2
    baseline_games: 2
  # No part of the champion yet, whose book was grown like this with an earlier net.
  count_rebooked:
    algorithm: deep_book
    game: ultimate-count
    net: benchmarks/selfplay/count_run_6
    book: models/none
    positions: 400
    book_simulations: 700000
    games: 2
    baseline_games: 2
  # No part of the champion yet. Its result is what to copy into the entries above.
  count_retuned:
    algorithm: spsa
    game: ultimate-count
    net: models/champion
    book: models/none
    tune: {exploration: 0.06, puct: 0.3, temperature: 0.07, volatility: 0.25, minimax: 0.17, free_move_penalty: 0.7}
    pairs: 800
    tuning_simulations: 4000
    rate: 0.025
    games: 2
    baseline_games: 2

# The results that ship in the package. `models/champion` keeps a rule set's as it is.
champion:
  ultimate: benchmarks/search/draw_for_matches
  ultimate-count: benchmarks/search/count_for_contests

# Why the move-value net falls short of its published accuracy.
ultimate_datasets:
  few_games:
    source: models/champion
    games: 3000
    simulations: 100
    strengths: [0.01, 0.03, 0.1, 0.3, 1.0]
    opening_plies: 4
  repeated_games:
    source: models/champion
    games: 3000
    simulations: 100
    strengths: [0.01, 0.03, 0.1, 0.3, 1.0]
    opening_plies: 1

ultimate_nets:
  few_by_game: {kind: move_value, dataset: benchmarks/ultimate_datasets/few_games, augment: false}
  few_by_row: {kind: move_value, dataset: benchmarks/ultimate_datasets/few_games, augment: false, split: row}
  repeated_by_game: {kind: move_value, dataset: benchmarks/ultimate_datasets/repeated_games, augment: false}

tournaments:
  uniform_10ms: {game: ultimate, players: [mcts_uniform, mcts], move_time: 10, games: 200}
  pruning_10ms: {game: ultimate, players: [pruning_classic, mcts], move_time: 10, games: 200}
  bias_10ms: {game: ultimate, players: [bias_classic, mcts], move_time: 10, games: 200}
  top_k_10ms: {game: ultimate, players: [top_k_classic, mcts], move_time: 10, games: 200}
  # The published contest's clock.
  pruning_time_bank:
    game: ultimate
    players: [pruning_classic, mcts]
    move_time: 500
    time_bank: 10000
    games: 16
    opening_plies: 0  # so that the book plays

  champion_count_10ms: {game: ultimate-count, players: [champion, mcts], move_time: 10, games: 200}
  champion_draw_10ms: {game: ultimate, players: [champion, mcts], move_time: 10, games: 200}
  apprentice_10ms: {game: ultimate-count, players: [apprentice, mcts], move_time: 10, games: 200}

  v1_count_10ms:
    game: ultimate-count
    players: [champion, champion_v1]
    anchor: champion
    openings: balanced
    move_time: 10
    games: 300
  v1_draw_10ms:
    game: ultimate
    players: [champion, champion_v1]
    anchor: champion
    openings: balanced
    move_time: 10
    games: 300
  alpha_beta_10ms:
    game: ultimate-count
    players: [champion, "champion:method=alpha_beta"]
    anchor: champion
    openings: balanced
    move_time: 10
    games: 100
  worth_of_bursts:
    game: ultimate-count
    players: [champion, "champion:burst=0"]
    anchor: champion
    openings: balanced
    move_time: 10
    games: 200
  worth_of_volatility:
    game: ultimate-count
    players: [champion, "champion:volatility=0"]
    anchor: champion
    openings: balanced
    move_time: 10
    games: 200

  # An outside program, for which any move over 100 ms is a forfeit.
  bot_clock_kept:
    game: ultimate-count
    players: ["codingame:python -m noughts bot champion --protocol codingame", mcts]
    margin: 0
    start_up: 10000
    games: 10
