"""Recognises, reads and checks files of boards and games. Start at `read.py`."""
