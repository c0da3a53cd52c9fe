"""How fast an agent learned, from its learning curves."""

import numpy as np

from noughts.support.metrics import Curves, Metrics

STRENGTHS = ("grade/optimal_move_rate", "vs_random/score", "rating/score")
"""An agent's learning curve is that of the first of these metrics that it has."""
STEPS = "learning/steps_to_unbeatable"
AREA = "learning/area_under_curve"
UNBEATABLE = "grade/unbeatable"


def learning_curve(curves: Curves) -> list[tuple[int, float]]:
    """Return the curve that best shows the agent's strength. It is empty if there is none."""
    for key in STRENGTHS:
        if key in curves:
            return curves[key]
    return []


def learning_speed(curves: Curves) -> Metrics:
    """Return the learning curve's mean height, and the step from which it stayed unbeatable."""
    curve = learning_curve(curves)
    if not curve:
        return {}
    steps, strengths = np.array(curve).T
    if steps[-1] == 0:
        return {}
    # Each snapshot stands for the steps since the one before.
    widths = np.diff(steps, prepend=0)
    metrics = {AREA: float(widths @ strengths / steps[-1])}
    step = unbeatable_from(curves.get(UNBEATABLE, []))
    if step is not None:
        metrics[STEPS] = step
    return metrics


def unbeatable_from(curve: list[tuple[int, float]]) -> int | None:
    """Return the first step from which a curve of `grade/unbeatable` stays at 1, if it does."""
    first = None
    for step, is_unbeatable in reversed(curve):
        if not is_unbeatable:
            break
        first = step
    return first
