"""Runs a compiled search to a budget, and keeps what it found from move to move."""

import math
import sys
import time
from abc import ABC, abstractmethod
from dataclasses import dataclass

from noughts.games.game import Game, Position
from noughts.kernels.compiling import kernel
from noughts.kernels.rng import new_rng
from noughts.kernels.structs import allocate, touch_pages
from noughts.parallel.threads import checkpoint
from noughts.search import deepening, mcts
from noughts.search.evaluator import Net
from noughts.search.settings import SearchConfig
from noughts.search.tree import ROOT, UNPROVEN, VALUED, new_tree, reroot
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
    def __init__(self, game: Game, config: SearchConfig, net: Net | None, seed: int) -> None:
        self.settings, self.state_class = config.search, game.state_class
        self.evaluator = config.evaluator.prepare(game, net)
        self.rng, self._slice = new_rng(seed), FIRST_SLICE

    @abstractmethod
    def restart(self, seed: int) -> None:
        """Forgets all that it has found."""

    @abstractmethod
    def reserve_memory(self) -> None: ...

    @abstractmethod
    def _begin(self, position: Position) -> None: ...

    @abstractmethod
    def _run(self, position: Position, wanted: int, most: int) -> int:
        """Counts the simulations that it ran, which are too few only once it has a proof."""

    @property
    @abstractmethod
    def best_move(self) -> str: ...

    @abstractmethod
    def reports(self) -> dict[str, MoveReport]: ...

    def search(
        self, position: Position, *, simulations: float = math.inf, seconds: float = math.inf
    ) -> int:
        """Searches until either budget is spent or the result is proven, and counts simulations."""
        deadline = time.perf_counter() + seconds
        if position.result is not None:
            raise NoughtsError("The game is over, so there is no move to search for.")
        self._begin(position)
        done, wanted = 0, self._slice if seconds == math.inf else FIRST_SLICE
        while True:
            checkpoint()
            most = int(min(simulations - done, sys.maxsize))
            wanted, started = min(wanted, most), time.perf_counter()
            ran = self._run(position, wanted, most)
            done, now = done + ran, time.perf_counter()
            if ran < wanted or done >= simulations or now >= deadline:
                return done
            # Half of the time left, so that a slice may run at half speed and still end in time.
            next_seconds = min(SLICE_SECONDS, (deadline - now) / 2)
            wanted = self._slice = max(FIRST_SLICE, int(ran / (now - started) * next_seconds))


class TreeSearcher(Searcher):
    def __init__(self, game: Game, config: SearchConfig, net: Net | None, seed: int) -> None:
        super().__init__(game, config, net, seed)
        self.tuning, prepared = mcts.Tuning(**config.tuning), self.evaluator
        self.tree, self.other_tree = (new_tree(game, self.settings.nodes) for _ in range(2))
        compiled = kernel(mcts.simulate, self.state_class, type(prepared))
        self._simulate = config.evaluator.simulator(game, net, prepared) or (
            lambda tree, tuning, rng, _, *budget: compiled(tree, prepared, tuning, rng, *budget)
        )
        self._reroot = kernel(reroot, self.state_class)
        self._best_child = kernel(mcts.best_child, self.state_class)

    def restart(self, seed: int) -> None:
        self.rng, self.tree.size[0] = new_rng(seed), 0

    def reserve_memory(self) -> None:
        touch_pages(self.tree.nodes)
        touch_pages(self.other_tree.nodes)

    def _begin(self, position: Position) -> None:
        # With contempt, the tree's values hold for one side alone.
        is_valid = not self.settings.contempt or self.tree.root[0].mover == position.state[0].mover
        reuse = self.settings.reuse and bool(is_valid), self.settings.keep_after
        self._reroot(self.tree, self.other_tree, position.state, *reuse)
        self.tree, self.other_tree = self.other_tree, self.tree

    def _run(self, position: Position, wanted: int, most: int) -> int:
        return self._simulate(self.tree, self.tuning, self.rng, position, wanted, most)

    @property
    def best_move(self) -> str:
        best = self._best_child(self.tree, self.tuning.confidence_bound)
        return self.state_class.moves[self.tree.nodes[best].move]

    def reports(self) -> dict[str, MoveReport]:
        """A report for each move that the evaluator kept."""
        root = self.tree.nodes[ROOT]
        reports = {}
        for child in range(root.first_child, root.first_child + root.children):
            node = self.tree.nodes[child]
            proof = None if node.proof == UNPROVEN else int(node.proof)
            mean = float(node.average) if node.visits or node.status & VALUED else None
            value = mean if proof is None else float(proof)
            reports[self.state_class.moves[node.move]] = MoveReport(int(node.visits), value, proof)
        return reports


class AlphaBetaSearcher(Searcher):
    """Each position that it enters counts as a simulation."""

    def __init__(self, game: Game, config: SearchConfig, net: Net | None, seed: int) -> None:
        super().__init__(game, config, net, seed)
        if config.evaluator.simulator(game, net, self.evaluator):
            raise NoughtsError("Alpha-beta can't wait for a batch of values. Use method=mcts.")
        self._game, self._stack, self._entered = game, deepening.new_stack(game), 0
        self._advance = kernel(deepening.advance, self.state_class, type(self.evaluator))

    def restart(self, seed: int) -> None:
        self.rng, self._stack, self._entered = new_rng(seed), deepening.new_stack(self._game), 0

    def reserve_memory(self) -> None:
        touch_pages(self._stack.table)

    def _begin(self, position: Position) -> None:
        self._stack = self._stack if self.settings.reuse else deepening.new_stack(self._game)
        self._stack.states[0], self._entered = position.state[0], 0
        self._stack.progress[0] = allocate(deepening.Progress, 1)[0]

    def _run(self, position: Position, wanted: int, most: int) -> int:
        ran = self._advance(self._stack, self.evaluator, self.settings.reduction, self.rng, wanted)
        self._entered += ran
        return ran

    @property
    def best_move(self) -> str:
        return self.state_class.moves[self._stack.progress[0].move]

    def reports(self) -> dict[str, MoveReport]:
        """For the best move alone, since the others are only known to be no better."""
        value = float(self._stack.progress[0].value)
        proof = int(value / deepening.WON) if abs(value) == deepening.WON else None
        report = MoveReport(self._entered, min(max(value, -1.0), 1.0), proof)
        return {self.best_move: report} if self._entered else {}


SEARCHERS: dict[str, type[Searcher]] = {"mcts": TreeSearcher, "alpha_beta": AlphaBetaSearcher}
