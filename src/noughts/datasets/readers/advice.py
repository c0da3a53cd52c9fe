"""Finds the option that would settle a refusal. It only suggests: the user decides."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import permutations, product
from typing import Any, get_args

from noughts.datasets.readers.checks import check_table
from noughts.datasets.readers.contents import Contents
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
    """Tries other options on the first rows, and names the best if it mends nearly all."""
    head, suggestions = table.head(), {}
    bad_share = _try(head, options)[0]
    for change in _changes(head, options):
        overrules_the_user = any(getattr(options, setting) for setting in change)
        if overrules_the_user and bad_share <= 0.5:
            continue
        still_bad, notes, contents = _try(head, options.model_copy(update=change))
        if contents is None or still_bad >= min(bad_share / 10, 0.05):
            continue
        rate = contents.optimal_label_rate or 0
        # Any board passes if one mark is always to move, so only good moves speak for that.
        if "mover" not in change or rate > 0.95:
            added = " ".join(spelled(setting, value) for setting, value in change.items())
            text = f"With {added}, {share(1 - still_bad)} of the first rows are sound"
            text += f", and {share(rate)} of their moves are optimal" if rate else ""
            rank = (still_bad, notes, len(change), -rate)
            suggestions[f"{text}. Add that if it describes the file."] = rank
    return min(suggestions, key=suggestions.__getitem__, default=None)


def _try(head: Table, options: ReadOptions) -> tuple[float, int, Contents | None]:
    """Gives the share of the first rows that are bad, the number of notes, and the contents."""
    found = Findings("")
    try:
        contents = check_table(head, options, found)
    except NoughtsError:
        return 1, 0, None
    bad_share = 1 - contents.rows / max(contents.rows + found.problem_count, 1)
    return bad_share, sum(map(len, found.notes.values())), contents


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
        others = [at for at in range(len(table.names)) if at not in board]
        # The move, or its nine flags, may stand before the board.
        if len(board) == 9 and len(others) in (1, 9):
            yield {"board_column": f"{len(others) + 1}..{len(others) + 9}"}
        for at in others[:MAX_COLUMNS_TRIED]:
            name = table.names[at] and table.header[at]
            yield {"mover_column": name or at + 1}
            yield {"move_column": name or at + 1}
            yield {"move_column": f"{at + 1},{at + 2}"}
    yield from ({"mover": mover} for mover in (1, -1))
