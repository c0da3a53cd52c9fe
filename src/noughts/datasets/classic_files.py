"""Writers of the tic-tac-toe files that the classic recipes use."""

import numpy as np
import pandas as pd

from noughts.games.tictactoe import rules
from noughts.games.tictactoe.rules import CELLS, O, X, loose_boards
from noughts.games.tree import NO_MOVE, Floats, Ints

NO_MOVE_IN_VALUES = -2


def states() -> str:
    """Each loose board but the empty one, and its result: 1, 2, -1 for a draw, 0 if unfinished."""
    boards = loose_boards()[1:]
    result = np.array([O, -1, X])[rules.result_for_x(boards) + 1] * rules.is_finished(boards)
    return _spaced(np.column_stack([boards, result]))


def values(moves: Floats, value_for_mover: Floats) -> str:
    """Each loose board, the move chosen there, and its value for X."""
    boards, tree = loose_boards(), rules.game_tree()
    position = rules.find(boards)
    playing = (position != NO_MOVE) & (position < tree.decisions)
    move = np.full(len(boards), NO_MOVE_IN_VALUES)
    move[playing] = moves.argmax(axis=1)[position[playing]]
    value = rules.result_for_x(boards).astype(np.float64)
    value[playing] = (value_for_mover * tree.sign)[position[playing]] + 0.0  # never "-0.0"
    rows = zip(rules.to_text(boards, "012"), move.tolist(), value.tolist(), strict=True)
    return "state, P, V\n" + "".join(f"{board},{cell},{v:.12g}\n" for board, cell, v in rows)


def moves(games: pd.DataFrame, winner: int) -> str:
    """Both sides' moves, bar the first, from the games that one player won."""
    rows = games[(games["winner"] == winner) & (games["ply"] > 0)]
    boards = rules.from_text(rows["board"])
    cells = {
        f"{cell // 3}{cell % 3}-{mark}": (boards[:, cell] == mark).astype(int)
        for cell in range(CELLS)
        for mark in (X, O)
    }
    move = {"move_I": rows["move"] // 3, "move_J": rows["move"] % 3}
    columns = {"GameNr": rows["game"], "MoveNr": rows["ply"], **cells, **move, "winner": winner}
    return pd.DataFrame(columns).to_csv(index=False, lineterminator="\n")


def labelled(rows: pd.DataFrame) -> str:
    """Each board with the mover's marks as 1 and the opponent's as -1, then the move."""
    view = rules.movers_view(rules.from_text(rows["board"]), rows["mover"].to_numpy())
    return _spaced(np.column_stack([view, rows["move"]]))


def _spaced(table: Ints) -> str:
    return "".join(" ".join(map(str, row)) + "\n" for row in table.tolist())
