"""Ways to learn tic-tac-toe. Each takes arrays and settings, and returns snapshots."""
