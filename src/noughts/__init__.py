"""A laboratory for teaching computers tic-tac-toe and Ultimate Tic-Tac-Toe."""
