"""Keeps other people's code in a folder of its own, with no network. Start at `cell.py`."""
