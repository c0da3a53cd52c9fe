"""The rules: `Game` and `Position`, and a package for each game."""
