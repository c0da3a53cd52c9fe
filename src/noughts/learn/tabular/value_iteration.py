"""Synchronous value iteration: planning against an opponent whose habits are known.

V is from the side of the player to move. A step is a move of ours and the opponent's reply.

Source: Bellman, "Dynamic Programming" (1957), as applied in "Synchronous Value Iteration is a
success for Tic-Tac-Toe".
"""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from pydantic import Field

from noughts.agents.table import TOLERANCE, TableAgent, best_moves, lowest
from noughts.datasets import classic_files
from noughts.games.tree import Floats, Tree
from noughts.learn.learner import Context, Snapshot
from noughts.learn.tabular.learner import Tabular, opponents_moves
from noughts.search.minimax import solve


class ValueIteration(Tabular):
    """Planning with a known opponent. Against `models/self` it is minimax."""

    algorithm: Literal["value_iteration"]
    sweeps: int = Field(default=20, ge=1, le=1000)
    """The most sweeps to make. It stops sooner when nothing changes."""
    choose: Literal["best_worth", "most_harm"] = "best_worth"
    """`most_harm` moves to the board whose own value is worst for the opponent."""
    safe: bool = False
    """Consider only the moves that keep the minimax value, and so never lose."""

    def learn(self, context: Context) -> Iterator[Snapshot]:
        tree = context.game.tree
        opponent = opponents_moves(context)
        allowed = solve(tree).optimal if self.safe else tree.legal
        decisions = np.arange(tree.decisions)
        seat = tree.ply % 2
        # Row 0 is what each position is worth to X, and row 1 what it is worth to O.
        reward = np.where(tree.result == 0, self.draw_reward, np.stack([tree.result, -tree.result]))
        values = np.zeros_like(reward)

        # Before the first sweep, all moves look alike.
        untrained = TableAgent(lowest(allowed), np.zeros(allowed.shape), game=self.game)
        yield Snapshot(0, untrained)

        for sweep in range(1, self.sweeps + 1):
            # What a move is worth: the result if it ends the game, else the old V after the reply.
            after_move = reward.copy()
            after_reply = values[1 - seat[:, None], tree.children]
            after_move[1 - seat, decisions] = _over_replies(tree, after_reply, opponent)
            q = self.discount * after_move[seat[:, None], tree.children]
            v = np.where(allowed, q, -np.inf).max(axis=1)

            updated = reward.copy()
            updated[:, : tree.decisions] = 0
            updated[seat, decisions] = v
            change = float(np.abs(updated - values).max())
            values = updated

            harm = -values[1 - seat[:, None], tree.children]
            moves = lowest(best_moves(harm if self.choose == "most_harm" else q, allowed))
            agent = TableAgent(moves, q, game=self.game)
            file = {f"SynchVI{sweep - 1}.csv": classic_files.values(moves, v).encode()}
            yield Snapshot(sweep, agent, {"train/largest_change": change}, file)
            if change < TOLERANCE:
                return


def _over_replies(tree: Tree, after_reply: Floats, opponent: Floats | None) -> Floats:
    """Averages over the opponent's replies. With no opponent, it takes the worst for us."""
    if opponent is None:
        return np.asarray(np.where(tree.legal, after_reply, np.inf).min(axis=1))
    return np.asarray((opponent * after_reply).sum(axis=1))
