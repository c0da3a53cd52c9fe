"""Tunes a search's settings by the results of games.

Each step moves every setting up or down at random, plays that against the opposite, and goes a
little towards the winner. So the games needed hardly grow with the number of settings.

Source: Spall, "Simultaneous Perturbation Stochastic Approximation" (1992), as in fishtest.
"""

import functools
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any, Literal

import numpy as np
from pydantic import Field, PositiveFloat

from noughts.agents.searching import SearchAgent
from noughts.games.game import new_game
from noughts.learn.learner import Context, Snapshot
from noughts.learn.search.learner import SearchEntry
from noughts.learn.search.lines import GLANCE, Line, balanced_openings
from noughts.parallel.threads import ordered_map
from noughts.search.settings import SearchConfig
from noughts.support.errors import NoughtsError, suggest
from noughts.support.progress import progress
from noughts.support.seeds import derive, generator

PAIRS_PER_STEP = 8


class Spsa(SearchEntry):
    """A searching agent whose settings are tuned by SPSA. It takes all that a `search` takes."""

    algorithm: Literal["spsa"]  # type: ignore[assignment]
    tune: dict[str, PositiveFloat] = Field(min_length=1)
    """The settings to tune, and how far to move each: about as far as costs 10 Elo."""
    pairs: int = Field(default=2000, ge=1, le=10**7)
    """Pairs of games to tune on."""
    tuning_simulations: int = Field(default=2000, ge=1, le=10**7)
    """Simulations for each move of those games."""
    rate: float = Field(default=0.02, gt=0, le=1)
    """The share of its move that a setting keeps, for each game that was won by it."""

    def search_config(self, inputs: Mapping[str, SearchConfig]) -> SearchConfig:
        config = super().search_config(inputs)
        numbers = [key for key, value in config.as_dict().items() if type(value) in (int, float)]
        for key in sorted(self.tune.keys() - set(numbers)):
            raise NoughtsError(
                f"tune: '{key}' is no number of this search. {suggest(key, numbers)}"
            )
        return config

    def learn(self, context: Context) -> Iterator[Snapshot]:
        agent, rng = self.assembled(context), generator(context.seed, "spsa")
        sizes, plies = np.array(list(self.tune.values())), 1 if context.game.solved else 5
        point = np.array([float(agent.config.as_dict()[key]) for key in self.tune])
        openings = balanced_openings(agent.changed(simulations=GLANCE), plies, rng)
        player, path = agent.changed(simulations=self.tuning_simulations), []
        for first in progress(range(0, self.pairs, PAIRS_PER_STEP), "Tuning"):
            lines = list(islice(openings, min(PAIRS_PER_STEP, self.pairs - first)))
            shifts = sizes * rng.choice([-1, 1], (len(lines), len(sizes)))
            sides = [[self._at(player, point + way * shift) for way in (1, -1)] for shift in shifts]
            play = functools.partial(_lead, derive(context.seed, first))
            leads = np.array(list(ordered_map(play, zip(sides, lines, strict=True))))
            point = self._within_limits(agent, point + self.rate * leads @ shifts)
            path.append(point)
        # The mean of the later points is steadier than the last (Polyak and Juditsky, 1992).
        tuned = self._at(agent, np.mean(path[len(path) // 2 :], axis=0))
        yield Snapshot(
            None, tuned, {f"tuned/{key}": tuned.config.as_dict()[key] for key in self.tune}
        )

    def _at(self, agent: SearchAgent, point: Any) -> SearchAgent:
        now, values = agent.config.as_dict(), self._within_limits(agent, point).tolist()
        digits = [None if type(now[key]) is int else 3 for key in self.tune]
        return agent.changed(**dict(zip(self.tune, map(round, values, digits), strict=True)))

    def _within_limits(self, agent: SearchAgent, point: Any) -> Any:
        fields = type(agent.config.search).model_fields | type(agent.config.evaluator).model_fields

        def limits(name: str, beyond: float) -> list[float]:
            marks = ([*fields[key].metadata] for key in self.tune)
            return [
                next((getattr(m, name) for m in own if hasattr(m, name)), beyond) for own in marks
            ]

        return np.clip(point, limits("ge", -np.inf), limits("le", np.inf))


def _lead(seed: int, task: tuple[list[SearchAgent], Line]) -> int:
    """The first agent's wins less its losses, with an opening played from both seats."""
    (agents, line), lead = task, 0
    for seats in ("xo", "ox"):
        players = dict(zip(seats, (agent.fresh(seed) for agent in agents), strict=True))
        position = new_game(agents[0].game, moves=line)
        while position.result is None:
            position = position.play(players[position.mover].choose(position, None))
        lead += (position.result == seats[0]) - (position.result == seats[1])
    return lead
