"""Puts figures and lists into the report's words."""

from collections.abc import Iterable

from noughts.experiment.summary import interval_of
from noughts.report.result import Result
from noughts.support.metrics import Metrics
from noughts.support.text import interval_ends, share

NOT_MEASURED = "not measured"
_RESULTS = {1: "win", 0: "draw", -1: "loss"}


def percent(metrics: Metrics, key: str) -> str:
    """Write a metric that is a share, with its interval if it has one."""
    if key not in metrics:
        return NOT_MEASURED
    if interval := interval_of(metrics, key):
        return with_interval(metrics[key], interval)
    return share(metrics[key])


def with_interval(value: float, interval: tuple[float, float]) -> str:
    low, high = interval_ends(100 * interval[0], 100 * interval[1], ".1f")
    return f"{share(value)} ({low}\N{EN DASH}{high})"


def worst_cases(agent: Result) -> str:
    """Write an agent's worst results as X and as O, as in `draw, loss`."""
    return ", ".join(_RESULTS[worst] for worst in agent.worst_cases)


def listed(items: Iterable[str]) -> str:
    """Join one or more items, as in `a, b and c`."""
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last
