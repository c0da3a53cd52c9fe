"""Means over seeds, and how sure they are."""

import math
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from statistics import mean
from typing import Any, NamedTuple

from noughts.evaluate.against_start import BETTER, WORSE
from noughts.evaluate.learning import AREA, STEPS, UNBEATABLE
from noughts.evaluate.sampled.statistics import ELO_LIMIT
from noughts.support.intervals import (
    ALPHA,
    ROUNDING,
    UNBOUNDED,
    Interval,
    binomial_interval,
    mean_interval,
)
from noughts.support.metrics import Curves, Metrics

# The ends of an interval over seeds are named after their metric, with these suffixes.
LOW = "_ci_low"
HIGH = "_ci_high"
# A match gives a metric an interval of its own, whose ends have these.
MATCH_LOW = "_low"
MATCH_HIGH = "_high"

# Each of these has one of two values. An agent's worst case is a loss or a draw, since nobody can
# force a win in tic-tac-toe.
_TWO_VALUES = {
    UNBEATABLE: (0.0, 1.0),
    BETTER: (0.0, 1.0),
    WORSE: (0.0, 1.0),
    "grade/exact": (0.0, 1.0),
    "grade/worst_case_x": (-1.0, 0.0),
    "grade/worst_case_o": (-1.0, 0.0),
}
_SHARES = (
    AREA,
    "*_rate*",
    "*score",
    "*accuracy",
    "*_by_chance",
    "*_pruned*",
    "*top_4",
    "*positions_seen*",
    "book/?_wins",
)
_COUNTS_OF_GAMES = ("*/wins", "*/draws", "*/losses", "*/distinct_games")
_NEVER_NEGATIVE = (
    STEPS,
    "*loss*",
    "*entropy",
    "*largest_change",
    "*games",
    "*rows",
    "*boards",
    "*forfeits",
    "*seconds",
    "*_ms_?",
)
_RETURNS = "train/exploring_return_?"
_REWARDS = ("loss_reward", "draw_reward", "win_reward")


class Scale(NamedTuple):
    """What the range of a metric depends on, besides its name."""

    games: float = math.inf
    """The length of the match that it is a figure of."""
    rewards: Interval = UNBOUNDED
    """The least and the most that a game pays the learner."""

    @classmethod
    def of(cls, params: Mapping[str, Any]) -> "Scale":
        """Read it from a result's params, which MLflow gives as text."""
        if not all(key in params for key in _REWARDS):
            return cls()
        rewards = [float(params[key]) for key in _REWARDS]
        return cls(rewards=(min(rewards), max(rewards)))


ANY_SCALE = Scale()


def possible_range(key: str, values: Sequence[float], scale: Scale = ANY_SCALE) -> Interval:
    """Return the least and the greatest value that a metric can have.

    That is told from its name. A user's metric may have such a name and mean something else, so
    the range is dropped if any of the metric's values is outside it.
    """

    def is_one_of(patterns: Sequence[str]) -> bool:
        return any(fnmatchcase(key, pattern) for pattern in patterns)

    if key in _TWO_VALUES:
        least, most = _TWO_VALUES[key]
    elif is_one_of(_SHARES):
        least, most = 0.0, 1.0
    elif is_one_of(_COUNTS_OF_GAMES):
        least, most = 0.0, scale.games
    elif fnmatchcase(key, _RETURNS):
        least, most = scale.rewards
    elif is_one_of(_NEVER_NEGATIVE):
        least, most = 0.0, math.inf
    elif key.endswith("/elo"):
        least, most = -ELO_LIMIT, ELO_LIMIT
    else:
        return UNBOUNDED
    if all(least - ROUNDING <= value <= most + ROUNDING for value in values):
        return least, most
    return UNBOUNDED


def is_two_valued(key: str, values: Sequence[float]) -> bool:
    """Say whether a metric is a yes or a no, so that its mean is a share of the seeds."""
    return key in _TWO_VALUES and set(values) <= set(_TWO_VALUES[key])


def interval_over_seeds(
    key: str, values: Sequence[float], limits: Interval, alpha: float = ALPHA
) -> Interval | None:
    """Return the interval for the mean of a metric, or None if the seeds can't bound it."""
    if len(values) < 2 or not is_two_valued(key, values):
        return mean_interval(values, limits, alpha)
    no, yes = _TWO_VALUES[key]
    low, high = binomial_interval(values.count(yes), len(values), alpha)
    return no + low, no + high


def mean_and_interval(key: str, values: Sequence[float], scale: Scale = ANY_SCALE) -> Metrics:
    """Return the mean under the metric's own name, and the ends of its 95% interval beside it."""
    summary = {key: float(mean(values))}
    # The ends of a match's own interval get no interval in turn.
    if key.endswith((MATCH_LOW, MATCH_HIGH)):
        return summary
    if interval := interval_over_seeds(key, values, possible_range(key, values, scale)):
        summary[key + LOW], summary[key + HIGH] = interval
    return summary


def summarise_metrics(seeds: Sequence[Metrics], scale: Scale = ANY_SCALE) -> Metrics:
    """Return the mean and the interval of each metric that every seed has."""
    summary: Metrics = {}
    for key in seeds[0]:
        if all(key in metrics for metrics in seeds):
            its_match = key.partition("/")[0]
            games = max(metrics.get(f"{its_match}/games", math.inf) for metrics in seeds)
            values = [metrics[key] for metrics in seeds]
            summary |= mean_and_interval(key, values, scale._replace(games=games))
    return summary


def summarise_curves(seeds: Sequence[Curves], scale: Scale = ANY_SCALE) -> Curves:
    """Return the mean and the interval, step by step, of each curve that every seed has."""
    summary: Curves = {}
    for key in seeds[0]:
        if all(key in curves for curves in seeds):
            summary |= _mean_curve(key, seeds, scale)
    return summary


def _mean_curve(key: str, seeds: Sequence[Curves], scale: Scale) -> Curves:
    summary: Curves = {}
    last: Metrics = {}
    for step, values in values_by_step(key, seeds).items():
        last = mean_and_interval(key, values, scale)
        for name, value in last.items():
            summary.setdefault(name, []).append((step, value))
    # MLflow shows a curve's last point as the final figure. If the last step has no interval, an
    # earlier one must not stand in for it.
    return {name: summary[name] for name in last}


def values_by_step(key: str, seeds: Sequence[Curves]) -> dict[int, list[float]]:
    """Line up one curve of each seed. They may report at different steps, so the latest counts."""
    curves = [dict(curves[key]) for curves in seeds]
    lined_up = {}
    latest: dict[int, float] = {}
    for step in sorted({step for curve in curves for step in curve}):
        for seed, curve in enumerate(curves):
            if step in curve:
                latest[seed] = curve[step]
        if len(latest) == len(curves):
            lined_up[step] = list(latest.values())
    return lined_up


def interval_of(metrics: Metrics, key: str) -> Interval | None:
    """Return a metric's interval over seeds, or else that of the match which gave the figure."""
    if key + LOW in metrics:
        return metrics[key + LOW], metrics[key + HIGH]
    if key + MATCH_LOW in metrics:
        return metrics[key + MATCH_LOW], metrics[key + MATCH_HIGH]
    return None
