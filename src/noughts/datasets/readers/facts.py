"""Facts about all 19,683 tic-tac-toe boards, so that a million rows cost a look-up each.

A board is known here by its code: its cells, read as digits in base 3.
"""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from noughts.games.tictactoe import rules
from noughts.games.tictactoe.rules import CELLS, EMPTY, PLACE_VALUES, O, X
from noughts.games.tree import NO_MOVE, Flags, Ints

UNFINISHED = -1
UNREACHABLE = "no game reaches this board"
OCCUPIED = "the move is on a cell that is taken"


class BoardFacts:
    def __init__(self) -> None:
        boards = rules.every_board()
        self.cells = boards
        self.text = np.array(rules.to_text(boards), dtype=object)
        self.position = rules.find(boards)
        self.reachable = self.position != NO_MOVE
        self.loose = np.isin(np.arange(len(boards)), rules.encode(rules.loose_boards()))
        self.ply = rules.plies(boards)
        # The lead is how many more marks X has than O.
        self.lead = (boards == X).sum(axis=1) - (boards == O).sum(axis=1)
        self.mover = rules.mover(boards)
        self.finished = rules.is_finished(boards)
        self.swapped = rules.encode(rules.swap_marks(boards))
        ended = np.array([O, 0, X])[rules.result_for_x(boards) + 1]
        self.winner = np.where(self.finished, ended, UNFINISHED)
        self._optimal_for_x = self._solve_with_x_to_move()

    def taken(self, codes: Ints, moves: NDArray[Any]) -> Flags:
        return np.asarray((moves >= 0) & (self.cells[codes, moves] != EMPTY))

    def as_x(self, codes: Ints, movers: Ints) -> Ints:
        """Swaps the marks of the boards on which O is to move."""
        return np.where(movers == X, codes, self.swapped[codes])

    def is_optimal(self, codes: Ints, movers: Ints, moves: NDArray[Any]) -> Flags:
        return np.asarray(self._optimal_for_x[self.as_x(codes, movers), moves])

    def _solve_with_x_to_move(self) -> Flags:
        """Runs minimax on every board, since files also label boards that no game reaches."""
        value = rules.result_for_x(self.cells)
        optimal = np.zeros(self.cells.shape, dtype=np.bool_)
        for ply in reversed(range(CELLS)):
            codes = np.flatnonzero((self.ply == ply) & ~self.finished)
            free = self.cells[codes] == EMPTY
            after = codes[:, None] + X * PLACE_VALUES * free
            # The opponent moves next, and is X on the board with its marks swapped.
            move_values = np.where(free, -value[self.swapped[after]], -2)
            value[codes] = move_values.max(axis=1)
            optimal[codes] = move_values == value[codes, None]
        return optimal


board_facts = functools.cache(BoardFacts)
