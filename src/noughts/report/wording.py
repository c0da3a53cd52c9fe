"""Puts figures and lists into the report's words. Each kind of figure is written in one way."""

from collections.abc import Iterable

from noughts.evaluate.sampled.statistics import ELO_LIMIT, elo_interval_text, elo_text
from noughts.experiment.drawing import Estimate
from noughts.report.result import Result
from noughts.support.intervals import ROUNDING, Interval

NOT_MEASURED = "not measured"
DASH = "\N{EN DASH}"
_MOST_DECIMALS = 10
_RULES = {"ultimate": "standard rules", "ultimate-count": "count rules"}


def percent(value: float, interval: Interval | None = None) -> str:
    """Write a share, and its interval if it has one, as in `82.5% (72.9-92.1%)`."""
    decimals = decimals_for(value, interval)
    text = f"{value:z.{decimals}%}"
    if interval is None:
        return text
    low, high = interval
    return f"{text} ({100 * low:z.{decimals}f}{DASH}{high:z.{decimals}%})"


def decimals_for(value: float, interval: Interval | None) -> int:
    """Return the fewest decimals at which figures that differ don't look the same."""
    # Only all may be shown as 100%, and only none as 0%.
    pairs = [(value, 0.0), (value, 1.0)]
    if interval:
        low, high = interval
        pairs += [(low, value), (value, high)]
    different = [(a, b) for a, b in pairs if abs(a - b) > ROUNDING]
    for decimals in range(1, _MOST_DECIMALS):
        if all(f"{a:.{decimals}%}" != f"{b:.{decimals}%}" for a, b in different):
            return decimals
    return _MOST_DECIMALS


def estimated(estimate: Estimate) -> str:
    """Write a share that is a mean over seeds, or the result of a match."""
    if estimate.seeds_agree:
        return f"{percent(estimate.mean)} (every seed)"
    return percent(estimate.mean, estimate.interval)


def measured(result: Result, key: str) -> str:
    """Write a result's metric that is a share."""
    return estimated(result.estimate(key)) if key in result.metrics else NOT_MEASURED


def rating(elo: float, low: float, high: float) -> str:
    """Write an Elo rating. The games support no single figure unless they bound it both ways."""
    interval = elo_interval_text(low, high)
    is_bounded = low > -ELO_LIMIT and high < ELO_LIMIT
    return f"{elo_text(elo)} ({interval})" if is_bounded else interval


def counted(number: float, plural: str) -> str:
    """Write a count with its noun, as in `1 sweep` and `2,000 games`."""
    noun = plural.removesuffix("s") if round(number) == 1 else plural
    return f"{number:,.0f} {noun}"


def rules_of(game: str) -> str:
    return _RULES.get(game, f"the rules of {game}")


def safety(agent: Result) -> str:
    """Say whether any opponent can beat a tic-tac-toe agent, and in which seat."""
    seats = [seat for seat, worst in zip("XO", agent.worst_cases, strict=True) if worst < 0]
    if not seats:
        return "never loses" if agent.is_unbeatable else "lost no sampled game"
    text = f"can lose as {' or '.join(seats)}"
    if agent.beatable_seeds < agent.seeds:
        text += f", on {agent.beatable_seeds} of {agent.seeds} seeds"
    return text


def listed(items: Iterable[str]) -> str:
    """Join one or more items, as in `a, b and c`."""
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last
