"""Entries that set up or tune a search, or grow its opening book."""
