"""The rules, for many boards at once.

A board is nine cells, row by row, and `Boards` is an array of shape (boards, 9).
"""

import functools
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from noughts.games.catalog import get_game
from noughts.games.game import symmetries
from noughts.games.tictactoe import position
from noughts.games.tree import NO_MOVE, Flags, Ints, Tree

Boards = NDArray[np.int8]

EMPTY, X, O = 0, 1, 2  # noqa: E741
SYMBOLS = ".xo"
CELLS = 9
LINES = np.array(position.LINES)
PLACE_VALUES = 3 ** np.arange(CELLS - 1, -1, -1)

# `board[SYMMETRIES[s]]` is the board turned or mirrored. The first leaves it as it is.
SYMMETRIES = symmetries(3)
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


def loose_boards() -> Boards:
    """Boards with fair counts of marks on which at most one player has a line."""
    boards = every_board()
    lead = (boards == X).sum(axis=1) - (boards == O).sum(axis=1)
    return boards[np.isin(lead, (0, 1)) & ~(has_line(boards, X) & has_line(boards, O))]


def game_tree() -> Tree:
    return get_game("tictactoe").tree


@functools.cache
def reachable_boards() -> Boards:
    """Returns every board that play can reach, in the order of the tree's positions."""
    return from_text(game_tree().rows)


def open_boards() -> Boards:
    """(decisions, 9): the boards on which there is a move to make."""
    return reachable_boards()[: game_tree().decisions]


def find(boards: Boards) -> Ints:
    """The position of each board in the tree, or NO_MOVE for a board that no game reaches."""
    position_of_code = np.full(3**CELLS, NO_MOVE)
    position_of_code[encode(reachable_boards())] = np.arange(len(reachable_boards()))
    return position_of_code[encode(boards)]
