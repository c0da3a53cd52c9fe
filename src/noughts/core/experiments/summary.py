"""Means over seeds, and how sure they are."""

import math
from collections.abc import Sequence
from statistics import mean, stdev

from noughts.core.results import Curves, Metrics

LOW, HIGH = "_ci_low", "_ci_high"


def mean_and_interval(key: str, values: Sequence[float]) -> Metrics:
    """The mean under the metric's own name, and Student's 95% interval beside it."""
    from scipy.special import stdtrit

    centre, count = float(mean(values)), len(values)
    # The ends of a match's own interval get no interval in turn.
    if count < 2 or key.endswith(("_low", "_high")):
        return {key: centre}
    margin = float(stdtrit(count - 1, 0.975)) * stdev(values) / math.sqrt(count)
    least, most = _possible_range(key)
    if not least <= min(values) <= max(values) <= most:
        least, most = -math.inf, math.inf
    return {
        key: centre,
        key + LOW: max(centre - margin, least),
        key + HIGH: min(centre + margin, most),
    }


def _possible_range(key: str) -> tuple[float, float]:
    if "worst_case" in key:
        return -1.0, 1.0
    is_share = "_rate" in key or key.endswith(("score", "accuracy"))
    return (0.0, 1.0) if is_share else (-math.inf, math.inf)


def summarise_metrics(seeds: Sequence[Metrics]) -> Metrics:
    """Of the metrics that every seed has."""
    summary: Metrics = {}
    for key in seeds[0]:
        if all(key in metrics for metrics in seeds):
            summary |= mean_and_interval(key, [metrics[key] for metrics in seeds])
    return summary


def summarise_curves(seeds: Sequence[Curves]) -> Curves:
    """At the steps that every seed reached."""
    summary: Curves = {}
    for key in seeds[0]:
        by_step = [dict(curves.get(key, [])) for curves in seeds]
        for step in by_step[0]:
            if all(step in curve for curve in by_step):
                for name, value in mean_and_interval(key, [c[step] for c in by_step]).items():
                    summary.setdefault(name, []).append((step, value))
    return summary


def interval_of(metrics: Metrics, key: str) -> tuple[float, float] | None:
    """The interval over seeds, or else that of the match which gave the figure."""
    for low, high in ((LOW, HIGH), ("_low", "_high")):
        if key + low in metrics:
            return metrics[key + low], metrics[key + high]
    return None
