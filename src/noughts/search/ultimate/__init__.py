"""Evaluators that know something about Ultimate."""
