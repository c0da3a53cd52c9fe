"""The search of many games at once: a small tree each, and one leaf from each in every batch."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from noughts.games.game import Game
from noughts.games.state import GameState
from noughts.kernels.compiling import inline, kernel
from noughts.kernels.rng import Rng, new_rng
from noughts.kernels.structs import Structs, allocate
from noughts.search import mcts
from noughts.search.batched import (
    NEEDS_A_VALUE,
    Leaves,
    Model,
    descend,
    grow_leaf,
    judge,
    new_leaves,
)
from noughts.search.settings import SearchConfig
from noughts.search.tree import (
    LOSS,
    ROOT,
    UNPROVEN,
    Node,
    SearchTree,
    children_of,
    clear,
    new_tree,
)

Planes = NDArray[np.float32]


class Trees(NamedTuple):
    nodes: Any
    """(games, capacity)"""
    sizes: NDArray[np.int64]
    roots: Any
    shared: SearchTree
    """For its scratch room."""
    owners: NDArray[np.int64]
    """The game of each leaf in the batch."""


class Forest:
    def __init__(self, game: Game, config: SearchConfig, games: int, seed: int) -> None:
        self._simulations, self._tuning = config.search.simulations, mcts.Tuning(**config.tuning)
        capacity = (self._simulations + 1) * len(game.moves)
        self._trees = Trees(
            nodes=np.asarray(allocate(Node, games * capacity)).reshape(games, capacity),
            sizes=np.zeros(games, np.int64),
            roots=allocate(game.state_class, games),
            shared=new_tree(game, 1),
            owners=np.zeros(games, np.int64),
        )
        self._leaves, self._rng = new_leaves(game, games), new_rng(seed)
        classes = game.state_class, Leaves
        self._plant, self._gather = kernel(_plant, *classes), kernel(_gather, *classes)
        self._grow, self._harvest = kernel(_grow, *classes), kernel(_harvest, *classes)

    def search(
        self, states: Structs[GameState], observations: Planes, at_root: Model, model: Model
    ) -> tuple[Planes, Planes]:
        """Each move's share of the visits, and the value of each position to its mover."""
        trees, leaves, marks = self._trees, self._leaves, observations.reshape(len(states), 3, -1)
        self._plant(trees, states)
        for simulation in range(self._simulations):
            if waiting := self._gather(trees, leaves, self._tuning, marks):
                judge(leaves, model if simulation else at_root, waiting)
                self._grow(trees, leaves, self._tuning, self._rng, waiting)
        visits, values = np.zeros_like(leaves.logits), np.zeros_like(leaves.values)
        self._harvest(trees, leaves, visits, values)
        return visits / visits.sum(axis=1, keepdims=True), values


@inline
def _tree(trees: Trees, game: int) -> SearchTree:
    size, root, shared = trees.sizes[game : game + 1], trees.roots[game : game + 1], trees.shared
    return SearchTree(
        trees.nodes[game],
        size,
        root,
        shared.spare,
        shared.path,
        shared.line,
        shared.bursts,
        shared.ratings,
    )


def _plant(trees: Trees, states: Structs[GameState]) -> None:
    for game in range(len(states)):
        trees.roots[game], trees.sizes[game] = states[game], 1
        clear(trees.nodes[game, ROOT], 0)


def _gather(trees: Trees, leaves: Leaves, tuning: mcts.Tuning, marks: Planes) -> int:
    waiting = 0
    for game in range(len(marks)):
        if trees.nodes[game, ROOT].proof == UNPROVEN:
            trees.owners[waiting] = game
            found = descend(_tree(trees, game), leaves, tuning, marks[game], waiting)
            waiting += found == NEEDS_A_VALUE
    return waiting


def _grow(trees: Trees, leaves: Leaves, tuning: mcts.Tuning, rng: Rng, waiting: int) -> None:
    for leaf in range(waiting):
        grow_leaf(_tree(trees, trees.owners[leaf]), leaves, tuning, rng, leaf)


def _harvest(trees: Trees, leaves: Leaves, visits: Planes, values: Planes) -> None:
    """A proof overrules the visits: the moves that keep it share them, and a lost one has none."""
    for game in range(len(values)):
        root = trees.nodes[game, ROOT]
        values[game] = -(root.average if root.proof == UNPROVEN else root.proof)
        for child in children_of(root):
            node = trees.nodes[game, child]
            if root.proof != UNPROVEN:
                visits[game, leaves.actions[node.move]] = node.proof == -root.proof
            elif node.proof != LOSS:
                visits[game, leaves.actions[node.move]] = node.visits + 1e-3 * node.prior + 1e-9
