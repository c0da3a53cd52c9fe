"""How many seeds it would take to settle a comparison that is still open."""

import bisect
import math
from collections.abc import Callable, Sequence

from scipy.special import stdtrit

from noughts.support.grid import MAX_TRIALS
from noughts.support.intervals import Interval, with_room_for_the_unseen

POWER = 0.8
"""The chance of finding the difference that the seeds are to give."""


def seeds_needed(
    gap: float, variances: Sequence[float], alpha: float, *, is_a_share: bool = False
) -> int | None:
    """Return the seeds a side that would show a gap of this size, or None if that is too many.

    `variances` has the variance of one seed's value, for each side that is random. This is the
    usual formula for Welch's test: the gap must exceed the test's margin by enough standard errors
    that a new sample would exceed it too. A share of seeds moves in whole seeds, which costs
    Yates's correction.
    """
    total = sum(variances)
    # This is the Welch-Satterthwaite equation, for sides with equally many seeds.
    effective_sides = total**2 / sum(one**2 for one in variances) if total else 1

    def is_enough(seeds: int) -> bool:
        degrees_of_freedom = effective_sides * (seeds - 1)
        errors = stdtrit(degrees_of_freedom, 1 - alpha / 2) + stdtrit(degrees_of_freedom, POWER)
        correction = 1 / seeds if is_a_share else 0
        smallest_gap_found = errors * math.sqrt(total / seeds) + correction
        return bool(abs(gap) > smallest_gap_found) and _least_p_value(seeds, len(variances)) < alpha

    return _fewest(is_enough)


def agreeing_seeds_needed(
    value: float, figure: float, limits: Interval, alpha: float
) -> int | None:
    """Return how many seeds must all have that value, to show that their mean is not the figure."""

    def is_enough(seeds: int) -> bool:
        low, high = with_room_for_the_unseen((value, value), value, seeds, limits, alpha)
        return not low <= figure <= high

    return _fewest(is_enough)


def _fewest(is_enough: Callable[[int], bool]) -> int | None:
    counts = range(2, MAX_TRIALS + 1)
    first = bisect.bisect_left(counts, True, key=is_enough)
    return counts[first] if first < len(counts) else None


def _least_p_value(seeds: int, sides: int) -> float:
    """Return the chance that luck alone puts every seed of one side beyond the other side."""
    arrangements = math.comb(2 * seeds, seeds) if sides == 2 else 1 << seeds
    return 2 / arrangements
