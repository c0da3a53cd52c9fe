"""A thin Typer command for each stage of dvc.yaml. Start at `train.py`."""
