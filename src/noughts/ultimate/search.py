"""Runs the compiled search to a budget, and keeps its tree from move to move."""

import math
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from noughts.core.dice import new_dice
from noughts.core.errors import NoughtsError
from noughts.core.parallel import checkpoint
from noughts.ultimate import mcts
from noughts.ultimate.evaluators import new_evaluator
from noughts.ultimate.grid import TEXT_OF_MOVE
from noughts.ultimate.position import Ultimate
from noughts.ultimate.settings import Search
from noughts.ultimate.tree import ROOT, UNPROVEN, new_tree, replant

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


class Searcher:
    def __init__(self, settings: Search, weights: Mapping[str, NDArray[Any]], seed: int) -> None:
        self.settings = settings
        self.evaluator = new_evaluator(settings, weights)
        self.tuning = mcts.Tuning(**settings.model_dump(include=set(mcts.Tuning._fields)))
        self.dice = new_dice(seed)
        self.tree, self.other_tree = new_tree(settings.nodes), new_tree(settings.nodes)
        self._slice = FIRST_SLICE

    def search(
        self, position: Ultimate, *, simulations: float = math.inf, seconds: float = math.inf
    ) -> int:
        """Searches until either budget is spent or the result is proven, and counts simulations."""
        deadline = time.perf_counter() + seconds
        if position.result is not None:
            raise NoughtsError("The game is over, so there is no move to search for.")
        replant(self.tree, self.other_tree, position.state, self.settings.reuse)
        self.tree, self.other_tree = self.other_tree, self.tree
        done, wanted = 0, self._slice if seconds == math.inf else FIRST_SLICE
        while True:
            checkpoint()
            wanted, started = int(min(wanted, simulations - done)), time.perf_counter()
            ran = mcts.simulate(self.tree, self.evaluator, self.tuning, self.dice, wanted)
            done, now = done + ran, time.perf_counter()
            if ran < wanted or done >= simulations or now >= deadline:
                return done
            # Half of the time left, so that a slice may run at half speed and still end in time.
            next_seconds = min(SLICE_SECONDS, (deadline - now) / 2)
            wanted = self._slice = max(FIRST_SLICE, int(ran / (now - started) * next_seconds))

    @property
    def best_move(self) -> str:
        return TEXT_OF_MOVE[self.tree.nodes[mcts.best_child(self.tree, self.tuning.caution)].move]

    def reports(self) -> dict[str, MoveReport]:
        """A report for each move that the evaluator kept."""
        root = self.tree.nodes[ROOT]
        reports = {}
        for child in range(root.first_child, root.first_child + root.children):
            node = self.tree.nodes[child]
            proof = None if node.proof == UNPROVEN else int(node.proof)
            mean = float(node.average) if node.visits or self.settings.guide == "value" else None
            value = mean if proof is None else float(proof)
            reports[TEXT_OF_MOVE[node.move]] = MoveReport(int(node.visits), value, proof)
        return reports
