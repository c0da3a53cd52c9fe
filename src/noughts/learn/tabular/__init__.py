"""Methods that keep a value for each position of a solved game."""
