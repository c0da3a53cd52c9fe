"""The tic-tac-toe stages."""
