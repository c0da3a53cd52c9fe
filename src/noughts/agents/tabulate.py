"""Makes a table of an agent that can only be asked, and may fail, hang or answer at random."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

import numpy as np

from noughts.agents.agent import ForfeitError, StoppedError
from noughts.agents.table import TableAgent, in_proportion
from noughts.games.game import Game, Position
from noughts.runtime.parallel import ordered_map
from noughts.runtime.progress import progress

# Answers that differ by less than this are the same, but for rounding.
SAME = 1e-6
# The agent's own time that goes into looking for answers that vary, and then into sampling them.
LOOKING_SECONDS, SAMPLING_SECONDS = 5.0, 30.0
LOOKING_ANSWERS = 250_000
# One request may take this long, and a position whose one answer takes longer is not asked again.
SLICE_SECONDS = 0.5
FEW_SAMPLES = 16


def many_samples(ply: int) -> int:
    """The first plies have few positions, and decide the most games."""
    return max(4096 >> ply, 200)


class Sample(NamedTuple):
    """The answers to one question, asked several times."""

    total: list[float]
    """The sum of their probabilities, for each action."""
    answers: int
    varied: bool
    seconds: float
    unmasked: list[float] | None = None
    """The first answer as it was given, if that was a weight for each move."""


class Questioning:
    def __init__(self, game: Game, ask: Callable[[Position, int], Sample]) -> None:
        self._game, self._tree, self._ask = game, game.tree, ask
        self._first, self._total, self._unmasked = np.zeros((3, *game.tree.legal.shape))
        self._seconds = np.zeros(game.tree.decisions)
        self._faults: dict[int, ForfeitError] = {}
        self._varied = False

    def ask_once(self, rows: Iterable[int], workers: int = 1) -> None:
        """Those not yet asked, until the agent hangs or dies. After twice, it is asked no more."""
        done = self._first.any(axis=1)
        rows = [row for row in rows if not done[row] and row not in self._faults]
        if len(self._stops) < 2:
            with suppress(StoppedError):
                ask = self._ask_first
                asked = map(ask, rows) if workers == 1 else ordered_map(ask, rows, workers)
                list(progress(asked, "Asking", len(rows)))

    def _ask_first(self, row: int) -> None:
        try:
            sample = self._ask(self._tree.positions[row], 1)
        except ForfeitError as error:
            self._faults[row] = error
            if isinstance(error, StoppedError):
                raise
        else:
            self._first[row] = self._total[row] = sample.total
            self._unmasked[row], self._seconds[row] = sample.unmasked or 0, sample.seconds

    def sample(self) -> None:
        """Asks again and again, most of all where its own play leads, to find its rare moves."""
        every, spent, asked = range(self._tree.decisions), 0.0, 0
        questions = chain(
            ((row, 1) for row in reversed(every)),
            ((row, FEW_SAMPLES) for rows in self.reached() for row in rows),
            ((row, many_samples(self._tree.ply[row])) for rows in self.reached() for row in rows),
            ((row, FEW_SAMPLES) for row in every if self._varied),
        )
        has_a_choice = self._tree.legal.sum(axis=1) > 1
        worth_asking = self._first.any(axis=1) & has_a_choice & (self._seconds < SLICE_SECONDS)
        with suppress(StoppedError):
            for row, times in () if self._stops else questions:
                has_looked = spent > LOOKING_SECONDS or asked > LOOKING_ANSWERS
                if spent > SAMPLING_SECONDS if self._varied else has_looked:
                    return
                if worth_asking[row] and row not in self._faults:
                    spent += self._ask_again(row, int(times))
                    asked += times

    def _ask_again(self, row: int, times: int) -> float:
        try:
            sample = self._ask(self._tree.positions[row], times)
        except StoppedError:
            raise
        except ForfeitError as error:
            self._faults[row], self._total[row], self._varied = error, 0, True
            return 0.0
        change = np.abs(np.divide(sample.total, sample.answers) - self._first[row]).max()
        self._varied |= sample.varied or bool(change > SAME)
        self._total[row] += sample.total
        return sample.seconds

    def reached(self) -> Iterator[list[int]]:
        """It follows the answers as they come in."""
        return self._tree.reached(self._total)

    @property
    def _stops(self) -> list[ForfeitError]:
        return [one for one in self._faults.values() if isinstance(one, StoppedError)]

    @property
    def fault(self) -> ForfeitError | None:
        """The one that stopped it, or else that on the emptiest board."""
        return next(chain(self._stops, map(self._faults.get, sorted(self._faults))), None)

    def table(self) -> TableAgent:
        moves = in_proportion(self._total) if self._varied else self._first
        predictions = self._unmasked if self._unmasked.any() else None
        table = TableAgent(moves, None, predictions, not self._varied, game=self._game.name)
        if self._faults:
            answered = f"{moves.any(axis=1).sum():,} of the {len(moves):,} positions"
            table.fault = f"{str(self.fault).removesuffix('.')}. It answered {answered}."
        return table
