"""Rows to learn from: generated here, or read from other programs' files."""
