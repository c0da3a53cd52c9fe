"""A user's `evaluate` as the evaluator of the search."""

import functools
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from noughts.agents.clock import Clock
from noughts.agents.own.agent import OwnAgent
from noughts.agents.own.remote import Remote
from noughts.agents.own.submission import Submission
from noughts.agents.searching import SearchAgent
from noughts.agents.table import TableAgent
from noughts.agents.tabulate import SAME
from noughts.games.game import Position, get_game
from noughts.search.batched import SETTINGS, Judgement
from noughts.search.evaluator import Net
from noughts.search.settings import SearchConfig

# So many observations of a solved game fit into a pipe.
ROWS_PER_REQUEST = 128


@dataclass(eq=False, repr=False, kw_only=True)
class OwnSearchAgent(SearchAgent):
    code: Submission | Remote
    workers: ClassVar = 1

    def choose(self, position: Position, clock: Clock | None) -> str:
        self.code.spent = 0
        return super().choose(position, clock)

    def table(self) -> TableAgent:
        """Every position is evaluated beforehand, and twice, to see whether its answers vary."""
        planes = np.array(
            [at.observation().ravel() for at in get_game(self.game).tree.open_positions]
        )
        with self.blamed():
            once, again = (np.hstack(_judge_all(self.code, planes)) for _ in range(2))
        rows = {row.tobytes(): at for at, row in enumerate(planes)}

        def look_up(observations: NDArray[np.float32]) -> Judgement:
            found = once[[rows[row.tobytes()] for row in observations]]
            return found[:, :-1], found[:, -1]

        searching = SearchAgent(
            self.config, Net("batch", {}, {}, look_up), game=self.game, name=self.name
        )
        return replace(searching.table(), exact=bool(np.abs(once - again).max() <= SAME))


def with_search(agent: OwnAgent) -> OwnSearchAgent:
    net = Net("batch", {}, {}, functools.partial(_judge, agent.code))
    config = SearchConfig.of(SETTINGS, net.kind)
    return OwnSearchAgent(config, net, code=agent.code, game=agent.game, name=agent.name)


def _judge(code: Submission | Remote, observations: NDArray[np.float32]) -> Judgement:
    digits = observations.astype(np.uint8) + np.uint8(ord("0"))
    priors, values = code.call("evaluate", [row.tobytes().decode() for row in digits])
    return np.array(priors), np.array(values)


def _judge_all(code: Submission | Remote, planes: NDArray[np.float32]) -> Judgement:
    starts = range(0, len(planes), ROWS_PER_REQUEST)
    priors, values = zip(
        *(_judge(code, planes[at : at + ROWS_PER_REQUEST]) for at in starts), strict=True
    )
    return np.concatenate(priors), np.concatenate(values)[:, None]
