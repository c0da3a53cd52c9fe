"""Which of two learners is unbeatable sooner, when some seeds never get there.

All that is known of such a seed is that it takes longer than it was trained for: its time is
censored. To leave it out would flatter its learner. Two tools of survival analysis count it in:

    the log-rank test     says whether one side's seeds get there sooner than the other's
    the restricted mean   says by how much: the mean time, counting no further than a horizon

Sources: Mantel, "Evaluation of survival data and two new rank order statistics arising in its
consideration" (1966), and Royston and Parmar, "Restricted mean survival time" (2013).
"""

from dataclasses import asdict, dataclass, replace
from statistics import variance
from typing import Literal, NamedTuple

import numpy as np
from scipy.stats import logrank

from noughts.evaluate.learning import STEPS, UNBEATABLE
from noughts.experiment.censored import Curve, Times, times_of
from noughts.experiment.groups import Group
from noughts.support.errors import NoughtsError
from noughts.support.intervals import ALPHA, Interval, difference_interval
from noughts.tracking.difference import (
    Difference,
    difference,
    further_seeds,
    higher,
    permutation_p_value,
)
from noughts.tracking.power import seeds_needed


@dataclass(frozen=True)
class Sooner(Difference):
    """A difference in the steps to become unbeatable. `a` and `b` are restricted means."""

    sooner: Literal["a", "b"] | None = None
    horizon: int = 0
    """The step up to which both sides were trained, and beyond which no time is counted."""
    reached_a: int = 0
    """How many of A's seeds were unbeatable by then."""
    reached_b: int = 0
    interval_a: Interval | None = None
    """The 95% interval of A's restricted mean."""
    interval_b: Interval | None = None
    p_value: float | None = None
    """That of the log-rank test."""
    permutation_p_value: float | None = None
    """That of the exact test which must confirm a difference, where there was one to confirm."""
    has_same_snapshots: bool = True


class LogRank(NamedTuple):
    """The log-rank test of A against B."""

    lateness: float
    """Its statistic, which is positive if A is the later."""
    p_value: float
    scores_a: list[float]
    """What each seed adds to the statistic."""
    scores_b: list[float]


def sooner(a: Group, b: Group, alpha: float) -> Sooner:
    """Compare the steps that the two sides take to become unbeatable for good."""
    curves_a = _unbeatable_curves(a)
    curves_b = _unbeatable_curves(b)
    horizon = min(curve[-1][0] for curve in curves_a + curves_b)
    earliest_a, times_a = times_of(curves_a, horizon)
    earliest_b, times_b = times_of(curves_b, horizon)
    has_same_snapshots = _have_the_same_snapshots(curves_a + curves_b, horizon)

    if a.exact or b.exact or min(len(a.seeds), len(b.seeds)) == 1:
        # A side that is one figure has no curve of survival to test.
        restricted = _with_steps(a, times_a), _with_steps(b, times_b)
        found = Sooner(**asdict(difference(*restricted, STEPS, alpha, (0, horizon))))
    elif has_same_snapshots:
        found = _tested(times_a, times_b, alpha, [(times_a, times_b)])
    else:
        # The side that is looked at more often would seem the sooner. So a difference must hold
        # wherever between two snapshots each seed really got there.
        extremes = [(earliest_a, times_b), (times_a, earliest_b)]
        found = _tested(times_a, times_b, alpha, extremes)

    return replace(
        found,
        sooner=("b" if found.verdict == "a is higher" else "a") if found.is_found else None,
        horizon=horizon,
        has_same_snapshots=has_same_snapshots,
        reached_a=sum(times_a.reached),
        reached_b=sum(times_b.reached),
        interval_a=None if a.exact or len(a.seeds) == 1 else times_a.interval(ALPHA),
        interval_b=None if b.exact or len(b.seeds) == 1 else times_b.interval(ALPHA),
    )


def _tested(a: Times, b: Times, alpha: float, cases: list[tuple[Times, Times]]) -> Sooner:
    """Test each case of what the times may be, and answer for the one that shows the least."""
    mean_a = a.restricted_mean()
    mean_b = b.restricted_mean()
    intervals = [_gap_interval(*case, alpha) for case in cases]
    low = min(low for low, _ in intervals)
    high = max(high for _, high in intervals)
    gap = round(mean_a - mean_b, 6)
    found = Sooner(STEPS, mean_a, mean_b, gap, low, high, "within noise", p_value=1.0)

    tests = [log_rank(*case) for case in cases]
    if len({np.sign(test.lateness) for test in tests}) > 1:
        return found
    test = max(tests, key=lambda test: test.p_value)
    found = replace(found, p_value=test.p_value)
    if test.p_value <= alpha:
        # The test's p-value is an approximation, which is too small when the seeds are few.
        exact = permutation_p_value(test.scores_a, test.scores_b, alpha)
        verdict = higher(test.lateness) if exact <= alpha else "needs more seeds"
        found = replace(found, verdict=verdict, permutation_p_value=exact)
    if found.is_found:
        return found

    scores = test.scores_a, test.scores_b
    gap_in_scores = float(np.mean(test.scores_a) - np.mean(test.scores_b))
    needed = seeds_needed(gap_in_scores, [variance(side) for side in scores], alpha)
    return replace(found, more_seeds=further_seeds(needed, scores))


def log_rank(a: Times, b: Times) -> LogRank:
    steps = np.array(a.steps + b.steps)
    reached = np.array(a.reached + b.reached)
    # A seed's score is the hazard that it lived through, less 1 if it got there. The hazard is
    # Nelson and Aalen's: each seed that gets there adds 1 over the number that were still waiting.
    waiting = (steps[None, :] >= steps[:, None]).sum(axis=1)
    hazard = (steps[None, :] <= steps[:, None]) @ (reached / waiting)
    scores = (hazard - reached).tolist()
    scores_a, scores_b = scores[: len(a.steps)], scores[len(a.steps) :]
    if np.allclose(scores, 0):
        # No seed got there, or all did at once, and the statistic would be 0 / 0.
        return LogRank(0.0, 1.0, [0.0] * len(scores_a), [0.0] * len(scores_b))
    test = logrank(a.censored, b.censored)
    return LogRank(-float(test.statistic), float(test.pvalue), scores_a, scores_b)


def _gap_interval(a: Times, b: Times, alpha: float) -> Interval:
    mean_a = float(np.mean(a.steps))
    mean_b = float(np.mean(b.steps))
    return difference_interval(mean_a, a.interval(alpha), mean_b, b.interval(alpha))


def _unbeatable_curves(side: Group) -> list[Curve]:
    curves = [seed.get(UNBEATABLE, []) for seed in side.curves()]
    if not curves or not all(curve and curve[-1][0] > 0 for curve in curves):
        raise NoughtsError(
            f"{side.name} was not graded as it learned, so it has no {STEPS}. That needs a "
            "tic-tac-toe learner with snapshots."
        )
    return curves


def _have_the_same_snapshots(curves: list[Curve], horizon: int) -> bool:
    # Whether there is an untrained snapshot makes no difference.
    schedules = {tuple(step for step, _ in curve if 0 < step <= horizon) for curve in curves}
    return len(schedules) == 1


def _with_steps(side: Group, times: Times) -> Group:
    return replace(side, seeds=[{STEPS: step} for step in times.steps])
