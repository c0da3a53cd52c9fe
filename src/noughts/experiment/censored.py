"""The steps that seeds take to become unbeatable, when some of them never get there.

All that is known of such a seed is that it takes longer than it was trained for: its time is
censored. To leave it out would flatter its learner, so it counts up to the end of the training.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.stats import CensoredData, ecdf

from noughts.evaluate.learning import unbeatable_from
from noughts.support.intervals import Interval, mean_interval, with_room_for_the_unseen

Curve = list[tuple[int, float]]


@dataclass(frozen=True)
class Times:
    """The step at which each seed became unbeatable, or the horizon if it had not by then."""

    steps: list[float]
    reached: list[bool]
    horizon: int

    @classmethod
    def of(cls, steps: list[float], horizon: int) -> "Times":
        """Censor the steps that are beyond the horizon."""
        reached = [step <= horizon for step in steps]
        return cls([min(step, horizon) for step in steps], reached, horizon)

    @property
    def censored(self) -> CensoredData:
        return CensoredData.right_censored(self.steps, np.logical_not(self.reached))

    def restricted_mean(self) -> float:
        """Return the area under Kaplan and Meier's curve of the seeds that can still be beaten."""
        survival = ecdf(self.censored).sf
        widths = np.diff([0, *survival.quantiles, self.horizon])
        return float(widths @ [1, *survival.probabilities])

    def interval(self, alpha: float) -> Interval:
        """Return an interval for the restricted mean, from two seeds or more."""
        # No seed is censored before the horizon, so the restricted mean is the mean of the steps.
        limits = (0.0, float(self.horizon))
        interval = mean_interval(self.steps, limits, alpha) or limits
        if all(self.reached):
            return interval
        # Seeds that pile up at the horizon hide how widely the times are spread.
        centre = float(np.mean(self.steps))
        return with_room_for_the_unseen(interval, centre, len(self.steps), limits, alpha)


def times_of(curves: list[Curve], horizon: int) -> tuple[Times, Times]:
    """Return the earliest that each seed can have become unbeatable, and when it was seen to be."""
    earliest: list[float] = []
    seen: list[float] = []
    for curve in curves:
        # A longer run has more chances to slip, so it is followed no further than the other.
        last = min(step for step, _ in curve if step >= horizon)
        step_seen = unbeatable_from([point for point in curve if point[0] <= last])
        seen.append(math.inf if step_seen is None else step_seen)
        beaten = [step for step, is_unbeatable in curve if step <= last and not is_unbeatable]
        earliest.append(beaten[-1] + 1 if beaten else 0)
    return Times.of(earliest, horizon), Times.of(seen, horizon)
