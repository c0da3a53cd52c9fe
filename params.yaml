# Each entry is a stage of `dvc repro` and a run in MLflow. Edit one, or copy it under a new name.
# docs/settings.md lists every setting. Use no YAML merge keys: `dvc exp run -S` loses them.
seed: 1

datasets:
  random_games:
    source: models/random
    games: 5000
    noise: 0.0
  expert_games:
    source: models/perfect
    games: 5000
    noise: 0.3
  perfect_labels:
    kind: labelled
    source: models/perfect
    equal_moves: true
  heuristic_labels:
    kind: labelled
    source: models/heuristic_classic
    boards: all

tabular:
  vi_classic:
    algorithm: value_iteration
    opponent: models/random
    discount: 0.9
    draw_reward: 0.0
  vi_harm:
    algorithm: value_iteration
    opponent: models/random
    discount: 0.9
    choose: most_harm
  vi_minimax:
    algorithm: value_iteration
    opponent: models/self
    discount: 0.9
  safe_exploiter:
    algorithm: value_iteration
    opponent: models/random
    discount: 0.99999  # only to prefer the quicker of two equally likely wins
    safe: true

  monte_carlo_classic:
    algorithm: monte_carlo
    opponent: models/self
    seeds: 5
    episodes: 100000
    average: true
    epsilon: 0.1
    discount: 0.9
    exploring_starts: false
  sarsa_classic:
    algorithm: sarsa
    opponent: models/self
    seeds: 5
    episodes: 100000
    alpha: 0.01
    epsilon: 0.1
    discount: 0.9
    exploring_starts: false
  q_learning_classic:
    algorithm: q_learning
    opponent: models/self
    seeds: 5
    episodes: 100000
    alpha: 0.01
    epsilon: 0.1
    discount: 0.9
    exploring_starts: false
    max_over: all_cells

  monte_carlo:
    algorithm: monte_carlo
    opponent: models/self
    seeds: 5
    episodes: 2000000
    alpha: 0.2
    epsilon: 0.3
    epsilon_end: 0.0
    discount: 0.9
    exploring_starts: true
    symmetry: false
  sarsa:
    algorithm: sarsa
    opponent: models/self
    seeds: 5
    episodes: 2000000
    alpha: 0.2
    epsilon: 0.3
    epsilon_end: 0.0
    discount: 0.9
    exploring_starts: true
    symmetry: false
  q_learning:
    algorithm: q_learning
    opponent: models/self
    seeds: 5
    episodes: 2000000
    alpha: 0.2
    epsilon: 0.3
    epsilon_end: 0.0
    discount: 0.9
    exploring_starts: true
    symmetry: false
    max_over: legal

  # The other temporal-difference methods, beside Q-learning and SARSA on the same short budget.
  td_methods:
    algorithm: afterstate_td
    opponent: models/self
    seeds: 3
    episodes: 200000
    alpha: 0.2
    epsilon: 0.3
    epsilon_end: 0.0
    exploring_starts: true
    snapshots: 6
    grid:
      algorithm: [sarsa, expected_sarsa, q_learning, double_q_learning, afterstate_td]

  # A grid: each value is a run of its own, and the entry gets a plot. `plays` enters tournaments.
  alpha_sweep:
    algorithm: q_learning
    opponent: models/self
    seeds: 5
    episodes: 100000
    epsilon: 0.3
    exploring_starts: true
    snapshots: 5
    grid:
      alpha: [0.01, 0.03, 0.1, 0.3, 1.0]
    plays:
      alpha: 0.01

sklearn:
  logistic_regression_classic:
    estimator: sklearn.linear_model.LogisticRegression
    dataset: data/random_games
    rows: won_games
    head: row_and_column
  gaussian_nb_classic:
    estimator: sklearn.naive_bayes.GaussianNB
    dataset: data/random_games
    rows: won_games
    head: row_and_column
  bernoulli_nb_classic:
    estimator: sklearn.naive_bayes.BernoulliNB
    dataset: data/random_games
    rows: won_games
    head: row_and_column
  decision_tree_classic:
    estimator: sklearn.tree.DecisionTreeClassifier
    dataset: data/random_games
    rows: won_games
    head: row_and_column
  gradient_boosting_classic:
    estimator: sklearn.ensemble.GradientBoostingClassifier
    dataset: data/random_games
    rows: won_games
    head: row_and_column
  random_forest_classic:
    estimator: sklearn.ensemble.RandomForestClassifier
    dataset: data/random_games
    rows: won_games
    head: row_and_column
  ada_boost_classic:
    estimator: sklearn.ensemble.AdaBoostClassifier
    dataset: data/random_games
    rows: won_games
    head: row_and_column
  svc_classic:
    estimator: sklearn.svm.SVC
    dataset: data/random_games
    rows: won_games
    head: row_and_column
    calibrate: true
    max_rows: 2000

  # random_forest_classic, with one more repair at each step.
  forest_winner_moves:
    estimator: sklearn.ensemble.RandomForestClassifier
    dataset: data/random_games
    rows: winner_moves
    head: row_and_column
  forest_one_head:
    estimator: sklearn.ensemble.RandomForestClassifier
    dataset: data/random_games
    rows: winner_moves
    head: cell
  forest_symmetry:
    estimator: sklearn.ensemble.RandomForestClassifier
    dataset: data/random_games
    rows: winner_moves
    head: cell
    augment: true
  random_forest:
    estimator: sklearn.ensemble.RandomForestClassifier
    dataset: data/expert_games
    rows: all
    head: cell
    augment: true
    settings:
      n_estimators: 100

