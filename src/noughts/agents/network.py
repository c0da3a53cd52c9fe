"""An agent that plays the legal move which its network rates highest, with no search."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from noughts.agents.agent import Agent, View
from noughts.agents.clock import Clock
from noughts.agents.store import Stored
from noughts.agents.table import TableAgent, best_moves, lowest
from noughts.games.catalog import get_game
from noughts.games.game import SEATS, Position, Seat
from noughts.games.registry import GameName
from noughts.games.tree import Floats
from noughts.search.batched import Planes
from noughts.search.evaluator import Net
from noughts.search.network import KIND, PolicyAndValue, outputs, policy


@dataclass(eq=False, repr=False)
class NetworkAgent(Agent):
    net: Net
    gives_values: bool
    """Whether its outputs are Q-values, and not a policy's logits."""

    def choose(self, position: Position, clock: Clock | None) -> str:
        return str(self.view(position, clock).move)

    def view(self, position: Position, clock: Clock | None) -> View:
        actions = get_game(self.game).actions
        scores = self._scores(position.observation()[None])[0]
        key = "value" if self.gives_values else "prediction"
        move = max(position.legal, key=lambda move: scores[actions[move]])
        return View(move, {at: {key: float(scores[actions[at]])} for at in position.legal})

    def table(self, seats: Sequence[Seat] = SEATS) -> TableAgent:
        scores = self._scores(_every_observation(self.game))
        moves = lowest(best_moves(scores, get_game(self.game).tree.legal, 0.0))
        values = scores if self.gives_values else None
        predictions = None if self.gives_values else scores
        return TableAgent(moves, values, predictions, game=self.game, name=self.name).table(seats)

    def stored(self) -> Stored:
        details = {"shape": self.net.shape, "gives_values": self.gives_values}
        return Stored(KIND, self.game, details, dict(self.net.arrays))

    def _scores(self, observations: Planes) -> Floats:
        """Return each action's Q-value or probability, with a row for each observation."""
        scores = outputs(self.net, observations)[:, :-1]
        if not self.gives_values:
            scores = policy(scores, observations)
        return scores.astype(np.float64)


@functools.cache
def _every_observation(game: GameName) -> Planes:
    return np.array([position.observation() for position in get_game(game).tree.open_positions])


def from_stored(stored: Stored, game: GameName) -> NetworkAgent:
    net = Net(KIND, stored.details["shape"] | {"side": get_game(game).side}, stored.arrays)
    PolicyAndValue(guide=KIND).check(net)
    return NetworkAgent(net, stored.details["gives_values"], game=game)
