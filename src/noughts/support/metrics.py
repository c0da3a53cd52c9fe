"""Figures by name, such as `grade/win_rate_x`."""

Metrics = dict[str, float]
Curves = dict[str, list[tuple[int, float]]]
"""For each metric that has a history, its (step, value) points."""
