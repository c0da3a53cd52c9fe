"""A project: its params, the checks on them, and its results."""
