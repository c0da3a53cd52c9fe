"""Whether two results differ by more than noise."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from statistics import mean, variance
from typing import Literal

import numpy as np
from scipy.special import stdtrit
from scipy.stats import permutation_test

from noughts.evaluate.sampled.statistics import Z
from noughts.experiment.summary import interval_of, possible_range
from noughts.support.metrics import Curves, Metrics

ALPHA = 0.05
Verdict = Literal["a is higher", "b is higher", "within noise", "needs more seeds"]


@dataclass(frozen=True)
class Side:
    name: str
    game: str
    seeds: list[Metrics]
    exact: bool
    """Nothing in it is random, so one seed says all."""
    curves: Callable[[], list[Curves]] = list
    """Of each seed. They are fetched only if they are wanted."""


@dataclass(frozen=True)
class Difference:
    metric: str
    a: float
    b: float
    difference: float
    low: float | None
    high: float | None
    verdict: Verdict


def differences(a: Side, b: Side, metrics: list[str]) -> list[Difference]:
    """Each gets an equal share of the 5% chance of a false alarm (Bonferroni)."""
    return [_difference(a, b, metric, ALPHA / len(metrics)) for metric in metrics]


def _difference(a: Side, b: Side, metric: str, alpha: float) -> Difference:
    means = [float(mean(seed[metric] for seed in side.seeds)) for side in (a, b)]
    gap = round(means[0] - means[1], 12)
    margin = _margin(a, b, metric, alpha)
    unsure = Difference(metric, means[0], means[1], gap, None, None, "needs more seeds")
    if margin is None or (abs(gap) > margin and _chance_with_ties(a, b, metric) > alpha):
        return unsure
    # What a side's true mean can be: anything in the metric's range, unless it is known exactly.
    least, most = possible_range(metric)
    if not all(least <= seed[metric] <= most for seed in a.seeds + b.seeds):
        least, most = -math.inf, math.inf
    (a_low, a_high), (b_low, b_high) = (
        (centre, centre) if side.exact else (least, most)
        for side, centre in zip((a, b), means, strict=True)
    )
    if abs(gap) <= margin and margin >= most - least:
        return unsure
    low, high = (
        max(gap - margin, min(a_low - b_high, gap)),
        min(gap + margin, max(a_high - b_low, gap)),
    )
    higher: Verdict = "a is higher" if gap > 0 else "b is higher"
    return Difference(
        metric, means[0], means[1], gap, low, high, higher if abs(gap) > margin else "within noise"
    )


def _margin(a: Side, b: Side, metric: str, alpha: float) -> float | None:
    """Half of Welch's interval, or None where the noise can't be told."""
    noises = [noise for side in (a, b) if (noise := _noise(side, metric)) is not None]
    if len(noises) < 2:
        return None
    # Seeds that happen to agree are no proof of less spread than the other side has.
    counts = len(a.seeds), len(b.seeds)
    for one, other in ((0, 1), (1, 0)) if min(counts) > 1 and not a.exact and not b.exact else ():
        if noises[one][0] == 0:
            noises[one] = noises[other][0] * counts[other] / counts[one], noises[other][1]
    total = sum(spread for spread, _ in noises)
    if total < 1e-24:
        return 0.0
    freedom = total**2 / max(sum(spread**2 / degrees for spread, degrees in noises), 1e-300)
    return float(stdtrit(min(freedom, 1e9), 1 - alpha / 2)) * math.sqrt(total)


def _noise(side: Side, metric: str) -> tuple[float, float] | None:
    """The variance of the mean, and its degrees of freedom."""
    count = len(side.seeds)
    if side.exact:
        return 0.0, math.inf
    if count > 1:
        return variance(seed[metric] for seed in side.seeds) / count, count - 1
    if interval := interval_of(side.seeds[0], metric):
        return ((interval[1] - interval[0]) / (2 * Z)) ** 2, math.inf
    return None


def _chance_with_ties(a: Side, b: Side, metric: str) -> float:
    """Seeds that all agree may do so by chance, which an exact test can tell and Welch's can't."""
    samples = [[seed[metric] for seed in side.seeds] for side in (a, b) if not side.exact]
    if not any(len(sample) > 1 and len(set(sample)) == 1 for sample in samples):
        return 0.0
    if len(samples) == 1:
        return 2 * 0.5 ** len(samples[0])

    def gap(x: np.ndarray, y: np.ndarray, axis: int) -> np.ndarray:
        return np.asarray(np.abs(x.mean(axis) - y.mean(axis)))

    return float(permutation_test(samples, gap, alternative="greater", rng=0).pvalue)
