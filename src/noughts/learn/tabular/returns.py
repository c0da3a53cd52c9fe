"""n-step returns and lambda-returns, which lie between one-step TD and Monte Carlo.

The n-step return follows the game for n turns, and takes the table's word from there. The
lambda-return is the mean of all the n-step returns, each weighing lambda times the one before. One
recursion gives both, from the last turn that it looks at back to the first:

    G(t) = discount * ((1 - lambda) * value(t + 1) + lambda * G(t + 1))

With lambda = 1 it is the n-step return. No position comes twice in a game, so learning from
lambda-returns gives exactly the table that eligibility traces do, as in SARSA(lambda).

Source: Sutton and Barto, "Reinforcement Learning: An Introduction", chapters 7 and 12.
"""

from typing import NamedTuple

from noughts.kernels.compiling import inline
from noughts.learn.tabular.episodes import Episode, update
from noughts.learn.tabular.table import Table, best_q, q_of
from noughts.learn.tabular.targets import Q_LEARNING, Target, value_at


class Returns(NamedTuple):
    """Learns from the lambda-return, cut off after `n_steps` turns."""

    target: Target
    """The one-step method that gives a position's value."""
    n_steps: int
    trace: float

    def learn_move(self, table: Table, episode: Episode, ply: int) -> None:
        turns_left = (episode.plies - ply + 1) // 2
        last = ply + 2 * (min(self.n_steps, turns_left) - 1)
        if self.n_steps < turns_left:
            returned = episode.discount * value_at(self.target, table, episode, last + 2)
        else:
            returned = episode.rewards[ply % 2]

        for later in range(last, ply, -2):
            trace = self.trace
            # Q-learning values greedy play, and what follows an exploring move says nothing of
            # that. So it looks no further, as in Watkins's Q(lambda).
            if self.target.kind == Q_LEARNING and not _was_greedy(table, episode, later):
                trace = 0.0
            estimate = value_at(self.target, table, episode, later)
            returned = episode.discount * ((1 - trace) * estimate + trace * returned)
        update(table, episode, ply, returned)


@inline
def _was_greedy(table: Table, episode: Episode, ply: int) -> bool:
    position = episode.path[ply]
    return q_of(table, position, episode.moves[ply]) == best_q(table, position)
