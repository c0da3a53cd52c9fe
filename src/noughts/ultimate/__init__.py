"""Ultimate Tic-Tac-Toe, where every agent is one search with a different evaluator."""
