# The entries of `make bench`. Players are agents of params.yaml, or outside programs such as
# "codingame:./bot". A tournament of two is a match, reported from the first player's side.
seed: 2

selfplay:
  count_run_1:
    game: ultimate-count
    start: models/champion_v1
    hidden: 128
    generations: 44
    games: 8000
    simulations: 48
    opening_plies: 8
    noise: 0.3
    window: 16
    passes: 3.5
    batch_size: 2048
    learning_rate: 0.0007
    learning_rate_end: 0.00007
    rating_games: 2
    baseline_games: 20
  draw_run_1:
    game: ultimate
    start: models/champion_v1
    hidden: 128
    generations: 28
    games: 8000
    simulations: 48
    opening_plies: 8
    noise: 0.3
    window: 16
    passes: 3.5
    batch_size: 2048
    learning_rate: 0.0007
    learning_rate_end: 0.00007
    rating_games: 2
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

# The training runs that ship in the package.
champion:
  ultimate: benchmarks/selfplay/draw_leg_6
  ultimate-count: benchmarks/selfplay/count_leg_7

tournaments:
  uniform_10ms:
    game: ultimate
    players: [mcts_uniform, mcts]
    move_time: 10
    games: 200
  pruning_10ms:
    game: ultimate
    players: [pruning_classic, mcts]
    move_time: 10
    games: 200
  bias_10ms:
    game: ultimate
    players: [bias_classic, mcts]
    move_time: 10
    games: 200
  top_k_10ms:
    game: ultimate
    players: [top_k_classic, mcts]
    move_time: 10
    games: 200
  # The published contest, at a tenth of its clock of 10 s plus 500 ms a move.
  pruning_time_bank:
    game: ultimate
    players: [pruning_classic, mcts]
    move_time: 50
    games: 100
    time_bank: 1000
    opening_plies: 0  # so that the book plays
  # Our bot as an outside program, with no margin: any overrun is a forfeit.
  clock_kept:
    game: ultimate-count
    players: ["codingame:python -m noughts bot mcts --protocol codingame", random]
    anchor: random
    margin: 0
    start_up: 1000
    games: 100

  champion_count_10ms:
    game: ultimate-count
    players: [champion, mcts]
    move_time: 10
    games: 400
  champion_count_100ms:
    game: ultimate-count
    players: [champion, mcts]
    move_time: 100
    games: 200
  champion_draw_10ms:
    game: ultimate
    players: [champion, mcts]
    move_time: 10
    games: 400
  champion_draw_100ms:
    game: ultimate
    players: [champion, mcts]
    move_time: 100
    games: 200
  # A top contest bot scores 90% against a textbook search in C, on this clock.
  champion_textbook_90ms:
    game: ultimate-count
    players: [champion, "mcts:playout=uniform,progressive_bias=0,prior_visits=0,expand_after=1,exploration=1"]
    anchor: champion
    move_time: 90
    games: 100
  apprentice_10ms:
    game: ultimate-count
    players: [apprentice, mcts]
    move_time: 10
    games: 400
  apprentice_100ms:
    game: ultimate-count
    players: [apprentice, mcts]
    move_time: 100
    games: 200
  champion_clock_kept:
    game: ultimate-count
    players: ["codingame:python -m noughts bot champion --protocol codingame", random]
    anchor: random
    margin: 0
    start_up: 1000
    games: 30

  # What each part of the champion is worth: the whole, against itself without that part.
  # A training run keeps the search settings that it was stored with, so the champion's are spelled out.
  worth_of_training:
    game: ultimate-count
    players:
      - champion
      - benchmarks/selfplay/count_leg_2:exploration=0.12,puct=0.7,prior_visits=3,minimax=0.35,confidence_bound=0.6
    anchor: champion
    move_time: 10
    games: 200
  worth_of_inputs:
    game: ultimate-count
    players:
      - champion
      - benchmarks/selfplay/count_leg_5:exploration=0.12,puct=0.7,prior_visits=3,minimax=0.35,confidence_bound=0.6
    anchor: champion
    move_time: 10
    games: 200
  worth_of_puct:
    game: ultimate-count
    players: [champion, "champion:puct=0,exploration=0.45"]
    anchor: champion
    move_time: 10
    games: 200
  worth_of_minimax:
    game: ultimate-count
    players: [champion, "champion:minimax=0"]
    anchor: champion
    move_time: 10
    games: 1000
  worth_of_prior_visits:
    game: ultimate-count
    players: [champion, "champion:prior_visits=0"]
    anchor: champion
    move_time: 10
    games: 1000
  worth_of_tree_reuse:
    game: ultimate-count
    players: [champion, "champion:reuse=false"]
    anchor: champion
    move_time: 10
    games: 200
  worth_of_caution:
    game: ultimate-count
    players: [champion, "champion:confidence_bound=0"]
    anchor: champion
    move_time: 10
    games: 200
