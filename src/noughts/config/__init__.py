"""Keeps the released command `python -m noughts.config.manual` working."""
