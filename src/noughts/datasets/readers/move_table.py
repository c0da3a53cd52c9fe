"""Checks the `moves` format: tic-tac-toe games, with a row for each move."""

from dataclasses import replace

import numpy as np
import pandas as pd

from noughts.datasets.readers import cells
from noughts.datasets.readers.contents import Contents, of_boards
from noughts.datasets.readers.facts import OCCUPIED, UNFINISHED, UNREACHABLE, board_facts
from noughts.datasets.readers.findings import Findings
from noughts.datasets.readers.layout import Layout
from noughts.datasets.readers.table import Field, Table
from noughts.games.tictactoe.rules import PLACE_VALUES, O, X
from noughts.games.tree import Floats, Ints


def moves(table: Table, layout: Layout, findings: Findings) -> Contents:
    known = board_facts()
    lines, values = _in_order_of_play(*table.read(_fields(layout), findings))
    number, ply, held_by_x, held_by_o, row, column, winner = values.astype(np.int64).T
    both = (known.cells[held_by_x] & known.cells[held_by_o]).any(axis=1)
    codes = np.where(both, 0, held_by_x * X + held_by_o * O)
    move = np.where((row < 0) | (column < 0), -1, 3 * row + column)
    taken = known.taken(codes, move)
    after = codes + np.where((move < 0) | taken, 0, known.mover[codes] * PLACE_VALUES[move])
    ended = known.winner[after]
    sound = findings.sift(
        lines,
        {
            "both players hold the same cell": both,
            UNREACHABLE: ~known.reachable[codes],
            "MoveNr is not the number of marks": ply != known.ply[codes],
            "only one of move_I and move_J is -1": (row < 0) != (column < 0),
            "the move comes after the end of the game": known.finished[codes] & (move >= 0),
            OCCUPIED: taken,
            "the winner is not the board's": (ended != UNFINISHED) & (ended != winner),
        },
    )
    lines, number, ply, codes, move, after, winner = (
        part[sound] for part in (lines, number, ply, codes, move, after, winner)
    )

    # Files that were joined use a number twice, so a game is a run of rows.
    goes_on = np.zeros(len(lines), dtype=np.bool_)
    goes_on[1:] = number[1:] == number[:-1]
    before = np.roll(after, 1)
    kept_marks = (known.cells[before] == known.cells[codes]) | (known.cells[before] == 0)
    sound = findings.sift(
        lines,
        {
            "this board does not follow from the row before": goes_on & ~kept_marks.all(axis=1),
            "the winner differs from the row before": goes_on & (winner != np.roll(winner, 1)),
        },
    )
    game = np.cumsum(~goes_on) - 1
    last = ~np.roll(goes_on, -1)
    findings.note(lines[sound & (move < 0)], "has no move, so there is nothing to learn from it")
    findings.note(lines[last & ~known.finished[after]], "the game is cut short here, and is kept")

    def dataset() -> pd.DataFrame:
        columns = {
            "game": game,
            "ply": ply,
            "board": known.text[codes],
            "mover": known.mover[codes],
            "move": move,
            "winner": winner,
        }
        return pd.DataFrame(columns)[sound & (move >= 0)].reset_index(drop=True)

    return replace(
        of_boards("moves", lines[sound], codes[sound], move[sound]),
        x_wins=int((winner[~goes_on] == X).sum()),
        games=int((~goes_on).sum()),
        dataset=dataset,
    )


def _fields(layout: Layout) -> list[Field]:
    game, ply, *flags, row, column, winner = layout.columns
    return [
        ((game,), cells.whole(0, 10**9)),
        ((ply,), cells.whole(0, 9)),
        (tuple(flags[0::2]), cells.flags),
        (tuple(flags[1::2]), cells.flags),
        ((row,), cells.whole(-1, 2)),
        ((column,), cells.whole(-1, 2)),
        ((winner,), cells.whole(0, 2)),
    ]


def _in_order_of_play(lines: Ints, values: Floats) -> tuple[Ints, Floats]:
    """Undoes any sorting or shuffling, unless a game's number is used twice."""
    places, order = np.unique(values[:, 0] * 10 + values[:, 1], return_index=True)
    return (lines[order], values[order]) if len(places) == len(lines) else (lines, values)
