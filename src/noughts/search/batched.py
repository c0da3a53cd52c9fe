"""The tree search with an evaluator in Python, such as a torch net, which is asked in batches.

A batch holds leaves of one or more trees. An agent fills it from its one tree, with a virtual loss
on the way to each leaf so that the next one differs. AlphaZero's training fills it with one leaf
from each of many games.

Source: AlphaGo Zero (Silver et al., 2017).
"""

from collections.abc import Callable
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from noughts.games.game import Game
from noughts.games.state import GameState, Moves, list_moves, play
from noughts.kernels.compiling import inline, kernel
from noughts.kernels.rng import Rng
from noughts.kernels.structs import Structs, allocate
from noughts.search import mcts
from noughts.search.evaluator import Evaluator, Net, Ratings
from noughts.search.tree import ROOT, UNPROVEN, WAITING, SearchTree, has_room

Planes = NDArray[np.float32]
Judgement = tuple[NDArray[Any], NDArray[Any]]
"""Priors (positions, actions), and values (positions,) from the mover's side."""
Model = Callable[[Planes], Judgement]
"""A function that judges observations, which it gets as one row each."""

BATCH = 16
# AlphaZero's search is PUCT alone, on the mean of the values.
SETTINGS = {
    "guide": "batch",
    "simulations": 200,
    "nodes": 400_000,
    "puct": 1.5,
    "exploration": 0,
    "minimax": 0,
    "prior_visits": 1,
    "expand_after": 0,
}
# An observation's planes are the mover's marks, the opponent's, and then this one.
LEGAL_PLANE = 2


class Batched(Evaluator):
    """Your own `evaluate(observations, masks)`, as in `file.py:simulations=200`."""

    ignores: ClassVar = frozenset(
        {"temperature", "volatility", "value_weighting", "fpu_reduction", "greedy_backup", "burst"}
    )

    guide: Literal["batch"]

    @property
    def net_kind(self) -> str:
        return "batch"

    def prepare(self, game: Game, net: Net | None) -> "Leaves":
        return new_leaves(game, BATCH)

    def model(self, net: Net) -> Model:
        assert net.model is not None
        return net.model


class Leaves(NamedTuple):
    """Room for a batch: its positions, how each was reached, and what the model says of each."""

    states: Structs[GameState]
    trees: NDArray[np.int64]
    """Which tree each leaf belongs to."""
    paths: NDArray[np.int64]
    depths: NDArray[np.int64]
    observations: Planes
    logits: NDArray[np.float32]
    values: NDArray[np.float32]
    actions: Moves
    """The action of each move."""
    current: NDArray[np.int64]
    """The leaf that is being expanded."""

    def rate_moves(self, state: GameState, ratings: Ratings, count: int) -> tuple[int, bool]:
        """Give each move the model's prior. Until it is tried, it is worth what its position is."""
        leaf = self.current[0]
        for index in range(count):
            ratings.priors[index] = self.logits[leaf, self.actions[ratings.moves[index]]]
            ratings.estimates[index] = self.values[leaf]
        return count, True


def new_leaves(game: Game, count: int) -> Leaves:
    squares = len(game.moves)
    return Leaves(
        states=allocate(game.state_class, count),
        trees=np.zeros(count, np.int64),
        paths=np.zeros((count, squares + 2), np.int64),
        depths=np.zeros(count, np.int64),
        observations=np.zeros((count, 3, squares), np.float32),
        logits=np.zeros((count, squares), np.float32),
        values=np.zeros(count, np.float32),
        actions=np.array([game.actions[move] for move in game.state_class.moves], np.uint8),
        current=np.zeros(1, np.int64),
    )


class Forest(NamedTuple):
    """The trees that share a batch. Each array has a row for each tree."""

    nodes: Any
    sizes: NDArray[np.int64]
    roots: Any
    observations: Planes
    """(trees, 3, squares): what the mover sees at each root."""
    scratch: SearchTree
    """The tree whose scratch room they all use."""


def forest_of_one(tree: SearchTree, observation: Planes) -> Forest:
    """Return a view of the tree, so that searching the forest grows the tree itself."""
    nodes = np.asarray(tree.nodes)[np.newaxis]
    return Forest(nodes, tree.size, tree.root, observation.reshape(1, 3, -1), tree)


class BatchedSearch:
    """Runs simulations in a forest, with one call of the model for each batch."""

    def __init__(self, game: Game, leaves: Leaves, tuning: mcts.Tuning) -> None:
        self._leaves = leaves
        self._tuning = tuning
        self._select_leaves = kernel(_select_leaves, game.state_class)
        self._expand_leaves = kernel(_expand_leaves, game.state_class, Leaves)

    def run_batch(self, forest: Forest, model: Model, per_tree: int, rng: Rng) -> int:
        """Run up to `per_tree` simulations in each tree, and return how many ran in all."""
        leaves = self._leaves
        waiting, proven = self._select_leaves(forest, leaves, self._tuning, per_tree)
        if waiting:
            priors, values = model(leaves.observations[:waiting].reshape(waiting, -1))
            leaves.logits[:waiting] = np.log(priors / priors.max(axis=1, keepdims=True) + 1e-12)
            leaves.values[:waiting] = values
            self._expand_leaves(forest, leaves, self._tuning, rng, waiting)
        return waiting + proven


