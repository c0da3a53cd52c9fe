"""Whether an agent is better than the one that it went on from, by the interval of their match."""

from noughts.evaluate.sampled.statistics import elo_interval_text, elo_text
from noughts.support.intervals import Interval
from noughts.support.metrics import Metrics

ELO = "vs_start/elo"
BETTER = "vs_start/better"
WORSE = "vs_start/worse"


def verdict_metrics(interval: Interval) -> Metrics:
    """Return a yes or a no, as 1 or 0, for each verdict. Two noes mean that it is not yet known."""
    low, high = interval
    return {BETTER: float(low > 0), WORSE: float(high < 0)}


def verdict(name: str, interval: Interval) -> str:
    """Say in one sentence what an interval of Elo above the start shows."""
    found = verdict_metrics(interval)
    if found[BETTER]:
        return f"{name} is better than its start."
    if found[WORSE]:
        return f"{name} is worse than its start."
    return f"It is not yet known whether {name} is better or worse than its start."


def lead_text(elo: float, interval: Interval) -> str:
    """Write a lead as in `+12 Elo (95% interval: -20 to +44)`."""
    return f"{elo_text(round(elo))} Elo (95% interval: {elo_interval_text(*interval)})"
