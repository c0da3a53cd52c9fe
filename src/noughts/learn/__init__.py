"""`Learner`, and a file for each method, with its settings."""
