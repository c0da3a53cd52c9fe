"""Tunes a search's settings by the results of games.

Each step moves every setting up or down at random, plays that against the opposite, and goes a
little towards the winner. So the games needed hardly grow with the number of settings.

Source: Spall, "Simultaneous Perturbation Stochastic Approximation" (1992), as in fishtest.
"""

import functools
import math
from collections.abc import Iterator, Mapping
from itertools import islice, permutations
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field, PositiveFloat
from pydantic.fields import FieldInfo

from noughts.agents.referee import Referee
from noughts.agents.searching import SearchAgent
from noughts.games.game import SEATS
from noughts.games.tree import Floats
from noughts.learn.learner import Context, Snapshot
from noughts.learn.search.learner import SearchEntry
from noughts.learn.search.lines import Line, balanced_openings
from noughts.parallel.threads import ordered_map
from noughts.search.settings import SearchConfig
from noughts.support.errors import NoughtsError, suggest
from noughts.support.progress import progress
from noughts.support.seeds import derive, generator

PAIRS_PER_STEP = 8
# A short search is enough to pass over the openings that decide a game by themselves.
SIMULATIONS_TO_JUDGE_AN_OPENING = 200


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
        unknown = sorted(self.tune.keys() - set(numbers))
        if unknown:
            raise NoughtsError(
                f"tune: '{unknown[0]}' is no number of this search. {suggest(unknown[0], numbers)}"
            )
        return config

    def learn(self, context: Context) -> Iterator[Snapshot]:
        agent = self.assembled(context)
        player = agent.changed(simulations=self.tuning_simulations)
        rng = generator(context.seed, "spsa")
        judge = agent.changed(simulations=SIMULATIONS_TO_JUDGE_AN_OPENING)
        opening_plies = 1 if context.game.solved else 5
        openings = balanced_openings(judge, opening_plies, rng)

        # A point has a value for each setting that is tuned, in the order of `tune`.
        point = np.array([float(agent.config.as_dict()[key]) for key in self.tune])
        shift_sizes = np.array(list(self.tune.values()))
        path = []
        for pairs_done in progress(range(0, self.pairs, PAIRS_PER_STEP), "Tuning"):
            count = min(PAIRS_PER_STEP, self.pairs - pairs_done)
            lines = list(islice(openings, count))
            shifts = shift_sizes * rng.choice([-1, 1], (count, len(shift_sizes)))
            pairs = [
                _Pair(self._at(player, point + shift), self._at(player, point - shift), line)
                for shift, line in zip(shifts, lines, strict=True)
            ]
            play = functools.partial(_lead, derive(context.seed, pairs_done))
            leads = np.array(list(ordered_map(play, pairs)))
            point = self._within_limits(agent, point + (self.rate * leads) @ shifts)
            path.append(point)

        # The mean of the later points is steadier than the last (Polyak and Juditsky, 1992).
        later_half = path[len(path) // 2 :]
        tuned = self._at(agent, np.mean(later_half, axis=0))
        metrics = {f"tuned/{key}": tuned.config.as_dict()[key] for key in self.tune}
        yield Snapshot(None, tuned, metrics)

    def _at(self, agent: SearchAgent, point: Floats) -> SearchAgent:
        """Return the agent with the point's values. A setting that is a whole number stays one."""
        current = agent.config.as_dict()
        values = self._within_limits(agent, point).tolist()
        settings = {}
        for key, value in zip(self.tune, values, strict=True):
            settings[key] = round(value) if isinstance(current[key], int) else round(value, 3)
        return agent.changed(**settings)

    def _within_limits(self, agent: SearchAgent, point: Floats) -> Floats:
        """Return the nearest point whose values the settings allow."""
        fields = type(agent.config.search).model_fields | type(agent.config.evaluator).model_fields
        lowest, highest = np.array([_limits(fields[key]) for key in self.tune]).T
        return np.asarray(np.clip(point, lowest, highest))


def _limits(field: FieldInfo) -> tuple[float, float]:
    """Return the least and the greatest value that a setting's declaration allows."""
    lowest = -math.inf
    highest = math.inf
    for constraint in field.metadata:
        lowest = max(lowest, getattr(constraint, "ge", lowest))
        highest = min(highest, getattr(constraint, "le", highest))
    return lowest, highest


class _Pair(NamedTuple):
    """An opening, and the two agents that play it: a shift's way from the point, and opposite."""

    plus: SearchAgent
    minus: SearchAgent
    opening: Line


def _lead(seed: int, pair: _Pair) -> int:
    """Play the opening from both seats, and return the wins of `plus` less its losses."""
    lead = 0
    for plus_seat, minus_seat in permutations(SEATS):
        players = {plus_seat: pair.plus.fresh(seed), minus_seat: pair.minus.fresh(seed)}
        result = Referee(pair.plus.game, pair.opening).play(players)
        if result == plus_seat:
            lead += 1
        elif result == minus_seat:
            lead -= 1
    return lead
