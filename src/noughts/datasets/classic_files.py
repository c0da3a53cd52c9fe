"""Writers of the tic-tac-toe files that the classic recipes use.

A "loose" board has fair counts of marks, and a line for at most one player. The classic files list
all such boards, though no game reaches some of them.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from noughts.games.tictactoe import rules
from noughts.games.tictactoe.rules import O, X, loose_boards
from noughts.games.tree import NO_MOVE, Floats, Ints

NO_MOVE_IN_VALUES = -2
DRAW_IN_STATES = -1

# The column `12-1` says whether the cell in row 1 and column 2 holds the mark 1, which is X.
_CELL_COLUMNS = [
    f"{row}{column}-{mark}" for row in range(3) for column in range(3) for mark in (X, O)
]
_CELL_FLAGS = {".": "0,0", "x": "1,0", "o": "0,1"}
MOVES_HEADER = ",".join(["GameNr", "MoveNr", *_CELL_COLUMNS, "move_I", "move_J", "winner"]) + "\n"


def states() -> str:
    """List each loose board but the empty one, and its winner: -1 for a draw, 0 if unfinished."""
    boards = loose_boards()[1:]
    result = rules.result_for_x(boards)
    winner = np.select(
        [result > 0, result < 0, rules.is_finished(boards)], [X, O, DRAW_IN_STATES], default=0
    )
    return _spaced(np.column_stack([boards, winner]))


def values(moves: Floats, value_for_mover: Floats) -> str:
    """List each loose board, the move chosen there, and its value for X."""
    tree = rules.game_tree()
    boards = loose_boards()
    position = rules.find(boards)
    is_open = (position != NO_MOVE) & (position < tree.decisions)

    chosen = np.full(len(boards), NO_MOVE_IN_VALUES)
    chosen[is_open] = moves.argmax(axis=1)[position[is_open]]
    value_for_x = rules.result_for_x(boards).astype(np.float64)
    # Adding 0.0 turns -0.0 into 0.0, which prints without a sign.
    value_for_x[is_open] = (value_for_mover * tree.sign)[position[is_open]] + 0.0

    rows = zip(rules.to_text(boards, "012"), chosen.tolist(), value_for_x.tolist(), strict=True)
    lines = [f"{board},{move},{value:.12g}\n" for board, move, value in rows]
    return "state, P, V\n" + "".join(lines)


def moves(games: pd.DataFrame, winner: int) -> str:
    """List both sides' moves, except the first, from the games that one player won."""
    return MOVES_HEADER + "".join(move_lines(games, winner))


def move_lines(games: pd.DataFrame, winner: int) -> Iterator[str]:
    """Yield the lines of `moves` without the header, for a file that is written in batches."""
    rows = games[(games["winner"] == winner) & (games["ply"] > 0)]
    flags = {
        board: ",".join(_CELL_FLAGS[cell] for cell in board) for board in rows["board"].unique()
    }
    columns = [rows[name].tolist() for name in ("game", "ply", "board", "move")]
    for game, ply, board, move in zip(*columns, strict=True):
        row, column = divmod(move, 3)
        yield f"{game},{ply},{flags[board]},{row},{column},{winner}\n"


def labelled(rows: pd.DataFrame) -> str:
    """List each board, with the mover's marks as 1 and the opponent's as -1, and then the move."""
    view = rules.movers_view(rules.from_text(rows["board"]), rows["mover"].to_numpy())
    return _spaced(np.column_stack([view, rows["move"]]))


def _spaced(table: Ints) -> str:
    return "".join(" ".join(map(str, row)) + "\n" for row in table.tolist())
