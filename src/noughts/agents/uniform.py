"""`random`: any legal move."""

import functools
from random import Random

from noughts.agents.agent import Agent
from noughts.agents.clock import Clock
from noughts.agents.table import TableAgent, evenly
from noughts.games.game import Game, Position


class RandomAgent(Agent):
    @functools.cached_property
    def _rng(self) -> Random:
        return Random(self.seed)

    def choose(self, position: Position, clock: Clock | None) -> str:
        return self._rng.choice(position.legal)


def random(game: Game) -> Agent:
    if game.solved:
        return TableAgent(evenly(game.tree.legal), game=game.name)
    return RandomAgent(game=game.name)
