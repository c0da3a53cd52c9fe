"""Ultimate Tic-Tac-Toe, under two rule sets."""
