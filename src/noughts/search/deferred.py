"""Playouts that wait until there are 64, and are then played together in vector instructions.

Each simulation still has a leaf and a playout of its own. Until that is played it counts as a draw,
which spreads the others out as a virtual loss does.

Source: Chaslot et al., "Parallel Monte-Carlo Tree Search" (2008).
"""

from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from noughts.games.bits import single, unsigned
from noughts.games.game import Game
from noughts.games.registry import rule_sets
from noughts.games.state import value_for
from noughts.games.ultimate.state import MOVES, State
from noughts.kernels.compiling import kernel
from noughts.kernels.rng import Rng
from noughts.kernels.structs import aligned_zeros
from noughts.kernels.vectors import LANES
from noughts.search import mcts
from noughts.search.evaluator import Evaluator, Net, Ratings, Simulator
from noughts.search.tree import ROOT, UNPROVEN, SearchTree
from noughts.search.ultimate import lockstep
from noughts.search.ultimate.playouts import bias_moves


class Deferred(Evaluator):
    """Uniform playouts of Ultimate, 64 at a time. It suits searches of thousands of simulations."""

    guide: Literal["lockstep"]
    progressive_bias: float = Field(default=1.0, ge=0, le=100)
    """The weight of a prior for taking a small board, and against a free move."""

    def can_play(self, game: str) -> bool:
        return game in rule_sets("ultimate")

    def prepare(self, game: Game, net: Net | None) -> "Queue":
        return Queue(
            self.progressive_bias,
            lanes=aligned_zeros((lockstep.ROWS, LANES), np.int16),
            paths=np.zeros((LANES, MOVES + 2), np.uint32),
            depths=np.zeros(LANES, np.int64),
            size=np.zeros(1, np.uint64),
        )

    def simulator(self, game: Game, net: Net | None, prepared: Any) -> Simulator:
        simulate = kernel(_simulate, State, Queue)
        return lambda tree, tuning, rng, _, *budget: simulate(tree, prepared, tuning, rng, *budget)


class Queue(NamedTuple):
    progressive_bias: float
    lanes: lockstep.Room
    paths: NDArray[np.uint32]
    depths: NDArray[np.int64]
    size: NDArray[np.uint64]

    def rate_moves(self, state: State, ratings: Ratings, count: int) -> tuple[int, bool]:
        bias_moves(state, ratings, count, self.progressive_bias)
        return count, False

    def note_path(self, path: NDArray[np.uint32], depth: int) -> None:
        self.depths[self.size[0]] = depth
        for level in range(unsigned(depth + 1)):
            self.paths[self.size[0], level] = path[level]

    def leaf_value(self, state: State, rng: Rng) -> float:
        lockstep.enter(self.lanes, self.size[0], state)
        self.size[0] += 1
        return 0.0


def _simulate(
    tree: SearchTree, queue: Queue, tuning: mcts.Tuning, rng: Rng, wanted: int, most: int
) -> int:
    """Only whole batches, so that how the work is sliced changes nothing."""
    done = 0
    while done < wanted and tree.nodes[ROOT].proof == UNPROVEN:
        queue.size[0], batch = 0, min(LANES, most - done)
        done += mcts.simulate(tree, queue, tuning, rng, batch, batch)
        lockstep.play_out(queue.lanes, rng)
        tree.spare[0] = tree.root[0]
        end: Any = tree.spare[0]
        for lane in range(queue.size[0]):
            end.result = lockstep.result_of(queue.lanes, lane, end)
            value = single(value_for(end, end.mover ^ 1))
            mcts.back_up_late(tree.nodes, queue.paths[lane], queue.depths[lane], value)
    return done
