"""Tunes numbers by the results of games: a search's settings here, or a bot's in `noughts tune`.

Each step moves every setting up or down at random, plays that against the opposite, and goes a
little towards the winner. So the games needed hardly grow with the number of settings.

Source: Spall, "Simultaneous Perturbation Stochastic Approximation" (1992), as in fishtest.
"""

import functools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import permutations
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
from noughts.support.seeds import generator

PAIRS_PER_STEP = 8
# A short search is enough to pass over the openings that decide a game by themselves.
SIMULATIONS_TO_JUDGE_AN_OPENING = 200


class Space(NamedTuple):
    """Where SPSA looks. Like a point, each array has a value for each number that is tuned."""

    start: Floats
    shifts: Floats
    """How far each number is moved up or down for a pair of games, at first."""
    last_shifts: Floats
    """The same at the end. Smaller shifts find a sharp peak better, but the games say less."""
    lowest: Floats
    highest: Floats

    def nearest(self, points: Floats) -> Floats:
        """Return the nearest points that lie within the limits."""
        return np.asarray(np.clip(points, self.lowest, self.highest))


def steps_of_spsa(
    space: Space,
    pairs: int,
    rate: float,
    rng: np.random.Generator,
    leads: Callable[[Floats, Floats], Sequence[int]],
) -> Iterator[Floats]:
    """Yield the point after each step, until that many pairs of games have been played.

    `leads` gets two arrays with a point in each row. It plays a pair of games between the two
    points of each row, and returns the wins of the first less its losses.
    """
    point = space.start
    for pairs_done in range(0, pairs, PAIRS_PER_STEP):
        count = min(PAIRS_PER_STEP, pairs - pairs_done)
        sizes = space.shifts * (space.last_shifts / space.shifts) ** (pairs_done / pairs)
        shifts = sizes * rng.choice([-1, 1], (count, len(point)))
        plus = space.nearest(point + shifts)
        minus = space.nearest(point - shifts)
        gradient = np.array(leads(plus, minus)) @ shifts
        point = space.nearest(point + rate * gradient)
        yield point


def steps_needed(pairs: int) -> int:
    return math.ceil(pairs / PAIRS_PER_STEP)


def settled(path: Sequence[Floats]) -> Floats:
    """Return the mean of the later points, which is steadier than the last.

    Source: Polyak and Juditsky, "Acceleration of Stochastic Approximation by Averaging" (1992).
    """
    later_half = path[len(path) // 2 :]
    return np.asarray(np.mean(later_half, axis=0))


class Spsa(SearchEntry):
    """A searching agent whose settings are tuned by SPSA. It takes all that a `search` takes."""

    algorithm: Literal["spsa"]  # type: ignore[assignment]
    tune: dict[str, PositiveFloat] = Field(min_length=1)  # type: ignore[assignment]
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

        def leads(plus: Floats, minus: Floats) -> list[int]:
            pairs = [
                _Pair(self._at(player, above), self._at(player, below), next(openings))
                for above, below in zip(plus, minus, strict=True)
            ]
            play = functools.partial(_lead, int(rng.integers(2**63)))
            return list(ordered_map(play, pairs))

        steps = steps_of_spsa(self._space(agent), self.pairs, self.rate, rng, leads)
        path = list(progress(steps, "Tuning", steps_needed(self.pairs)))
        tuned = self._at(agent, settled(path))
        metrics = {f"tuned/{key}": tuned.config.as_dict()[key] for key in self.tune}
        yield Snapshot(None, tuned, metrics)

    def _at(self, agent: SearchAgent, point: Floats) -> SearchAgent:
        """Return the agent with the point's values. A setting that is a whole number stays one."""
        current = agent.config.as_dict()
        settings = {}
        for key, value in zip(self.tune, point.tolist(), strict=True):
            settings[key] = round(value) if isinstance(current[key], int) else round(value, 3)
        return agent.changed(**settings)

    def _space(self, agent: SearchAgent) -> Space:
        """Start from the agent's own settings, and keep to the values that they allow."""
        start = np.array([float(agent.config.as_dict()[key]) for key in self.tune])
        fields = type(agent.config.search).model_fields | type(agent.config.evaluator).model_fields
        lowest, highest = np.array([_limits(fields[key]) for key in self.tune]).T
        shifts = np.array(list(self.tune.values()))
        return Space(start, shifts, shifts, lowest, highest)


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
