"""Whether two results differ by more than noise."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from statistics import mean, variance
from typing import Literal

import numpy as np
from scipy.stats import binomtest, permutation_test

from noughts.experiment.summary import interval_of, possible_range
from noughts.support.intervals import ALPHA, Uncertainty, Z, welch_margin
from noughts.support.metrics import Curves, Metrics

Verdict = Literal["a is higher", "b is higher", "within noise", "needs more seeds"]


@dataclass(frozen=True)
class Side:
    """One of the two results that are compared."""

    name: str
    game: str
    seeds: list[Metrics]
    exact: bool
    """Whether nothing in it is random, so that one seed says all."""
    curves: Callable[[], list[Curves]] = list
    """Fetches each seed's curves, which is slow, and is done only if they are wanted."""

    def values(self, metric: str) -> list[float]:
        return [seed[metric] for seed in self.seeds]


@dataclass(frozen=True)
class Difference:
    """The two means of a metric, and A's less B's with its interval."""

    metric: str
    a: float
    b: float
    difference: float
    low: float | None
    high: float | None
    verdict: Verdict


def differences(a: Side, b: Side, metrics: list[str]) -> list[Difference]:
    """Compare each metric. They share the 5% chance of a false alarm equally (Bonferroni)."""
    return [_difference(a, b, metric, ALPHA / len(metrics)) for metric in metrics]


def _difference(a: Side, b: Side, metric: str, alpha: float) -> Difference:
    mean_a = float(mean(a.values(metric)))
    mean_b = float(mean(b.values(metric)))
    gap = round(mean_a - mean_b, 12)
    unsure = Difference(metric, mean_a, mean_b, gap, None, None, "needs more seeds")

    margin = _margin(a, b, metric, alpha)
    if margin is None:
        return unsure
    least, most = possible_range(metric, a.values(metric) + b.values(metric))
    verdict: Verdict
    if abs(gap) > margin:
        if _p_value_with_ties(a, b, metric) > alpha:
            return unsure
        verdict = "a is higher" if gap > 0 else "b is higher"
    else:
        # An interval that spans all that the metric can be says nothing.
        if margin >= most - least:
            return unsure
        verdict = "within noise"

    # The interval is cut to the gaps that are possible. A side's true mean can be anywhere in the
    # metric's range, unless it is known exactly.
    least_a, most_a = (mean_a, mean_a) if a.exact else (least, most)
    least_b, most_b = (mean_b, mean_b) if b.exact else (least, most)
    least_gap = min(least_a - most_b, gap)
    most_gap = max(most_a - least_b, gap)
    low = max(gap - margin, least_gap)
    high = min(gap + margin, most_gap)
    return replace(unsure, low=low, high=high, verdict=verdict)


def _margin(a: Side, b: Side, metric: str, alpha: float) -> float | None:
    """Return half the width of Welch's interval, or None if a side's noise is unknown."""
    of_a = _uncertainty(a, metric)
    of_b = _uncertainty(b, metric)
    if of_a is None or of_b is None:
        return None
    # Seeds that happen to agree are no proof of less spread than the other side has, so they are
    # given its spread.
    if all(len(side.seeds) > 1 and not side.exact for side in (a, b)):
        if of_a.variance == 0:
            of_a = of_b._replace(variance=of_b.variance * len(b.seeds) / len(a.seeds))
        elif of_b.variance == 0:
            of_b = of_a._replace(variance=of_a.variance * len(a.seeds) / len(b.seeds))
    return welch_margin(of_a, of_b, alpha)


def _uncertainty(side: Side, metric: str) -> Uncertainty | None:
    """Return how well the side's mean is known: from its seeds, or else from its one match."""
    if side.exact:
        return Uncertainty(variance=0.0)
    count = len(side.seeds)
    if count > 1:
        return Uncertainty(variance(side.values(metric)) / count, degrees_of_freedom=count - 1)
    interval = interval_of(side.seeds[0], metric)
    if interval is None:
        return None
    low, high = interval
    standard_error = (high - low) / (2 * Z)
    return Uncertainty(variance=standard_error**2)


def _p_value_with_ties(a: Side, b: Side, metric: str) -> float:
    """Return the p-value of an exact test if all the seeds of a side agree, and otherwise 0.

    Seeds may agree by chance. Welch's test then sees no noise, and is too sure of any gap.
    """
    samples = [side.values(metric) for side in (a, b) if not side.exact]
    has_ties = any(len(sample) > 1 and len(set(sample)) == 1 for sample in samples)
    if not has_ties:
        return 0.0
    if len(samples) == 1:
        # This is the sign test: every seed fell on the same side of the exact result.
        count = len(samples[0])
        return float(binomtest(count, count).pvalue)

    def gap(x: np.ndarray, y: np.ndarray, axis: int) -> np.ndarray:
        return np.asarray(np.abs(x.mean(axis) - y.mean(axis)))

    return float(permutation_test(samples, gap, alternative="greater", rng=0).pvalue)
