"""How fast an agent learned, from its learning curves."""

import numpy as np

from noughts.support.metrics import Curves, Metrics

STRENGTHS = ("grade/optimal_move_rate", "vs_random/score", "rating/score")
"""The first that an agent has a curve of is its learning curve."""
STEPS, AREA = "learning/steps_to_unbeatable", "learning/area_under_curve"
UNBEATABLE = "grade/unbeatable"


def learning_curve(curves: Curves) -> list[tuple[int, float]]:
    return next((curves[key] for key in STRENGTHS if key in curves), [])


def learning_speed(curves: Curves) -> Metrics:
    curve = learning_curve(curves)
    if not curve or not curve[-1][0]:
        return {}
    steps, values = np.array(curve).T
    # Each snapshot stands for the steps since the one before.
    metrics = {AREA: float(np.diff(steps, prepend=0) @ values / steps[-1])}
    for step, is_unbeatable in reversed(curves.get(UNBEATABLE, [])):
        if not is_unbeatable:
            break
        metrics[STEPS] = step
    return metrics
