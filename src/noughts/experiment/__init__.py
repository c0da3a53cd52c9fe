"""A project: its params, its results, their runs in MLflow, and the report."""
