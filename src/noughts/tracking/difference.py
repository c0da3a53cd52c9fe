"""Whether two results differ by more than noise."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import mean, variance
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.stats import binomtest, permutation_test

from noughts.experiment.groups import Group
from noughts.experiment.summary import (
    interval_of,
    interval_over_seeds,
    is_two_valued,
    possible_range,
)
from noughts.support.intervals import (
    Interval,
    Uncertainty,
    Z,
    all_agree,
    difference_interval,
    welch_margin,
)
from noughts.tracking.power import agreeing_seeds_needed, seeds_needed

Verdict = Literal["a is higher", "b is higher", "within noise", "needs more seeds"]
FEWEST_SHUFFLES = 9999


@dataclass(frozen=True)
class Difference:
    """The two means of a metric, and A's less B's with its interval."""

    metric: str
    a: float
    b: float
    difference: float
    low: float | None = None
    high: float | None = None
    verdict: Verdict = "needs more seeds"
    more_seeds: int | None = None
    """If it is open, the further seeds a side that would settle it, where that can be told."""

    @property
    def is_found(self) -> bool:
        return self.verdict in ("a is higher", "b is higher")


def difference(
    a: Group, b: Group, metric: str, alpha: float, limits: Interval | None = None
) -> Difference:
    """Compare the means of a metric, with a chance `alpha` of a false alarm.

    `limits` is the metric's range, where its name does not tell that.
    """
    limits = limits or _range_of_both(a, b, metric)
    mean_a = float(mean(a.values(metric)))
    mean_b = float(mean(b.values(metric)))
    found = Difference(metric, mean_a, mean_b, round(mean_a - mean_b, 12))
    if a.exact and b.exact:
        verdict = higher(found.difference) if found.difference else "within noise"
        return replace(found, low=found.difference, high=found.difference, verdict=verdict)

    samples = [side.values(metric) for side in (a, b) if not side.exact]
    if any(len(sample) == 1 for sample in samples):
        return _by_welchs_test(found, a, b, alpha, limits)

    is_a_share = all(is_two_valued(metric, sample) for sample in samples)
    needed = seeds_needed(
        found.difference, list(map(variance, samples)), alpha, is_a_share=is_a_share
    )
    if is_a_share:
        found = _by_each_sides_interval(found, a, b, alpha, limits)
    elif not all(map(all_agree, samples)):
        found = _by_welchs_test(found, a, b, alpha, limits)
    elif len(samples) == 1:
        # Seeds that all agree meet an exact figure, and only the metric's range bounds their mean.
        found = _by_each_sides_interval(found, a, b, alpha, limits)
        exact_figure = mean_a if a.exact else mean_b
        needed = agreeing_seeds_needed(samples[0][0], exact_figure, limits, alpha)
    elif not found.difference:
        found = _by_each_sides_interval(found, a, b, alpha, limits)
    elif _p_value_with_ties(a, b, metric, alpha) <= alpha:
        # With no spread, a test can tell whose seeds lie higher, but not by how much on average.
        found = replace(found, verdict=higher(found.difference))
    return found if found.is_found else replace(found, more_seeds=further_seeds(needed, samples))


def _range_of_both(a: Group, b: Group, metric: str) -> Interval:
    least_a, most_a = possible_range(metric, a.values(metric), a.scale)
    least_b, most_b = possible_range(metric, b.values(metric), b.scale)
    return min(least_a, least_b), max(most_a, most_b)


def higher(gap: float) -> Verdict:
    return "a is higher" if gap > 0 else "b is higher"


def further_seeds(needed: int | None, samples: Sequence[Sequence[float]]) -> int | None:
    """Return how many of the needed seeds the smaller side lacks, which is at least one."""
    return None if needed is None else max(needed - min(map(len, samples)), 1)


def permutation_p_value(a: Sequence[float], b: Sequence[float], alpha: float) -> float:
    """Return the share of the ways to deal these seeds to the two sides that give as wide a gap.

    It is exact for few seeds. For many, the ways are sampled, enough of them to reach `alpha`.
    """

    def gap(x: NDArray[np.float64], y: NDArray[np.float64], axis: int) -> NDArray[np.float64]:
        return np.asarray(np.abs(x.mean(axis) - y.mean(axis)))

    shuffles = max(FEWEST_SHUFFLES, math.ceil(10 / alpha))
    test = permutation_test(
        (a, b), gap, n_resamples=shuffles, batch=FEWEST_SHUFFLES, alternative="greater", rng=0
    )
    return float(test.pvalue)


def _by_welchs_test(
    found: Difference, a: Group, b: Group, alpha: float, limits: Interval
) -> Difference:
    margin = _margin(a, b, found.metric, alpha)
    if not margin:
        return found
    gap = found.difference
    if abs(gap) > margin and _p_value_with_ties(a, b, found.metric, alpha) > alpha:
        return found
    return _judged(found, (gap - margin, gap + margin), a, b, limits)


def _judged(
    found: Difference, interval: Interval, a: Group, b: Group, limits: Interval
) -> Difference:
    """Add the verdict that an interval gives, and the interval, cut to the gaps that can be."""
    low, high = interval
    least, most = limits
    includes_zero = low <= 0 <= high
    # An interval as wide as all the gaps that can be says nothing.
    if includes_zero and high - low >= 2 * (most - least):
        return found
    verdict = "within noise" if includes_zero else higher(found.difference)

    # A side's true mean can be anywhere in the metric's range, unless it is known exactly.
    least_a, most_a = (found.a, found.a) if a.exact else limits
    least_b, most_b = (found.b, found.b) if b.exact else limits
    least_gap = min(least_a - most_b, found.difference)
    most_gap = max(most_a - least_b, found.difference)
    return replace(found, low=max(low, least_gap), high=min(high, most_gap), verdict=verdict)


def _by_each_sides_interval(
    found: Difference, a: Group, b: Group, alpha: float, limits: Interval
) -> Difference:
    """Compare by Newcombe's method, for sides whose intervals are not Student's."""

    def interval(side: Group, centre: float) -> Interval | None:
        if side.exact:
            return centre, centre
        return interval_over_seeds(found.metric, side.values(found.metric), limits, alpha)

    of_a = interval(a, found.a)
    of_b = interval(b, found.b)
    if of_a is None or of_b is None:
        return found
    return _judged(found, difference_interval(found.a, of_a, found.b, of_b), a, b, limits)


def _margin(a: Group, b: Group, metric: str, alpha: float) -> float | None:
    """Return half the width of Welch's interval, or None if a side's noise is unknown."""
    of_a = _uncertainty(a, metric)
    of_b = _uncertainty(b, metric)
    if of_a is None or of_b is None:
        return None
    # Seeds that happen to agree are no proof of less spread than the other side has, so they are
    # given its spread.
    if all(len(side.seeds) > 1 and not side.exact for side in (a, b)):
        if all_agree(a.values(metric)):
            of_a = of_b._replace(variance=of_b.variance * len(b.seeds) / len(a.seeds))
        elif all_agree(b.values(metric)):
            of_b = of_a._replace(variance=of_a.variance * len(a.seeds) / len(b.seeds))
    return welch_margin(of_a, of_b, alpha)


def _uncertainty(side: Group, metric: str) -> Uncertainty | None:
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


def _p_value_with_ties(a: Group, b: Group, metric: str, alpha: float) -> float:
    """Return the p-value of an exact test if all the seeds of a side agree, and otherwise 0.

    Seeds may agree by chance. Welch's test then sees no noise, and is too sure of any gap.
    """
    samples = [side.values(metric) for side in (a, b) if not side.exact]
    tied = [sample for sample in samples if len(sample) > 1 and all_agree(sample)]
    if not tied:
        return 0.0
    if min(map(len, samples)) == 1:
        # This is the sign test: every seed fell on the same side of the other's one match.
        count = len(tied[0])
        return float(binomtest(count, count).pvalue)
    return permutation_p_value(samples[0], samples[1], alpha)
