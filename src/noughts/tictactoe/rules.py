"""The rules, for many boards at once.

A board is nine cells, row by row, and `Boards` is an array of shape (boards, 9).
"""

import functools
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from noughts.core.errors import NoughtsError
from noughts.core.games import SEATS, Game, Outcome, Seat, read_marks, refuse

Boards = NDArray[np.int8]
Flags = NDArray[np.bool_]
Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

EMPTY, X, O = 0, 1, 2  # noqa: E741
SYMBOLS = ".xo"
CELLS = 9
LINES = np.array(
    [[0, 1, 2], [3, 4, 5], [6, 7, 8], [0, 3, 6], [1, 4, 7], [2, 5, 8], [0, 4, 8], [2, 4, 6]]
)
PLACE_VALUES = 3 ** np.arange(CELLS - 1, -1, -1)

_GRID = np.arange(CELLS).reshape(3, 3)
# `board[SYMMETRIES[s]]` is the board turned or mirrored. The first leaves it as it is.
SYMMETRIES = np.array([np.rot90(grid, k).ravel() for grid in (_GRID, _GRID.T) for k in range(4)])
# Where each cell ends up under each symmetry.
MOVED_TO = np.argsort(SYMMETRIES, axis=1)


def every_board() -> Boards:
    """All 3^9 ways to fill the grid, legal or not, in the order of their codes."""
    return (np.arange(3**CELLS)[:, None] // PLACE_VALUES % 3).astype(np.int8)


def encode(boards: Boards) -> Ints:
    """Each board as one number: its cells read as digits in base 3."""
    return np.asarray(boards @ PLACE_VALUES)


def canonical_code(boards: Boards) -> Ints:
    """One number shared by a board and all its rotations and reflections."""
    return np.asarray(encode(boards[:, SYMMETRIES]).min(axis=1))


def has_line(boards: Boards, mark: int | Ints) -> Flags:
    return np.asarray((boards == np.reshape(mark, (-1, 1)))[:, LINES].all(axis=2).any(axis=1))


def completes_line(boards: Boards, mark: int | Ints) -> Flags:
    """(boards, 9): the empty cells after whose marking that player has a line."""
    marks = np.reshape(mark, (-1, 1))
    after = [np.where(np.arange(CELLS) == cell, marks, boards) for cell in range(CELLS)]
    return np.asarray(np.stack([has_line(b, mark) for b in after], axis=1) & (boards == EMPTY))


def plies(boards: Boards) -> Ints:
    return np.asarray((boards != EMPTY).sum(axis=1))


def mover(boards: Boards) -> Ints:
    return X + plies(boards) % 2


def other(mark: Ints) -> Ints:
    return X + O - mark


def movers_view(boards: Boards, mark: Ints) -> Ints:
    """1 for that player's marks, -1 for the opponent's and 0 for empty cells."""
    return np.where(boards == EMPTY, 0, np.where(boards == mark[:, None], 1, -1))


def swap_marks(boards: Boards) -> Boards:
    return np.array([EMPTY, O, X], dtype=np.int8)[boards]


def is_finished(boards: Boards) -> Flags:
    return np.asarray(has_line(boards, X) | has_line(boards, O) | (plies(boards) == CELLS))


def result_for_x(boards: Boards) -> Ints:
    """+1 where X has a line, -1 where O has, else 0."""
    return has_line(boards, X).astype(np.int64) - has_line(boards, O)


def to_text(boards: Boards, symbols: str = SYMBOLS) -> list[str]:
    return ["".join(symbols[mark] for mark in board) for board in boards.tolist()]


def from_text(texts: Iterable[str]) -> Boards:
    marks = [SYMBOLS.index(symbol) for text in texts for symbol in text]
    return np.array(marks, dtype=np.int8).reshape(-1, CELLS)


@dataclass(frozen=True)
class TicTacToe:
    """One position, for playing a game move by move."""

    board: str = "." * CELLS

    @classmethod
    def from_board(cls, text: str) -> "TicTacToe":
        position = cls("".join(SYMBOLS[mark] for mark in read_marks(text, CELLS)))
        if _holds_line(position.board, position.mover):
            raise NoughtsError(
                f"No game reaches {position.board}: play went on after "
                f"{position.mover.upper()} had three in a row."
            )
        return position

    @property
    def game(self) -> Game:
        return "tictactoe"

    @property
    def mover(self) -> Seat:
        return "x" if self.board.count(".") % 2 else "o"

    @property
    def result(self) -> Outcome | None:
        return _result_and_moves(self.board)[0]

    @property
    def legal(self) -> list[str]:
        return list(_result_and_moves(self.board)[1])

    def play(self, move: str) -> "TicTacToe":
        if move not in _result_and_moves(self.board)[1]:
            raise refuse(self, move)
        cell = int(move)
        return TicTacToe(self.board[:cell] + self.mover + self.board[cell + 1 :])

    def diagram(self) -> str:
        return "\n".join(" ".join(self.board[start : start + 3]) for start in (0, 3, 6))


def _holds_line(board: str, seat: Seat) -> bool:
    return any(board[a] == board[b] == board[c] == seat for a, b, c in LINES.tolist())


@functools.cache
def _result_and_moves(board: str) -> tuple[Outcome | None, tuple[str, ...]]:
    """Remembered, since a learner in plain Python meets the same few thousand boards again."""
    for seat in SEATS:
        if _holds_line(board, seat):
            return seat, ()
    free = tuple(str(cell) for cell, symbol in enumerate(board) if symbol == ".")
    return None if free else "draw", free
