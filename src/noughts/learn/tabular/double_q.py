"""Double Q-learning: one table picks the best next move, and the other says what it is worth.

The greatest of several noisy estimates is too high on average, so Q-learning overrates positions.
Two tables that learn from different moves have independent noise, which removes that bias.

Sources: van Hasselt, "Double Q-learning" (2010), and Sutton and Barto, "Reinforcement Learning: An
Introduction", section 6.7.
"""

from typing import NamedTuple

import numpy as np

from noughts.games.tictactoe.rules import CELLS
from noughts.games.tree import Floats
from noughts.kernels.compiling import inline
from noughts.kernels.rng import Rng, below, new_rng
from noughts.learn.tabular.episodes import Episode
from noughts.learn.tabular.table import Table, moved_towards, set_q


class DoubleQ(NamedTuple):
    """The two tables. The agent plays by their mean, which is kept in the usual one."""

    q: Floats
    """(2, slots)"""
    visits: Floats
    coin: Rng

    def learn_move(self, table: Table, episode: Episode, ply: int) -> None:
        side = below(self.coin, 2)
        learning = self.q[side]
        other = self.q[1 - side]

        target = episode.rewards[ply % 2]
        if ply + 2 < episode.plies:
            best = _best_slot(table, learning, episode.path[ply + 2])
            target = episode.discount * other[best]

        position = episode.path[ply]
        move = episode.moves[ply]
        slot = table.slot[position, move]
        visits = self.visits[side]
        learning[slot] = moved_towards(
            target, learning, visits, slot, episode.alpha, episode.average
        )
        set_q(table, position, move, (learning[slot] + other[slot]) / 2)


@inline
def _best_slot(table: Table, q: Floats, position: int) -> int:
    """Finds the slot of the legal move that `q` rates highest. A tie goes to the lowest cell."""
    best = table.slot[position, table.free_cells[position, 0]]
    for index in range(1, CELLS):
        slot = table.slot[position, table.free_cells[position, index]]
        if q[slot] > q[best]:
            best = slot
    return int(best)


def double_q(table: Table, seed: int) -> DoubleQ:
    """Starts both tables as copies of the usual one."""
    q = np.stack([table.q, table.q])
    return DoubleQ(q, np.zeros_like(q), new_rng(seed))
