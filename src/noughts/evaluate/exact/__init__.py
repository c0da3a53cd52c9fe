"""For solved games, where each figure is a sum over the whole tree."""