torch:
  mlp_classic:
    dataset: data/heuristic_labels
    hidden: [128, 64]
    epochs: 100
    batch_size: 32
    learning_rate: 0.001
    softmax_twice: true
    mask: false
    device: auto
  mlp:
    dataset: data/perfect_labels
    hidden: [128, 64]
    epochs: 150
    batch_size: 128
    learning_rate: 0.01
    anneal: true
    dropout: 0.0
    weight_decay: 0.0
    device: auto
  # The twin of mlp that plays without ever having seen a fifth of the boards.
  mlp_held_out:
    dataset: data/perfect_labels
    hidden: [128, 64]
    epochs: 150
    batch_size: 128
    learning_rate: 0.01
    anneal: true
    dropout: 0.0
    weight_decay: 0.0
    device: auto
    holdout: 0.2
    refit: false

# Deep reinforcement learning. With `game: ultimate`, each plays that instead.
deep_rl:
  dqn:
    algorithm: dqn
    game: tictactoe
    opponent: models/self
    seeds: 4
    steps: 480000
    opening_plies: 5
    batch_size: 256
    learning_rate: 0.005
    epsilon: 0.3
    snapshots: 10
  ppo:
    algorithm: ppo
    game: tictactoe
    opponent: models/self
    seeds: 4
    steps: 400000
    opening_plies: 7
    learning_rate: 0.008
    entropy: 0.15
    snapshots: 10
  alphazero:
    algorithm: alphazero
    game: tictactoe
    opponent: models/self
    seeds: 4
    steps: 30000
    simulations: 32
    learning_rate: 0.005
    snapshots: 2

# Your own agents, for any game: Python code, a notebook, or a table in CSV.
custom:
  plain_q:
    source: agents/plain_q_learner.py
    seeds: 2
    settings:
      episodes: 150000
      alpha: 0.5

ultimate_datasets:
  ultimate_random:
    game: ultimate
    source: models/random
    games: 2000
    opening_plies: 0
  ultimate_expert:
    game: ultimate
    source: models/champion
    games: 6000
    simulations: 100
    strengths: [0.01, 0.03, 0.1, 0.3, 1.0]
    opening_plies: 4

ultimate_nets:
  move_value_net:
    kind: move_value
    dataset: data/ultimate_expert
    hidden: [400, 200]
    epochs: 3
  cell_net:
    kind: cell
    dataset: data/ultimate_expert
    hidden: [400, 200]
    epochs: 8

books:
  opening_book:
    game: ultimate
    games: 50000

# A brief demonstration. It goes on gaining for at least 32 generations of 1,400 games.
selfplay:
  apprentice:
    game: ultimate-count
    start: models/none
    hidden: 128
    generations: 8
    games: 1000
    simulations: 70
    window: 3
    learning_rate: 0.003
    learning_rate_end: 0.0006
    rating_games: 100
    baseline_games: 60
    search:
      exploration: 0.05
      puct: 0.8
      volatility: 0.7
      burst: 0.4
      expand_after: 0
      prior_visits: 4
      minimax: 0.33
      confidence_bound: 0.8

search:
  mcts_smart:
    game: ultimate
    net: models/none
    book: models/none
    simulations: 1000
    games: 200
    baseline_games: 40
    playout: smart
  mcts_uniform:
    game: ultimate
    net: models/none
    book: models/none
    simulations: 1000
    games: 200
    baseline_games: 40
    playout: uniform
  pruning_classic:
    game: ultimate
    net: models/move_value_net
    book: models/opening_book
    simulations: 1000
    games: 400
    baseline_games: 40
    guide: threshold
    threshold: 0.5
    endgame_boards: 4
    bank_share: 0.06
  pruning_sweep:
    game: ultimate
    net: models/move_value_net
    book: models/opening_book
    simulations: 1000
    games: 100
    baseline_games: 10
    guide: threshold
    grid:
      threshold: [0.3, 0.4, 0.6]
  bias_classic:
    game: ultimate
    net: models/move_value_net
    book: models/opening_book
    simulations: 1000
    games: 400
    baseline_games: 40
    guide: bias
    bias: 0.2
    endgame_boards: 4
  top_k_classic:
    game: ultimate
    net: models/cell_net
    book: models/opening_book
    simulations: 1000
    games: 200
    baseline_games: 40
    guide: top_k
    top_k: 4
    endgame_boards: 4

tournaments:
  round_robin:
    game: tictactoe
    players: all
  ultimate_league:
    game: ultimate
    players: all
    anchor: mcts
    simulations: 1000
    games: 20
