"""An evaluator in Python, such as a torch net, which the search asks about a batch at a time.

Leaves are gathered with a virtual loss on the way to each, so that the next one differs.
Source: AlphaGo Zero (Silver et al., 2017).
"""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from noughts.games.game import Game, Position
from noughts.games.state import GameState, Moves, list_moves, play
from noughts.kernels.compiling import inline, kernel
from noughts.kernels.rng import Rng
from noughts.kernels.structs import Structs, allocate
from noughts.search import mcts
from noughts.search.evaluator import Evaluator, Net, Ratings, Simulator
from noughts.search.tree import ROOT, UNPROVEN, WAITING, SearchTree, has_room

Judgement = tuple[NDArray[Any], NDArray[Any]]
"""Priors (positions, actions), and values (positions,) from the mover's side."""
Model = Callable[[NDArray[np.float32]], Judgement]
"""From observations, a row each."""
NEEDS_A_VALUE, PROVEN, TAKEN = range(3)

BATCH = 16
# AlphaZero's search: PUCT alone, on the mean of the values.
SETTINGS = {"guide": "batch", "simulations": 200, "nodes": 400_000, "puct": 1.5, "exploration": 0}
SETTINGS |= {"minimax": 0, "prior_visits": 1, "expand_after": 0}


class Batched(Evaluator):
    """Your own `evaluate(observations, masks)`, as in `file.py:simulations=200`."""

    guide: Literal["batch"]

    @property
    def net_kind(self) -> str:
        return "batch"

    def prepare(self, game: Game, net: Net | None) -> "Leaves":
        return new_leaves(game, BATCH)

    def model(self, net: Net) -> Model:
        assert net.model is not None
        return net.model

    def simulator(self, game: Game, net: Net | None, prepared: Any) -> Simulator:
        assert net is not None
        model, leaves = self.model(net), prepared
        gather, grow = kernel(_gather, game.state_class), kernel(_grow, game.state_class, Leaves)

        def simulate(
            tree: SearchTree, tuning: mcts.Tuning, rng: Rng, root: Position, wanted: int, most: int
        ) -> int:
            """Only whole batches, so that how the work is sliced changes nothing."""
            done, marks = 0, root.observation().reshape(3, -1)
            while done < wanted and tree.nodes[ROOT].proof == UNPROVEN:
                # A young tree has too few leaves worth a visit to fill a batch.
                size = min(BATCH, 1 + tree.nodes[ROOT].visits // 2, most - done)
                waiting, proven = gather(tree, leaves, tuning, marks, size)
                if waiting:
                    judge(leaves, model, waiting)
                    grow(tree, leaves, tuning, rng, waiting)
                done += waiting + proven
            return done

        return simulate


class Leaves(NamedTuple):
    states: Structs[GameState]
    paths: NDArray[np.int64]
    depths: NDArray[np.int64]
    observations: NDArray[np.float32]
    logits: NDArray[np.float32]
    values: NDArray[np.float32]
    actions: Moves
    """The action of each move."""
    current: NDArray[np.int64]
    """The leaf that is being expanded."""

    def rate_moves(self, state: GameState, ratings: Ratings, count: int) -> tuple[int, bool]:
        """Until a move is tried, it is worth what its position is."""
        for index in range(count):
            ratings.priors[index] = self.logits[self.current[0], self.actions[ratings.moves[index]]]
            ratings.estimates[index] = self.values[self.current[0]]
        return count, True


def new_leaves(game: Game, count: int) -> Leaves:
    squares = len(game.moves)
    return Leaves(
        states=allocate(game.state_class, count),
        paths=np.zeros((count, squares + 2), np.int64),
        depths=np.zeros(count, np.int64),
        observations=np.zeros((count, 3, squares), np.float32),
        logits=np.zeros((count, squares), np.float32),
        values=np.zeros(count, np.float32),
        actions=np.array([game.actions[move] for move in game.state_class.moves], np.uint8),
        current=np.zeros(1, np.int64),
    )


def judge(leaves: Leaves, model: Model, count: int) -> None:
    priors, leaves.values[:count] = model(leaves.observations[:count].reshape(count, -1))
    leaves.logits[:count] = np.log(priors / priors.max(axis=1, keepdims=True) + 1e-12)


def _gather(
    tree: SearchTree, leaves: Leaves, tuning: mcts.Tuning, marks: NDArray[np.float32], size: int
) -> tuple[int, int]:
    """Counts the leaves that wait for a value, and the simulations that needed none."""
    waiting = proven = 0
    while waiting + proven < size and tree.nodes[ROOT].proof == UNPROVEN:
        found = descend(tree, leaves, tuning, marks, waiting)
        if found == TAKEN:
            break
        waiting, proven = waiting + (found == NEEDS_A_VALUE), proven + (found == PROVEN)
    return waiting, proven


@inline
def descend(
    tree: SearchTree, leaves: Leaves, tuning: mcts.Tuning, marks: NDArray[np.float32], leaf: int
) -> int:
    """Walks down to a leaf, and says what kind it is."""
    leaves.states[leaf] = tree.root[0]
    node, depth, tree.path[0] = tree.nodes[ROOT], 0, ROOT
    while node.proof == UNPROVEN and node.children:
        depth += 1
        tree.path[depth] = mcts.select(tree.nodes, node, tuning)
        node = tree.nodes[tree.path[depth]]
        play(leaves.states[leaf], node.move)
    if node.proof != UNPROVEN:
        mcts.back_up_one(tree, tuning, depth, float(node.proof))
        return PROVEN
    if node.status & WAITING:
        return TAKEN
    node.status |= WAITING
    _set_aside(tree, leaves, leaf, depth)
    _observe(tree, leaves, leaf, marks)
    return NEEDS_A_VALUE


@inline
def _set_aside(tree: SearchTree, leaves: Leaves, leaf: int, depth: int) -> None:
    """Keeps its path, and counts one more visit there as lost. The backup overwrites that."""
    leaves.depths[leaf] = depth
    for level in range(depth + 1):
        leaves.paths[leaf, level] = tree.path[level]
        node = tree.nodes[tree.path[level]]
        node.uncertainty /= np.sqrt(1 + node.uncertainty**2)
        node.score += (-1 - node.score) * node.uncertainty**2


@inline
def _observe(tree: SearchTree, leaves: Leaves, leaf: int, marks: NDArray[np.float32]) -> None:
    """The root's marks and those of the path, from the side of whoever moves at the leaf."""
    planes, depth = leaves.observations[leaf], leaves.depths[leaf]
    for action in range(planes.shape[1]):
        planes[0, action], planes[1, action] = (
            marks[depth % 2, action],
            marks[1 - depth % 2, action],
        )
        planes[2, action] = 0
    for level in range(1, depth + 1):
        planes[(depth - level + 1) % 2, leaves.actions[tree.nodes[tree.path[level]].move]] = 1
    for index in range(list_moves(leaves.states[leaf], tree.ratings.moves)):
        planes[2, leaves.actions[tree.ratings.moves[index]]] = 1


def _grow(tree: SearchTree, leaves: Leaves, tuning: mcts.Tuning, rng: Rng, waiting: int) -> None:
    for leaf in range(waiting):
        grow_leaf(tree, leaves, tuning, rng, leaf)


@inline
def grow_leaf(tree: SearchTree, leaves: Leaves, tuning: mcts.Tuning, rng: Rng, leaf: int) -> None:
    depth, leaves.current[0] = leaves.depths[leaf], leaf
    for level in range(depth + 1):
        tree.path[level] = leaves.paths[leaf, level]
    node = tree.nodes[tree.path[depth]]
    node.status ^= WAITING
    if has_room(tree):
        mcts.expand(tree, leaves, tuning, node, leaves.states[leaf], rng)
    mcts.back_up_one(tree, tuning, depth, -leaves.values[leaf])
