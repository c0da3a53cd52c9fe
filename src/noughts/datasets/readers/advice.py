"""Finds the option that would settle a refusal. It only suggests: the user decides."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import permutations, product
from typing import Any, get_args

from noughts.datasets.readers.checks import check_table
from noughts.datasets.readers.findings import Findings
from noughts.datasets.readers.formats import Notation
from noughts.datasets.readers.game_list import is_a_list_of_games
from noughts.datasets.readers.layout import board_columns, spellings
from noughts.datasets.readers.options import ReadOptions, spelled
from noughts.datasets.readers.table import Table
from noughts.support.errors import NoughtsError
from noughts.support.text import share

MAX_COLUMNS_TRIED = 5


def better_reading(table: Table, options: ReadOptions) -> str | None:
    """Tries other options on the first rows, and names the best if nearly all rows then pass."""
    head = table.only_head()
    sentences: dict[tuple[float, ...], str] = {}
    for change in [{}, *_changes(head, options)]:
        findings = Findings("")
        try:
            contents = check_table(head, options.model_copy(update=change), findings)
        except NoughtsError:
            continue
        total = contents.rows + findings.problem_count
        if not total or findings.problem_count > total / 20:
            continue
        if not change:
            # The options as they stand read the first rows, so the fault lies further down.
            return None
        rate = contents.optimal_label_rate
        # Any board passes if one mark is always to move, so only good moves speak for that.
        if "mover" in change and (options.mover or (rate or 0) < 0.9):
            continue
        optimal = "" if rate is None else f", and {share(rate)} of their moves are optimal"
        added = " ".join(spelled(setting, value) for setting, value in change.items())
        notes = sum(map(len, findings.notes.values()))
        sentences.setdefault(
            (findings.problem_count, notes, len(change), -(rate or 0)),
            f"With {added}, {contents.rows:,} of the first {total:,} rows are sound{optimal}. "
            "Add that if it describes the file.",
        )
    return sentences[min(sentences)] if sentences else None


def _changes(table: Table, options: ReadOptions) -> Iterator[dict[str, Any]]:
    if options.format == "games" or (not options.format and is_a_list_of_games(table, options)):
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
        for at in [at for at in range(table.width) if at not in board][:MAX_COLUMNS_TRIED]:
            name = table.names[at] and table.header[at]
            yield {"mover_column": name or at + 1}
            yield {"move_column": name or at + 1}
    yield from ({"mover": mover} for mover in (1, -1))
