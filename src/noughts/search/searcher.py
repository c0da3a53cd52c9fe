"""Runs a compiled search to a budget, and keeps what it found from move to move."""

import math
import sys
import time
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from noughts.games.game import Game, Position
from noughts.kernels.compiling import kernel
from noughts.kernels.rng import new_rng
from noughts.kernels.structs import touch_pages
from noughts.parallel.threads import checkpoint
from noughts.search import alpha_beta, mcts
from noughts.search.batched import BATCH, Batched, BatchedSearch, forest_of_one
from noughts.search.evaluator import Net
from noughts.search.settings import SearchConfig
from noughts.search.tree import ROOT, UNPROVEN, VALUED, Node, move_root, new_tree, reroot
from noughts.support.errors import NoughtsError

# The kernel hears neither the clock nor Ctrl-C, so it runs in slices of about this long.
SLICE_SECONDS = 0.05
FIRST_SLICE = 8


@dataclass(frozen=True)
class MoveReport:
    """What the search found out about a move, from the mover's side."""

    visits: int
    value: float | None
    """From -1 to 1, or None for a move that nothing has valued."""
    proof: int | None
    """1, 0 or -1 once the result under best play is certain."""


class Searcher(ABC):
    """One agent's search, by any method."""

    def __init__(self, game: Game, config: SearchConfig, net: Net | None, seed: int) -> None:
        self.settings = config.search
        self.state_class = game.state_class
        self.evaluator: Any = config.evaluator.prepare(game, net)
        self.rng = new_rng(seed)
        self._slice = FIRST_SLICE
        self._made_from = game, config, net, seed

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickled search is built again, and is given back what `__getstate__` kept."""
        return new_searcher, self._made_from, self.__getstate__()

    @abstractmethod
    def __getstate__(self) -> dict[str, Any]:
        """Return its random numbers, and what it has found."""

    @abstractmethod
    def restart(self, seed: int) -> None:
        """Forget all that it has found."""

    @abstractmethod
    def reserve_memory(self) -> None:
        """Take its memory from the system now, so that no move on a clock has to wait for it."""

    @abstractmethod
    def _begin(self, position: Position) -> None:
        """Make this position the root."""

    @abstractmethod
    def _run(self, wanted: int, most: int) -> int:
        """Run from `wanted` to `most` simulations, or fewer on a proof, and return how many."""

    @property
    @abstractmethod
    def best_move(self) -> str: ...

    @abstractmethod
    def reports(self) -> dict[str, MoveReport]:
        """Return what the last search found out about the root's moves."""

    def search(
        self, position: Position, *, simulations: float = math.inf, seconds: float = math.inf
    ) -> int:
        """Search until either budget is spent or the result is proven, and count simulations."""
        deadline = time.perf_counter() + seconds
        if position.result is not None:
            raise NoughtsError("The game is over, so there is no move to search for.")
        self._begin(position)
        done = 0
        # On a clock, the last search's slice might be longer than all the time that there is.
        wanted = self._slice if seconds == math.inf else FIRST_SLICE
        while True:
            checkpoint()
            most = int(min(simulations - done, sys.maxsize))
            wanted = min(wanted, most)
            started = time.perf_counter()
            ran = self._run(wanted, most)
            now = time.perf_counter()
            done += ran
            is_proven = ran < wanted
            if is_proven or done >= simulations or now >= deadline:
                return done
            # A slice gets half of the time left, so that it may run at half speed and end in time.
            next_seconds = min(SLICE_SECONDS, (deadline - now) / 2)
            wanted = self._slice = max(FIRST_SLICE, int(ran / (now - started) * next_seconds))


