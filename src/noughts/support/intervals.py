"""Confidence intervals. Each is a 95% interval unless its caller gives another `alpha`.

The intervals of a match, whose sample is the pair of games, are in
`evaluate/sampled/statistics.py`. scipy is imported only inside the functions here, because grades
and matches need `Z` and must run where scipy is not installed.
"""

import functools
import math
from collections.abc import Sequence
from statistics import NormalDist, mean, stdev
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

ALPHA = 0.05
"""The chance that an interval misses the truth."""
TAIL = ALPHA / 2
"""The chance that it misses on one given side."""
Z = NormalDist().inv_cdf(1 - TAIL)
"""How many standard errors a normal interval reaches to each side: about 1.96."""

ROUNDING = 1e-12
"""Figures closer than this differ only by rounding error."""

Interval = tuple[float, float]
UNBOUNDED = (-math.inf, math.inf)


class Uncertainty(NamedTuple):
    """How well a mean is known."""

    variance: float
    """The variance of the mean, which is the square of its standard error."""
    degrees_of_freedom: float = math.inf
    """Infinite if the variance is known, and not estimated from a few values."""


def student_margin(standard_error: float, degrees_of_freedom: float, alpha: float = ALPHA) -> float:
    """Return half the width of Student's interval."""
    from scipy.special import stdtrit

    if math.isinf(degrees_of_freedom):
        return NormalDist().inv_cdf(1 - alpha / 2) * standard_error
    return float(stdtrit(degrees_of_freedom, 1 - alpha / 2)) * standard_error


def all_agree(values: Sequence[float]) -> bool:
    """Say whether the values are all the same, but for rounding error."""
    return math.isclose(min(values), max(values), rel_tol=ROUNDING, abs_tol=ROUNDING)


def mean_interval(
    values: Sequence[float], limits: Interval = UNBOUNDED, alpha: float = ALPHA
) -> Interval | None:
    """Return Student's interval for the mean, within the limits that any value must keep to.

    Values that all agree show no spread, so only the limits can bound their mean. Without limits,
    or with one value, there is no interval.
    """
    if len(values) < 2:
        return None
    centre = float(mean(values))
    least, most = limits
    if all_agree(values):
        if math.isinf(most - least):
            return None
        return with_room_for_the_unseen((centre, centre), centre, len(values), limits, alpha)
    standard_error = stdev(values) / math.sqrt(len(values))
    margin = student_margin(standard_error, len(values) - 1, alpha)
    return max(centre - margin, least), min(centre + margin, most)


def with_room_for_the_unseen(
    interval: Interval, centre: float, count: float, limits: Interval, alpha: float = ALPHA
) -> Interval:
    """Widen the interval of a mean, to allow for results that never came up in `count` tries.

    A result with a chance of up to `unseen` could well be missing from the sample, and it could
    lie at either limit.
    """
    low, high = interval
    least, most = limits
    unseen = 1 - math.pow(alpha / 2, 1 / count)
    low = min(low, centre - unseen * (centre - least))
    high = max(high, centre + unseen * (most - centre))
    return max(low, least), min(high, most)


def difference_interval(a: float, of_a: Interval, b: float, of_b: Interval) -> Interval:
    """Return an interval for `a - b`, from the intervals of two independent estimates.

    Their margins add in squares, each on its own side. This is Newcombe's method, which is also
    called MOVER, and it suits intervals that are lopsided.
    """
    low_a, high_a = of_a
    low_b, high_b = of_b
    below = math.hypot(a - low_a, high_b - b)
    above = math.hypot(high_a - a, b - low_b)
    return a - b - below, a - b + above


def welch_margin(a: Uncertainty, b: Uncertainty, alpha: float = ALPHA) -> float:
    """Return half the width of Welch's interval for the difference of two means.

    For two samples it equals that of `scipy.stats.ttest_ind`. That function needs the values
    themselves, which an exact grade or the result of one match does not have.
    """
    variance = a.variance + b.variance
    if variance < ROUNDING**2:
        return 0.0
    # This is the Welch-Satterthwaite equation.
    denominator = sum(side.variance**2 / side.degrees_of_freedom for side in (a, b))
    degrees_of_freedom = variance**2 / denominator if denominator else math.inf
    return student_margin(math.sqrt(variance), degrees_of_freedom, alpha)


@functools.cache
def binomial_interval(successes: int, trials: int, alpha: float = ALPHA) -> Interval:
    """Return Clopper and Pearson's exact interval for the chance of a success."""
    from scipy import stats

    low, high = stats.binomtest(successes, trials).proportion_ci(1 - alpha, method="exact")
    return float(low), float(high)


def jeffreys_interval(rate: float, trials: float) -> Interval:
    """Return Jeffreys's interval for a rate, which need not be a whole number of successes."""
    from scipy import stats

    low, high = stats.beta.interval(1 - ALPHA, rate * trials + 0.5, (1 - rate) * trials + 0.5)
    # A rate of 0 or 1 would otherwise lie just outside its own interval.
    return min(float(low), rate), max(float(high), rate)


def clustered_interval(hits: NDArray[np.bool_], clusters: NDArray[np.int64]) -> Interval:
    """Return an interval for the share of hits, where the rows of one cluster are alike.

    `clusters` numbers each row's cluster, such as its game. The cluster is then the sample.
    """
    count = len(np.unique(clusters))
    if count < 2:
        return 0.0, 1.0
    share = float(hits.mean())
    residuals = np.bincount(clusters, weights=hits - share)
    standard_error = float(np.linalg.norm(residuals)) / len(hits) * math.sqrt(count / (count - 1))
    margin = student_margin(standard_error, count - 1)
    return with_room_for_the_unseen((share - margin, share + margin), share, count, (0.0, 1.0))
