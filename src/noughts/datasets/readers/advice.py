"""Finds the option that would settle a refusal. It only suggests: the user decides."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import permutations, product
from typing import Any, NamedTuple, get_args

from noughts.datasets.readers.checks import check_table
from noughts.datasets.readers.findings import Findings
from noughts.datasets.readers.formats import Notation
from noughts.datasets.readers.game_list import is_a_list_of_games
from noughts.datasets.readers.layout import board_columns, spellings
from noughts.datasets.readers.options import ReadOptions, spelled
from noughts.datasets.readers.table import Table
from noughts.support.errors import NoughtsError
from noughts.support.text import share

MAX_COLUMNS_TRIED = 6


class _Trial(NamedTuple):
    """What the first rows give under some options."""

    sound: int
    bad: int
    notes: int
    optimal_rate: float | None


def better_reading(table: Table, options: ReadOptions) -> str | None:
    """Tries other options on the first rows, and names the best if nearly all rows then pass."""
    head = table.head()
    now = _try(head, options)
    is_mostly_bad = now is None or now.bad > now.sound
    candidates = []
    for change in _changes(head, options):
        overrules_the_user = any(getattr(options, setting) for setting in change)
        if overrules_the_user and not is_mostly_bad:
            continue
        trial = _try(head, options.model_copy(update=change))
        if trial is None or trial.bad >= trial.sound / 20 or (now and trial.bad >= now.bad / 10):
            continue
        # Any board passes if one mark is always to move, so only good moves speak for that.
        if "mover" not in change or (trial.optimal_rate or 0) > 0.95:
            rank = (trial.bad, trial.notes, len(change), -(trial.optimal_rate or 0))
            candidates.append((rank, change, trial))
    if not candidates:
        return None

    _, change, best = min(candidates, key=lambda candidate: candidate[0])
    added = " ".join(spelled(setting, value) for setting, value in change.items())
    outcome = f"{best.sound:,} of the first {best.sound + best.bad:,} rows are sound"
    if best.optimal_rate is not None:
        outcome += f", and {share(best.optimal_rate)} of their moves are optimal"
    return f"With {added}, {outcome}. Add that if it describes the file."


def _try(head: Table, options: ReadOptions) -> _Trial | None:
    findings = Findings("")
    try:
        contents = check_table(head, options, findings)
    except NoughtsError:
        return None
    notes = sum(map(len, findings.notes.values()))
    return _Trial(contents.rows, findings.problem_count, notes, contents.optimal_label_rate)


def _changes(table: Table, options: ReadOptions) -> Iterator[dict[str, Any]]:
    if is_a_list_of_games(table, options):
        games = [None] if options.game else [None, "tictactoe"]
        for game, notation, first in product(games, [None, *get_args(Notation)], [None, 1]):
            change = {"game": game, "notation": notation, "first_cell": first}
            if any(change.values()):
                yield {setting: value for setting, value in change.items() if value}
        return

    yield {"after_move": True}
    yield from ({"notation": notation} for notation in ("column-row", "keypad"))
    with suppress(NoughtsError):
        board = board_columns(table, options)
        commonest = [mark for mark, _ in spellings(table, board).most_common(3)]
        for marks in permutations(commonest, 3):
            yield {"marks": ",".join(marks)}
            yield {"marks": ",".join(marks), "after_move": True}
        # The first of nine squares may be the move, with the board after it.
        others = [at for at in range(len(table.names)) if at not in (board[1:] or board)]
        for at in others[:MAX_COLUMNS_TRIED]:
            name = table.names[at] and table.header[at]
            yield {"mover_column": name or at + 1}
            yield {"move_column": name or at + 1}
            yield {"move_column": f"{at + 1},{at + 2}"}
    yield from ({"mover": mover} for mover in (1, -1))
