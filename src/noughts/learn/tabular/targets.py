"""Monte Carlo control, SARSA, Expected SARSA and Q-learning.

They differ only in the target that Q moves towards:

    Monte Carlo      the discounted reward that the game really ended with
    SARSA            the discounted Q of the move played next
    Expected SARSA   the discounted mean Q of the next move, by the chance of playing each
    Q-learning       the discounted Q of the best move next

Source: Sutton and Barto, "Reinforcement Learning: An Introduction", chapters 5 and 6.
"""

from typing import NamedTuple

from noughts.games.bits import unsigned
from noughts.games.tictactoe.rules import CELLS
from noughts.kernels.compiling import inline
from noughts.learn.tabular.episodes import Episode, update
from noughts.learn.tabular.table import Table, best_q, q_of

MONTE_CARLO, SARSA, EXPECTED_SARSA, Q_LEARNING = range(4)


class Target(NamedTuple):
    """One of the four methods, each in its plain form."""

    kind: int
    max_over_all_cells: bool

    def learn_move(self, table: Table, episode: Episode, ply: int) -> None:
        target = episode.rewards[ply % 2]
        if self.kind == MONTE_CARLO:
            for _ in range(ply, episode.plies, 2):
                target *= episode.discount
        elif ply + 2 < episode.plies:
            target = episode.discount * value_at(self, table, episode, ply + 2)
        update(table, episode, ply, target)


@inline
def value_at(target: Target, table: Table, episode: Episode, ply: int) -> float:
    """Estimates what the position at that ply is worth, from the table."""
    position = episode.path[unsigned(ply)]
    if target.kind == SARSA:
        return q_of(table, position, episode.moves[unsigned(ply)])

    best = best_q(table, position)
    if target.kind == EXPECTED_SARSA:
        legal_moves = CELLS - ply
        total = 0.0
        for index in range(legal_moves):
            total += q_of(table, position, table.free_cells[position, index])
        return (1 - episode.epsilon) * best + episode.epsilon * total / legal_moves

    # An occupied cell is never played, so its Q stays 0, and hides every negative value.
    return max(best, 0.0) if target.max_over_all_cells else best
