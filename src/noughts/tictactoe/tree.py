"""The game tree: every position that a game can reach, and where each move leads."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from noughts.tictactoe import rules
from noughts.tictactoe.rules import CELLS, EMPTY, Boards, Flags, Ints, O, X

NO_MOVE = -1


def loose_boards() -> Boards:
    """Boards with fair counts of marks on which at most one player has a line."""
    boards = rules.every_board()
    lead = (boards == X).sum(axis=1) - (boards == O).sum(axis=1)
    both_won = rules.has_line(boards, X) & rules.has_line(boards, O)
    return boards[np.isin(lead, (0, 1)) & ~both_won]


def reachable_boards() -> Boards:
    """Loose boards on which nobody moved after a win. Unfinished ones come first, by ply."""
    boards = loose_boards()
    boards = boards[~rules.has_line(boards, rules.mover(boards))]
    return boards[np.lexsort((rules.plies(boards), rules.is_finished(boards)))]


@dataclass(frozen=True)
class Tree:
    """Positions are numbered from the empty board, 0. Those with a move to make come first.

    So a table with a row for each of those "decisions" is indexed by position too.
    """

    boards: Boards
    """(positions, 9)"""
    children: Ints
    """(decisions, 9): the position after each move, or NO_MOVE."""
    result: Ints
    """(positions,): +1 where X has won, -1 where O has, else 0."""
    _position_of_code: Ints

    @classmethod
    def of(cls, boards: Boards) -> "Tree":
        """Links up boards that are in the order of `reachable_boards`."""
        position_of_code = np.full(3**CELLS, NO_MOVE)
        position_of_code[rules.encode(boards)] = np.arange(len(boards))
        unfinished = boards[~rules.is_finished(boards)]
        free = unfinished == EMPTY
        added = rules.mover(unfinished)[:, None] * rules.PLACE_VALUES * free
        children = position_of_code[rules.encode(unfinished)[:, None] + added]
        children[~free] = NO_MOVE
        return cls(boards, children, rules.result_for_x(boards), position_of_code)

    @property
    def decisions(self) -> int:
        return len(self.children)

    @functools.cached_property
    def open_boards(self) -> Boards:
        """(decisions, 9)"""
        return self.boards[: self.decisions]

    @functools.cached_property
    def legal(self) -> Flags:
        """(decisions, 9)"""
        return np.asarray(self.children != NO_MOVE)

    @functools.cached_property
    def ply(self) -> Ints:
        """(decisions,)"""
        return rules.plies(self.open_boards)

    @functools.cached_property
    def sign(self) -> Ints:
        """(decisions,): +1 where X is to move, -1 where O is."""
        return 1 - 2 * (self.ply % 2)

    def find(self, boards: Boards) -> Ints:
        """The position of each board, or NO_MOVE for a board that no game reaches."""
        return self._position_of_code[rules.encode(boards)]

    def sequences(self, position: int, length: int) -> int:
        """How many sequences of exactly that many moves start at a position."""
        counts = np.ones(len(self.boards), dtype=np.int64)
        for _ in range(length):
            counts[: self.decisions] = (counts[self.children] * self.legal).sum(axis=1)
            counts[self.decisions :] = 0
        return int(counts[position])

    def backwards(self) -> Iterator[tuple[int, slice]]:
        """Each ply and its rows, last ply first, so that children come before their parents."""
        starts = np.searchsorted(self.ply, np.arange(CELLS + 1))
        for ply in reversed(range(CELLS)):
            yield ply, slice(starts[ply], starts[ply + 1])


@functools.cache
def game_tree() -> Tree:
    return Tree.of(reachable_boards())
