"""Puts a comparison into the words and the table that `noughts compare` prints."""

from noughts.experiment.groups import Group
from noughts.support.grid import MAX_TRIALS, label_of
from noughts.support.intervals import Interval
from noughts.support.text import for_a_terminal, interval_text, table
from noughts.tracking.compare import Comparison, GridComparison, learning_of
from noughts.tracking.difference import Difference
from noughts.tracking.sooner import Sooner

_COLUMNS = ["metric", "a", "b", "a - b", "interval", "verdict", "more seeds"]
_RESTRICTED_MEANS = "The steps are restricted means: a seed that never got there counts to the end."


def of_pair(pair: Comparison) -> str:
    lines = []
    for letter, side in (("a", pair.a), ("b", pair.b)):
        lines.append(f"{letter}: {_side(side, pair.at.get(letter))}")
        if learned := _learning(side):
            lines.append(f"   {learned}")
    lines += ["", table(_COLUMNS, [_row(found, pair) for found in pair.differences]), ""]
    for found in pair.differences:
        if isinstance(found, Sooner):
            lines += [_RESTRICTED_MEANS, *_censoring(found, pair), ""]
    has_intervals = any(found.low is not None for found in pair.differences)
    if has_intervals and not (pair.a.exact and pair.b.exact):
        lines.append("The intervals hold together with 95% confidence.")
    lines.append(pair.verdict)
    return "\n".join(lines)


def of_grid(grid: GridComparison) -> str:
    rows = []
    notes = []
    for pair in grid.comparisons:
        label = for_a_terminal(label_of(pair.a.point) or pair.a.name)
        if pair.at:
            label += f" at {pair.at['a']:,}"
        for found in pair.differences:
            rows.append([label, *_row(found, pair)])
            if isinstance(found, Sooner):
                notes += [f"{label}:", *_censoring(found, pair)]

    first = grid.comparisons[0]
    lines = [
        f"a: each point of {grid.entry}, {_seeds(first.a)}",
        f"b: the baseline {_side(grid.baseline, first.at.get('b'))}",
        "",
        table(["point", *_COLUMNS], rows),
        "",
    ]
    if notes:
        lines += [_RESTRICTED_MEANS, *notes, ""]
    if grid.tests > 1:
        lines.append(f"The {grid.tests} tests share a 5% chance of a false alarm (Bonferroni).")
    if any(pair.more_seeds for pair in grid.comparisons):
        lines.append("More seeds: about how many more a side would show the gap, if it is real.")
    lines.append(grid.verdict)
    return "\n".join(lines)


def _side(side: Group, step: int | None) -> str:
    when = "" if step is None else f", at step {step:,}"
    return f"{for_a_terminal(side.name)}, {_seeds(side)}{when}"


def _seeds(side: Group) -> str:
    if side.exact:
        return "exact"
    return "1 seed" if len(side.seeds) == 1 else f"{len(side.seeds)} seeds"


def _learning(side: Group) -> str:
    forms = {
        "unbeatable_share": "unbeatable: {:.0%} of seeds",
        "steps_to_unbeatable": "those took {:,.0f} steps on average",
        "area_under_curve": "area under the curve: {:.4f}",
    }
    figures = learning_of(side)
    return "; ".join(
        forms[key].format(value) for key, value in figures.items() if value is not None
    )


def _row(found: Difference, pair: Comparison) -> list[str]:
    form = ",.0f" if isinstance(found, Sooner) else ".4f"
    is_exact = pair.a.exact and pair.b.exact
    if is_exact:
        interval = "exact"
    elif found.low is None or found.high is None:
        interval = "-"
    else:
        interval = interval_text(found.low, found.high, f"+{form}")

    verdict: str = found.verdict
    if isinstance(found, Sooner) and found.sooner:
        verdict = f"{found.sooner} is sooner"
    is_open = not (found.is_found or is_exact or pair.has_one_seed)
    more_seeds = "-"
    if is_open and (found.more_seeds or found.difference):
        more_seeds = str(found.more_seeds or f"over {MAX_TRIALS:,} in all")
    figures = [format(found.a, form), format(found.b, form), format(found.difference, f"+{form}")]
    return [found.metric, *figures, interval, verdict, more_seeds]


def _censoring(found: Sooner, pair: Comparison) -> list[str]:
    """Say how many seeds of each side got there, how soon, and what the log-rank test found."""

    def line(letter: str, side: Group, reached: int, steps: float, ends: Interval | None) -> str:
        interval = f" ({interval_text(*ends, ',.0f')})" if ends else ""
        return (
            f"   {letter}: {reached} of {len(side.seeds)} unbeatable by {found.horizon:,} "
            f"{side.unit}; restricted mean {steps:,.0f}{interval}"
        )

    lines = [
        line("a", pair.a, found.reached_a, found.a, found.interval_a),
        line("b", pair.b, found.reached_b, found.b, found.interval_b),
    ]
    if found.p_value is not None:
        exact = found.permutation_p_value
        confirmed = "" if exact is None else f", and p = {exact:.2g} by permutation"
        lines.append(f"   log-rank test: p = {found.p_value:.2g}{confirmed}")
    gap_may_be_zero = found.low is None or found.high is None or found.low <= 0 <= found.high
    if found.sooner and gap_may_be_zero:
        lines.append("   The test shows which is sooner, but not yet by how much on average.")
    if not found.has_same_snapshots:
        lines.append("   Their snapshots are at different steps, which blunts the test.")
    return lines
