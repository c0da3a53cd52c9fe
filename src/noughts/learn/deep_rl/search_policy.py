"""The policy and the value that a short search finds, in many games at once, for AlphaZero."""

import numpy as np

from noughts.games.game import Game
from noughts.games.state import GameState, Moves
from noughts.kernels.compiling import kernel
from noughts.kernels.rng import new_rng
from noughts.kernels.structs import Structs, allocate
from noughts.search.batched import BatchedSearch, Forest, Model, Planes, new_leaves
from noughts.search.mcts import Tuning
from noughts.search.settings import SearchConfig
from noughts.search.tree import LOSS, ROOT, UNPROVEN, Node, children_of, clear, new_tree


class SearchPolicy:
    """Grows a small tree for each game, with one leaf from each in every batch."""

    def __init__(self, game: Game, config: SearchConfig, games: int, seed: int) -> None:
        self._simulations = config.search.simulations
        capacity = (self._simulations + 1) * len(game.moves)
        self._forest = Forest(
            nodes=np.asarray(allocate(Node, games * capacity)).reshape(games, capacity),
            sizes=np.zeros(games, np.int64),
            roots=allocate(game.state_class, games),
            observations=np.zeros((games, 3, len(game.moves)), np.float32),
            scratch=new_tree(game, 1),
        )
        self._leaves = new_leaves(game, games)
        self._search = BatchedSearch(game, self._leaves, Tuning(**config.tuning))
        self._rng = new_rng(seed)
        self._start_trees = kernel(_start_trees, game.state_class)
        self._read_roots = kernel(_read_roots, game.state_class)

    def search(
        self, states: Structs[GameState], observations: Planes, at_root: Model, model: Model
    ) -> tuple[Planes, Planes]:
        """Return each move's share of the visits, and the value of each position to its mover.

        `at_root` judges the positions themselves, and `model` all those below them.
        """
        forest = self._forest
        self._start_trees(forest, states)
        forest.observations[:] = observations.reshape(forest.observations.shape)
        self._search.run_batch(forest, at_root, per_tree=1, rng=self._rng)
        for _ in range(self._simulations - 1):
            self._search.run_batch(forest, model, per_tree=1, rng=self._rng)

        visits = np.zeros_like(self._leaves.logits)
        values = np.zeros_like(self._leaves.values)
        self._read_roots(forest, self._leaves.actions, visits, values)
        return visits / visits.sum(axis=1, keepdims=True), values


def _start_trees(forest: Forest, states: Structs[GameState]) -> None:
    for game in range(len(states)):
        forest.roots[game] = states[game]
        forest.sizes[game] = 1
        clear(forest.nodes[game, ROOT], 0)


def _read_roots(forest: Forest, actions: Moves, visits: Planes, values: Planes) -> None:
    """Fill in each root's value and its moves' visits, where no proof overrules them."""
    for game in range(len(values)):
        root = forest.nodes[game, ROOT]
        values[game] = -(root.average if root.proof == UNPROVEN else root.proof)
        for child in children_of(root):
            node = forest.nodes[game, child]
            action = actions[node.move]
            if root.proof != UNPROVEN:
                # The moves that keep the proven result share the policy equally.
                visits[game, action] = node.proof == -root.proof
            elif node.proof != LOSS:
                # The prior decides between the moves that have no visits.
                visits[game, action] = node.visits + 1e-3 * node.prior + 1e-9
