"""Synchronous value iteration: planning against an opponent whose habits are known.

V is from the side of the player to move. A step is a move of ours and the opponent's reply.
"""

from collections.abc import Iterator

import numpy as np

from noughts.tictactoe.learners.training import Snapshot
from noughts.tictactoe.policy import TOLERANCE, Policy, best_moves, lowest
from noughts.tictactoe.rules import Floats
from noughts.tictactoe.settings import ValueIteration
from noughts.tictactoe.solver import Solution
from noughts.tictactoe.tree import Tree


def iterate(
    solution: Solution, opponent: Floats | None, settings: ValueIteration
) -> Iterator[tuple[Snapshot, Floats]]:
    """Yields the agent and V after each sweep. With no opponent, replies are the worst for us."""
    tree = solution.tree
    allowed = solution.optimal if settings.safe else tree.legal
    decisions = np.arange(tree.decisions)
    seat = tree.ply % 2
    # Row 0 is what each position is worth to X, and row 1 what it is worth to O.
    reward = np.where(tree.result == 0, settings.draw_reward, np.stack([tree.result, -tree.result]))
    values = np.zeros_like(reward)

    for sweep in range(1, settings.sweeps + 1):
        # What a move is worth: the result if it ends the game, else the old V after the reply.
        after_move = reward.copy()
        after_reply = values[1 - seat[:, None], tree.children]
        after_move[1 - seat, decisions] = _over_replies(tree, after_reply, opponent)
        q = settings.discount * after_move[seat[:, None], tree.children]
        v = np.where(allowed, q, -np.inf).max(axis=1)

        updated = reward.copy()
        updated[:, : tree.decisions] = 0
        updated[seat, decisions] = v
        change = float(np.abs(updated - values).max())
        values = updated

        harm = -values[1 - seat[:, None], tree.children]
        moves = lowest(best_moves(harm if settings.choose == "most_harm" else q, allowed))
        yield Snapshot(sweep, Policy(moves, q), {"train/largest_change": change}), v
        if change < TOLERANCE:
            return


def _over_replies(tree: Tree, after_reply: Floats, opponent: Floats | None) -> Floats:
    if opponent is None:
        return np.asarray(np.where(tree.legal, after_reply, np.inf).min(axis=1))
    return np.asarray((opponent * after_reply).sum(axis=1))
