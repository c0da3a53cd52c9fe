"""Confidence intervals. Each is a 95% interval unless its caller gives another `alpha`.

The intervals of a match, whose sample is the pair of games, are in
`evaluate/sampled/statistics.py`. scipy is imported only inside the functions here, because grades
and matches need `Z` and must run where scipy is not installed.
"""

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

Interval = tuple[float, float]


class Uncertainty(NamedTuple):
    """How well a mean is known."""

    variance: float
    """The variance of the mean, which is the square of its standard error."""
    degrees_of_freedom: float = math.inf
    """Infinite if the variance is known, and not estimated from a few values."""


def student_margin(standard_error: float, degrees_of_freedom: float, alpha: float = ALPHA) -> float:
    """Return half the width of Student's interval."""
    from scipy import stats

    return float(stats.t.ppf(1 - alpha / 2, degrees_of_freedom)) * standard_error


def mean_interval(values: Sequence[float]) -> Interval:
    """Return Student's interval for the mean of two or more values."""
    centre = float(mean(values))
    standard_error = stdev(values) / math.sqrt(len(values))
    margin = student_margin(standard_error, len(values) - 1)
    return centre - margin, centre + margin


def welch_margin(a: Uncertainty, b: Uncertainty, alpha: float = ALPHA) -> float:
    """Return half the width of Welch's interval for the difference of two means.

    For two samples it equals that of `scipy.stats.ttest_ind`. That function needs the values
    themselves, which an exact grade or the result of one match does not have.
    """
    variance = a.variance + b.variance
    # A variance this small is only rounding error.
    if variance < 1e-24:
        return 0.0
    # This is the Welch-Satterthwaite equation.
    denominator = sum(side.variance**2 / side.degrees_of_freedom for side in (a, b))
    degrees_of_freedom = variance**2 / denominator if denominator else math.inf
    return student_margin(math.sqrt(variance), degrees_of_freedom, alpha)


def binomial_interval(successes: int, trials: int) -> Interval:
    """Return Clopper and Pearson's exact interval for the chance of a success."""
    from scipy import stats

    low, high = stats.binomtest(successes, trials).proportion_ci(1 - ALPHA, method="exact")
    return float(low), float(high)


def jeffreys_interval(rate: float, trials: float) -> Interval:
    """Return Jeffreys's interval for a rate, which need not be a whole number of successes."""
    from scipy import stats

    low, high = stats.beta.interval(1 - ALPHA, rate * trials + 0.5, (1 - rate) * trials + 0.5)
    return float(low), float(high)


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
    return max(share - margin, 0.0), min(share + margin, 1.0)
