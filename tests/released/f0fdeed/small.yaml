# A small entry of each kind. Each is a stage of `dvc repro` and a run in MLflow.
# Edit one, or copy it under a new name. Use no YAML merge keys: `dvc exp run -S` loses them.
seed: 1

datasets:
  random_games:
    source: models/random
    games: 1000
    noise: 0.0
  perfect_labels:
    kind: labelled
    source: models/perfect
    equal_moves: true
  # Any file that `noughts inspect` reads can stand here.
  games_won_by_x:
    kind: file
    source: data/random_games/X_moves.csv

tabular:
  vi_classic:
    algorithm: value_iteration
    opponent: models/random
    discount: 0.9
  q_learning:
    algorithm: q_learning
    opponent: models/self
    episodes: 200000
    alpha: 0.2
    epsilon: 0.3
    epsilon_end: 0.0
    exploring_starts: true
    snapshots: 10
    seeds: 3
  sarsa:
    algorithm: sarsa
    opponent: models/self
    episodes: 50000
    alpha: 0.2
    epsilon: 0.3
    exploring_starts: true
    snapshots: 5
    seeds: 2
    grid:
      alpha: [0.02, 0.2]

sklearn:
  random_forest:
    estimator: sklearn.ensemble.RandomForestClassifier
    dataset: data/games_won_by_x
    rows: winner_moves
    settings:
      n_estimators: 10

torch:
  mlp:
    dataset: data/perfect_labels
    hidden: [64]
    epochs: 10
    batch_size: 128
    learning_rate: 0.01
    dropout: 0.0
    weight_decay: 0.0

deep_rl:
  dqn:
    algorithm: dqn
    game: tictactoe
    opponent: models/self
    steps: 50000
    learning_rate: 0.005
    snapshots: 5

custom:
  plain_q:
    source: agents/plain_q_learner.py
    settings:
      episodes: 10000

ultimate_datasets:
  ultimate_expert:
    game: ultimate
    source: models/mcts
    games: 100
    simulations: 50

ultimate_nets:
  move_value_net:
    kind: move_value
    dataset: data/ultimate_expert
    hidden: [32, 16]
    epochs: 2

books:
  opening_book:
    game: ultimate
    games: 1000

selfplay:
  apprentice:
    game: ultimate
    start: models/none
    hidden: 32
    generations: 4
    games: 300
    simulations: 20
    rating_games: 6
    yardstick_games: 10

search:
  pruning_classic:
    game: ultimate
    net: models/move_value_net
    book: models/opening_book
    guide: threshold
    threshold: 0.5
    simulations: 100
    games: 20
    yardstick_games: 10

tournaments:
  round_robin:
    game: tictactoe
    players: all
  ultimate_league:
    game: ultimate
    players: all
    anchor: mcts
    simulations: 100
    games: 10