class TreeSearcher(Searcher):
    """Monte Carlo tree search, with the evaluator compiled into it."""

    def __init__(self, game: Game, config: SearchConfig, net: Net | None, seed: int) -> None:
        super().__init__(game, config, net, seed)
        self.tuning = mcts.Tuning(**config.tuning)
        # When a tree fills up, what is still of use is copied into the other.
        self.tree = new_tree(game, self.settings.nodes)
        self.other_tree = new_tree(game, self.settings.nodes)
        self._simulate = kernel(mcts.simulate, self.state_class, type(self.evaluator))
        self._move_root = kernel(move_root, self.state_class)
        self._reroot = kernel(reroot, self.state_class)
        self._best_child = kernel(mcts.best_child, self.state_class)

    def __getstate__(self) -> dict[str, Any]:
        nodes_in_use = np.asarray(self.tree.nodes)[: self.tree.size[0]]
        return {"rng": self.rng, "root": self.tree.root, "nodes": nodes_in_use}

    def __setstate__(self, state: dict[str, Any]) -> None:
        size = len(state["nodes"])
        self.rng = state["rng"]
        self.tree.root[0] = state["root"][0]
        self.tree.size[0] = size
        np.asarray(self.tree.nodes)[:size] = state["nodes"]

    def restart(self, seed: int) -> None:
        self.rng = new_rng(seed)
        self.tree.size[0] = 0

    def reserve_memory(self) -> None:
        touch_pages(self.tree.nodes)
        touch_pages(self.other_tree.nodes)

    def _begin(self, position: Position) -> None:
        reuse = self.settings.reuse
        # With contempt, the tree's values hold for one side alone.
        if self.settings.contempt and self.tree.root[0].mover != position.state[0].mover:
            reuse = False
        # A copy takes a tenth of a move's time, so it waits until about half of the nodes are used.
        # Even the smallest tree must have room for the root's children.
        limit = self.settings.nodes // 2 - len(self.state_class.moves)
        has_room = 0 < self.tree.size[0] <= limit
        if reuse and has_room and self._move_root(self.tree, position.state):
            return
        self._reroot(self.tree, self.other_tree, position.state, reuse, self.settings.keep_after)
        self.tree, self.other_tree = self.other_tree, self.tree

    def _run(self, wanted: int, most: int) -> int:
        return self._simulate(self.tree, self.evaluator, self.tuning, self.rng, wanted, most)

    @property
    def best_move(self) -> str:
        best = self._best_child(self.tree, self.tuning.confidence_bound)
        return self.state_class.moves[self.tree.nodes[best].move]

    def reports(self) -> dict[str, MoveReport]:
        """Return a report for each move that the evaluator kept."""
        root = self.tree.nodes[ROOT]
        reports = {}
        for child in range(root.first_child, root.first_child + root.children):
            node = self.tree.nodes[child]
            reports[self.state_class.moves[node.move]] = _report_on(node)
        return reports


def _report_on(node: Node) -> MoveReport:
    visits = int(node.visits)
    if node.proof != UNPROVEN:
        return MoveReport(visits, float(node.proof), int(node.proof))
    has_value = visits > 0 or node.status & VALUED
    return MoveReport(visits, float(node.average) if has_value else None, None)


class BatchedSearcher(TreeSearcher):
    """Monte Carlo tree search, with an evaluator in Python that is asked in batches."""

    def __init__(self, game: Game, config: SearchConfig, net: Net | None, seed: int) -> None:
        super().__init__(game, config, net, seed)
        assert isinstance(config.evaluator, Batched)
        assert net is not None
        self._model = config.evaluator.model(net)
        self._search = BatchedSearch(game, self.evaluator, self.tuning)

    def _begin(self, position: Position) -> None:
        super()._begin(position)
        self._forest = forest_of_one(self.tree, position.observation())

    def _run(self, wanted: int, most: int) -> int:
        root = self.tree.nodes[ROOT]
        done = 0
        # It runs whole batches only, so that how the work is sliced changes nothing.
        while done < wanted and root.proof == UNPROVEN:
            # A young tree has too few leaves worth a visit to fill a batch.
            size = min(BATCH, 1 + int(root.visits) // 2, most - done)
            done += self._search.run_batch(self._forest, self._model, size, self.rng)
        return done


class AlphaBetaSearcher(Searcher):
    """Alpha-beta, in which each position that is entered counts as a simulation."""

    def __init__(self, game: Game, config: SearchConfig, net: Net | None, seed: int) -> None:
        super().__init__(game, config, net, seed)
        self._game = game
        self._stack = alpha_beta.new_stack(game)
        self._entered = 0
        self._advance = kernel(alpha_beta.advance, self.state_class, type(self.evaluator))

    def __getstate__(self) -> dict[str, Any]:
        return {"rng": self.rng, "_stack": self._stack, "_entered": self._entered}

    def restart(self, seed: int) -> None:
        self.rng = new_rng(seed)
        self._stack = alpha_beta.new_stack(self._game)
        self._entered = 0

    def reserve_memory(self) -> None:
        touch_pages(self._stack.table)

    def _begin(self, position: Position) -> None:
        if not self.settings.reuse:
            self._stack = alpha_beta.new_stack(self._game)
        alpha_beta.begin(self._stack, position)
        self._entered = 0

    def _run(self, wanted: int, most: int) -> int:
        ran = self._advance(self._stack, self.evaluator, self.settings.reduction, self.rng, wanted)
        self._entered += ran
        return ran

    @property
    def best_move(self) -> str:
        return self.state_class.moves[self._stack.progress[0].move]

    def reports(self) -> dict[str, MoveReport]:
        """Report on the best move alone, since the others are only known to be no better."""
        if not self._entered:
            return {}
        value = float(self._stack.progress[0].value)
        proof = int(value / alpha_beta.WON) if abs(value) == alpha_beta.WON else None
        return {self.best_move: MoveReport(self._entered, min(max(value, -1.0), 1.0), proof)}


def new_searcher(game: Game, config: SearchConfig, net: Net | None, seed: int) -> Searcher:
    if config.search.method == "alpha_beta":
        return AlphaBetaSearcher(game, config, net, seed)
    if isinstance(config.evaluator, Batched):
        return BatchedSearcher(game, config, net, seed)
    return TreeSearcher(game, config, net, seed)
