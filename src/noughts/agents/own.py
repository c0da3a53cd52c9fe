"""A user's own agent: an object with a method `probabilities`, for any game."""

import functools
import math
import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from noughts.agents.agent import Agent, View
from noughts.agents.clock import Clock
from noughts.agents.table import TableAgent, in_proportion
from noughts.games.game import Position, get_game
from noughts.games.registry import GameName
from noughts.runtime.errors import NoughtsError


@dataclass(eq=False, repr=False)
class AskedAgent(Agent):
    """For a game with too many positions to ask about them all beforehand."""

    ask: Callable[[Position], list[float]]
    independent: ClassVar[bool] = False

    @functools.cached_property
    def _rng(self) -> random.Random:
        return random.Random(self.seed)

    def choose(self, position: Position, clock: Clock | None) -> str:
        chances = self._chances(position)
        return self._rng.choices(list(chances), list(chances.values()))[0]

    def view(self, position: Position, clock: Clock | None) -> View:
        chances = self._chances(position)
        best = max(chances, key=chances.__getitem__)
        return View(best, {move: {"probability": chance} for move, chance in chances.items()})

    def _chances(self, position: Position) -> dict[str, float]:
        weights = np.array(self.ask(position))[position.action_mask()]
        return dict(zip(position.legal, (weights / weights.sum()).tolist(), strict=True))


def from_object(agent: Any, game: GameName) -> Agent:
    if get_game(game).solved:
        return table_of(game, [ask(agent, at) for at in get_game(game).tree.open_positions])
    return AskedAgent(functools.partial(ask, agent), game=game)


def table_of(game: GameName, answers: list[list[float]]) -> TableAgent:
    """Like any classifier's, its weight on illegal moves is masked."""
    weights, legal = np.array(answers), get_game(game).tree.legal
    return TableAgent(in_proportion(weights * legal), weights, "predictions", game=game)


def ask(agent: Any, position: Position) -> list[float]:
    """Its weight for each action, checked."""
    try:
        answer = agent.probabilities(position)
    except Exception as error:
        error.add_note(f"on the board {position.board}")
        raise
    game = get_game(position.game)
    try:
        if isinstance(answer, Mapping):
            by_move = {game.text_of(move): weight for move, weight in answer.items()}
            weights = [] if None in by_move else [float(by_move.get(at, 0)) for at in game.moves]
        else:
            weights = [] if isinstance(answer, str) else [float(weight) for weight in answer]
    except (TypeError, ValueError):
        weights = []
    if len(weights) != len(game.moves):
        fault = f"should be {len(game.moves)} numbers, or a dict from moves to numbers"
    elif not (min(weights) >= 0 and math.isfinite(sum(weights))):
        fault = "should be finite, and not below 0"
    elif not any(weights[game.actions[move]] for move in position.legal):
        fault = "give no legal move a chance"
    else:
        return weights
    raise NoughtsError(
        f"on the board {position.board}, its probabilities {fault}: {repr(answer)[:80]}"
    )
