"""Methods that imitate the moves of a dataset."""
