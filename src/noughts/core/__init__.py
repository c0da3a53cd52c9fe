"""What every other package needs, and nothing about either game."""
