"""Means over seeds, and how sure they are."""

import math
from collections.abc import Sequence
from statistics import mean, stdev

from noughts.evaluate.learning import AREA, STEPS, UNBEATABLE
from noughts.support.metrics import Curves, Metrics

LOW, HIGH = "_ci_low", "_ci_high"


def mean_and_interval(key: str, values: Sequence[float]) -> Metrics:
    """The mean under the metric's own name, and Student's 95% interval beside it."""
    from scipy.special import betaincinv, stdtrit

    centre, count = float(mean(values)), len(values)
    # The ends of a match's own interval get no interval in turn.
    if count < 2 or key.endswith(("_low", "_high")):
        return {key: centre}
    if key == UNBEATABLE:
        # Clopper and Pearson's, since five seeds out of five are no certainty.
        hits = sum(values)
        low = betaincinv(hits, count - hits + 1, 0.025) if hits else 0
        high = betaincinv(hits + 1, count - hits, 0.975) if hits < count else 1
        return {key: centre, key + LOW: float(low), key + HIGH: float(high)}
    margin = float(stdtrit(count - 1, 0.975)) * stdev(values) / math.sqrt(count)
    least, most = possible_range(key)
    if not least <= min(values) <= max(values) <= most:
        least, most = -math.inf, math.inf
    return {
        key: centre,
        key + LOW: max(centre - margin, least),
        key + HIGH: min(centre + margin, most),
    }


def possible_range(key: str) -> tuple[float, float]:
    if "worst_case" in key:
        return -1.0, 1.0
    if key == STEPS:
        return 0.0, math.inf
    is_share = "_rate" in key or key.endswith(("score", "accuracy")) or key in (UNBEATABLE, AREA)
    return (0.0, 1.0) if is_share else (-math.inf, math.inf)


def summarise_metrics(seeds: Sequence[Metrics]) -> Metrics:
    """Of the metrics that every seed has."""
    summary: Metrics = {}
    for key in seeds[0]:
        if all(key in metrics for metrics in seeds):
            summary |= mean_and_interval(key, [metrics[key] for metrics in seeds])
    return summary


def summarise_curves(seeds: Sequence[Curves]) -> Curves:
    """Seeds may report at different steps, so each counts with its latest value."""
    summary: Curves = {}
    for key in [key for key in seeds[0] if all(key in curves for curves in seeds)]:
        by_step, latest = [dict(curves[key]) for curves in seeds], dict[int, float]()
        for step in sorted(set().union(*by_step)):
            latest |= {seed: curve[step] for seed, curve in enumerate(by_step) if step in curve}
            if len(latest) == len(seeds):
                for name, value in mean_and_interval(key, list(latest.values())).items():
                    summary.setdefault(name, []).append((step, value))
    return summary


def interval_of(metrics: Metrics, key: str) -> tuple[float, float] | None:
    """The interval over seeds, or else that of the match which gave the figure."""
    for low, high in ((LOW, HIGH), ("_low", "_high")):
        if key + low in metrics:
            return metrics[key + low], metrics[key + high]
    return None