def _select_leaves(
    forest: Forest, leaves: Leaves, tuning: mcts.Tuning, per_tree: int
) -> tuple[int, int]:
    """Fill the batch. Count the leaves that wait in it, and the proven ones that need no value."""
    waiting = proven = 0
    for number in range(len(forest.sizes)):
        tree = _tree(forest, number)
        for _ in range(per_tree):
            if tree.nodes[ROOT].proof != UNPROVEN:
                break
            depth = _walk_to_leaf(tree, leaves, tuning, waiting)
            node = tree.nodes[tree.path[depth]]
            if node.proof != UNPROVEN:
                mcts.back_up_one(tree, tuning, depth, float(node.proof))
                proven += 1
            elif node.status & WAITING:
                # The walk has found a leaf of this batch again, and so would every later one.
                break
            else:
                node.status |= WAITING
                leaves.trees[waiting] = number
                leaves.depths[waiting] = depth
                _add_virtual_loss(tree, leaves, waiting)
                _observe(tree, leaves, waiting, forest.observations[number])
                waiting += 1
    return waiting, proven


@inline
def _tree(forest: Forest, number: int) -> SearchTree:
    return SearchTree(
        forest.nodes[number],
        forest.sizes[number : number + 1],
        forest.roots[number : number + 1],
        forest.scratch.spare,
        forest.scratch.path,
        forest.scratch.line,
        forest.scratch.bursts,
        forest.scratch.ratings,
    )


@inline
def _walk_to_leaf(tree: SearchTree, leaves: Leaves, tuning: mcts.Tuning, leaf: int) -> int:
    """Lay the tree's path down to a leaf, put its position into the batch, and return its depth."""
    leaves.states[leaf] = tree.root[0]
    tree.path[0] = ROOT
    node = tree.nodes[ROOT]
    depth = 0
    while node.proof == UNPROVEN and node.children:
        depth += 1
        tree.path[depth] = mcts.select(tree.nodes, node, tuning)
        node = tree.nodes[tree.path[depth]]
        play(leaves.states[leaf], node.move)
    return depth


@inline
def _add_virtual_loss(tree: SearchTree, leaves: Leaves, leaf: int) -> None:
    """Keep the leaf's path, and count one more visit along it as lost. The backup undoes that."""
    for level in range(leaves.depths[leaf] + 1):
        leaves.paths[leaf, level] = tree.path[level]
        node = tree.nodes[tree.path[level]]
        # This turns 1 / sqrt(visits) into 1 / sqrt(visits + 1).
        node.uncertainty /= np.sqrt(1 + node.uncertainty**2)
        node.score += (-1 - node.score) * node.uncertainty**2


@inline
def _observe(tree: SearchTree, leaves: Leaves, leaf: int, at_root: Planes) -> None:
    """Write what the leaf's mover sees: the root's marks, those of the path, and its moves."""
    planes = leaves.observations[leaf]
    depth = leaves.depths[leaf]
    # The two sides' planes change places with each move.
    own = depth % 2
    for action in range(planes.shape[1]):
        planes[0, action] = at_root[own, action]
        planes[1, action] = at_root[1 - own, action]
        planes[LEGAL_PLANE, action] = 0
    for level in range(1, depth + 1):
        move = tree.nodes[tree.path[level]].move
        plies_ago = depth - level + 1
        planes[plies_ago % 2, leaves.actions[move]] = 1
    for index in range(list_moves(leaves.states[leaf], tree.ratings.moves)):
        planes[LEGAL_PLANE, leaves.actions[tree.ratings.moves[index]]] = 1


def _expand_leaves(
    forest: Forest, leaves: Leaves, tuning: mcts.Tuning, rng: Rng, waiting: int
) -> None:
    """Give each leaf of the batch its children, and back its value up."""
    for leaf in range(waiting):
        tree = _tree(forest, leaves.trees[leaf])
        depth = leaves.depths[leaf]
        for level in range(depth + 1):
            tree.path[level] = leaves.paths[leaf, level]
        node = tree.nodes[tree.path[depth]]
        node.status ^= WAITING
        leaves.current[0] = leaf
        if has_room(tree):
            mcts.expand(tree, leaves, tuning, node, leaves.states[leaf], rng)
        mcts.back_up_one(tree, tuning, depth, -leaves.values[leaf])
