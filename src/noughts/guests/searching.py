"""A user's `evaluate` as the evaluator of the search."""

import functools
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from noughts.agents.searching import SearchAgent
from noughts.agents.subject import SAME
from noughts.agents.table import CHANCE, MEMORY, TableAgent
from noughts.games.catalog import get_game
from noughts.games.game import SEATS, Seat
from noughts.search.batched import SETTINGS, Judgement
from noughts.search.evaluator import Net
from noughts.search.settings import SearchConfig

if TYPE_CHECKING:
    from noughts.guests.agent import OwnAgent

ROWS_PER_REQUEST = 128


@dataclass(eq=False, repr=False, kw_only=True)
class OwnSearchAgent(SearchAgent):
    """A search whose priors and values come from a user's code, which runs in another process."""

    model: "OwnAgent"
    workers: ClassVar = 1

    def fresh(self, seed: int) -> Self:
        return SearchAgent.fresh(self.on(self.model.fresh(seed)), seed)

    def on(self, model: "OwnAgent") -> Self:
        """Return the same search on another copy of the user's model."""
        return replace(self, model=model, net=_as_net(model))

    def sharing(self, is_shared: bool) -> Self:
        return self.on(self.model.sharing(is_shared))

    def close(self) -> None:
        self.model.close()

    def unload(self) -> None:
        self.model.unload()

    def table(self, seats: Sequence[Seat] = SEATS) -> TableAgent:
        """Search every position. Each is evaluated first, in two orders, to see if answers vary."""
        positions = get_game(self.game).tree.open_positions
        planes = np.array([position.observation().ravel() for position in positions])
        with self.blamed():
            forwards, drew = self._judge_all(planes)
            backwards, _ = self._judge_all(planes[::-1])
        rows = {row.tobytes(): at for at, row in enumerate(planes)}

        def look_up(observations: NDArray[np.float32]) -> Judgement:
            found = forwards[[rows[row.tobytes()] for row in observations]]
            return found[:, :-1], found[:, -1]

        net = Net("batch", {}, {}, look_up)
        table = SearchAgent(self.config, net, game=self.game, name=self.name).table(seats)
        # A network's sums differ in the last digits with a row's place in its batch.
        differs = np.abs(forwards - backwards[::-1]).max() > 100 * SAME
        caveat = None
        if drew:
            caveat = CHANCE
        elif differs:
            caveat = MEMORY
        return replace(table, caveat=caveat, doubts=self.doubts)

    def _judge_all(self, planes: NDArray[np.float32]) -> tuple[NDArray[np.float64], bool]:
        """Return a fresh copy's priors and value for each row, and whether it used chance."""
        with closing(self.model.sharing(False)) as model:
            starts = range(0, len(planes), ROWS_PER_REQUEST)
            parts = [_judge(model, planes[at : at + ROWS_PER_REQUEST]) for at in starts]
            drew = model.call("its generators", "has_drawn")
        return np.concatenate([np.column_stack(part) for part in parts]), bool(drew)


def with_search(model: "OwnAgent") -> OwnSearchAgent:
    net = _as_net(model)
    config = SearchConfig.of(SETTINGS, net.kind)
    return OwnSearchAgent(
        config, net, model=model, game=model.game, name=model.name, doubts=model.doubts
    )


def _as_net(model: "OwnAgent") -> Net:
    return Net("batch", {}, {}, functools.partial(_judge, model))


def _judge(model: "OwnAgent", observations: NDArray[np.float32]) -> Judgement:
    # A row travels to the other process as a text of 0s and 1s.
    digits = observations.astype(np.uint8) + np.uint8(ord("0"))
    about = f"a batch of {len(digits)} boards, the first of them {_board_in(observations[0])}"
    given = model.call(about, "evaluate", [row.tobytes().decode() for row in digits])
    return np.array(given["priors"]), np.array(given["values"])


def _board_in(observation: NDArray[np.float32]) -> str:
    own, other, _ = observation.reshape(3, -1) > 0
    marks = "xo" if own.sum() == other.sum() else "ox"
    return "".join(np.select([own, other], list(marks), "."))
