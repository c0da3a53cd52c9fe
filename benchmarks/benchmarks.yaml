# The entries of `make bench`. Players are agents of params.yaml, or outside programs such as
# "codingame:./bot". A tournament of two is a match, reported from the first player's side.
seed: 2

selfplay:
  count_leg_1:
    game: ultimate-count
    start: models/none
    hidden: 256
    generations: 24
    games: 4000
    simulations: 120
    opening_plies: 8
    noise: 0.15
    trace: 0.7
    window: 5
    passes: 4
    batch_size: 1024
    learning_rate: 0.006
    learning_rate_end: 0.002
    rating_games: 60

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
