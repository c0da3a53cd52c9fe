"""Means over seeds, and how sure they are."""

import math
from collections.abc import Sequence
from statistics import mean

from noughts.evaluate.learning import AREA, STEPS, UNBEATABLE
from noughts.support.intervals import Interval, binomial_interval, mean_interval
from noughts.support.metrics import Curves, Metrics

# The ends of an interval over seeds are named after their metric, with these suffixes.
LOW = "_ci_low"
HIGH = "_ci_high"
# A match gives a metric an interval of its own, whose ends have these.
MATCH_LOW = "_low"
MATCH_HIGH = "_high"

UNBOUNDED = (-math.inf, math.inf)


def mean_and_interval(key: str, values: Sequence[float]) -> Metrics:
    """Return the mean under the metric's own name, and the ends of its 95% interval beside it."""
    centre = float(mean(values))
    # The ends of a match's own interval get no interval in turn.
    if len(values) < 2 or key.endswith((MATCH_LOW, MATCH_HIGH)):
        return {key: centre}
    if key == UNBEATABLE:
        # Student's interval would take five unbeatable seeds out of five for a certainty.
        low, high = binomial_interval(round(sum(values)), len(values))
    else:
        low, high = mean_interval(values)
    least, most = possible_range(key, values)
    return {key: centre, key + LOW: max(low, least), key + HIGH: min(high, most)}


def possible_range(key: str, values: Sequence[float]) -> Interval:
    """Return the least and the greatest value that a metric can have.

    That is told from its name. A user's metric may have such a name and mean something else, so
    the range is dropped if any of the metric's values is outside it.
    """
    if "worst_case" in key:
        least, most = -1.0, 1.0
    elif key == STEPS:
        least, most = 0.0, math.inf
    elif "_rate" in key or key.endswith(("score", "accuracy")) or key in (UNBEATABLE, AREA):
        least, most = 0.0, 1.0
    else:
        return UNBOUNDED
    if all(least <= value <= most for value in values):
        return least, most
    return UNBOUNDED


def summarise_metrics(seeds: Sequence[Metrics]) -> Metrics:
    """Return the mean and the interval of each metric that every seed has."""
    summary: Metrics = {}
    for key in seeds[0]:
        if all(key in metrics for metrics in seeds):
            summary |= mean_and_interval(key, [metrics[key] for metrics in seeds])
    return summary


def summarise_curves(seeds: Sequence[Curves]) -> Curves:
    """Return the mean and the interval, step by step, of each curve that every seed has."""
    summary: Curves = {}
    for key in seeds[0]:
        if all(key in curves for curves in seeds):
            summary |= _mean_curve(key, [dict(curves[key]) for curves in seeds])
    return summary


def _mean_curve(key: str, curves: Sequence[dict[int, float]]) -> Curves:
    """Average one curve. Seeds may report at different steps, so each counts with its latest."""
    summary: Curves = {}
    latest: dict[int, float] = {}
    for step in sorted({step for curve in curves for step in curve}):
        for seed, curve in enumerate(curves):
            if step in curve:
                latest[seed] = curve[step]
        if len(latest) < len(curves):
            continue
        for name, value in mean_and_interval(key, list(latest.values())).items():
            summary.setdefault(name, []).append((step, value))
    return summary


def interval_of(metrics: Metrics, key: str) -> Interval | None:
    """Return a metric's interval over seeds, or else that of the match which gave the figure."""
    if key + LOW in metrics:
        return metrics[key + LOW], metrics[key + HIGH]
    if key + MATCH_LOW in metrics:
        return metrics[key + MATCH_LOW], metrics[key + MATCH_HIGH]
    return None
