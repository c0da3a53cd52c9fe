"""The tree of a solved game: every position that play can reach, and where each move leads."""

import functools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from noughts.games.game import Position

Flags = NDArray[np.bool_]
Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

NO_MOVE = -1


@dataclass(frozen=True, eq=False)
class Tree:
    """Positions are numbered from the empty board, 0. Those with a move to make come first, by ply.

    So a table with a row for each of those "decisions" is indexed by position too.
    """

    positions: list["Position"]
    rows: dict[str, int]
    """The number of each board."""
    children: Ints
    """(decisions, actions): the position after each move, or NO_MOVE."""
    result: Ints
    """(positions,): +1 where X has won, -1 where O has, else 0."""
    ply: Ints
    """(decisions,): how many moves have been played."""

    @classmethod
    def grown_from(cls, start: "Position", actions: Mapping[str, int]) -> "Tree":
        """Builds the tree by playing every legal move, one ply at a time."""
        # Each level has the positions of one ply, by their boards.
        levels = [{start.board: start}]
        # Each link is a board, an action, and the board that it leads to.
        links: list[tuple[str, int, str]] = []
        while levels[-1]:
            next_level: dict[str, Position] = {}
            for board, position in levels[-1].items():
                for move in position.legal:
                    after = position.play(move)
                    next_level[after.board] = after
                    links.append((board, actions[move], after.board))
            levels.append(next_level)

        # Unfinished positions come first. Writing "o" as "y" sorts X's marks before O's.
        ranked = sorted(
            (position.result is not None, ply, board.replace("o", "y"), position)
            for ply, level in enumerate(levels)
            for board, position in level.items()
        )
        positions = [position for *_, position in ranked]
        rows = {position.board: row for row, position in enumerate(positions)}
        ply = np.array([ply for finished, ply, *_ in ranked if not finished])
        children = np.full((len(ply), len(actions)), NO_MOVE)
        for before, action, board in links:
            children[rows[before], action] = rows[board]
        result = np.array([(p.result == "x") - (p.result == "o") for p in positions])
        return cls(positions, rows, children, result, ply)

    @property
    def decisions(self) -> int:
        return len(self.children)

    @property
    def open_positions(self) -> list["Position"]:
        return self.positions[: self.decisions]

    @property
    def longest_game(self) -> int:
        return int(self.ply[-1]) + 1

    @functools.cached_property
    def legal(self) -> Flags:
        """(decisions, actions): whether each move is legal."""
        return np.asarray(self.children != NO_MOVE)

    @functools.cached_property
    def sign(self) -> Ints:
        """(decisions,): +1 where X is to move, -1 where O is."""
        return 1 - 2 * (self.ply % 2)

    def backwards(self) -> Iterator[tuple[int, slice]]:
        """Each ply and its rows, last ply first, so that children come before their parents."""
        starts = np.searchsorted(self.ply, np.arange(self.longest_game + 1))
        for ply in reversed(range(self.longest_game)):
            yield ply, slice(starts[ply], starts[ply + 1])

    def outcome_chances(self, x: Floats, o: Floats) -> Floats:
        """Returns the chances of X's win, a draw and O's win, from each side's probabilities.

        A side that has no move in some position forfeits there.
        """
        return np.asarray(self.outcome_chances_everywhere(x, o)[0])

    def outcome_chances_everywhere(self, x: Floats, o: Floats) -> Floats:
        """(positions, 3): the chances of each outcome, for play that starts in each position."""
        chances = (self.result[:, None] == (1, 0, -1)).astype(np.float64)
        for ply, rows in self.backwards():
            is_xs_turn = ply % 2 == 0
            moves = x[rows] if is_xs_turn else o[rows]
            chances[rows] = (moves[:, :, None] * chances[self.children[rows]]).sum(axis=1)
            forfeits = ~moves.any(axis=1)
            opponent_wins = 2 if is_xs_turn else 0
            chances[rows, opponent_wins] += forfeits
        return np.asarray(chances)
