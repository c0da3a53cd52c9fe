"""A table that learns from the games that a person plays against it, as the published ones do."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Final, Literal, Self, get_args

import numpy as np

from noughts.agents.agent import Agent
from noughts.agents.store import Stored
from noughts.agents.table import TableAgent, greedy
from noughts.games.game import SEATS, Seat, get_game, new_game
from noughts.games.tree import Floats
from noughts.learn.tabular.model_free import ModelFree
from noughts.support.errors import NoughtsError
from noughts.support.seeds import derive
from noughts.support.settings import ITSELF, validate

Method = Literal["monte_carlo", "sarsa", "q_learning"]
GAME: Final = "tictactoe"
NAME = "your pupil"
MAX_PRACTICE = 2_000_000
# A step so long that one game shows, and practice that meets every position.
SETTINGS = {"alpha": 0.5, "epsilon": 0.3, "epsilon_end": 0.0, "exploring_starts": True}
INHERITED = ("algorithm", "discount", "win_reward", "draw_reward", "loss_reward")


@dataclass(frozen=True)
class Change:
    board: str
    move: str
    before: float
    after: float


@dataclass(frozen=True)
class Pupil:
    """It never changes: each lesson gives a new one."""

    settings: ModelFree
    agent: TableAgent
    lessons: int = 0

    @classmethod
    def of(cls, start: Agent | None, made_with: Mapping[str, Any], **changes: object) -> Self:
        """It goes on with the method and the rewards that made `start`, unless they are changed."""
        table = start.table() if start else greedy(GAME, np.zeros(get_game(GAME).tree.legal.shape))
        if start and table.values is None:
            raise NoughtsError(f"{start.name} keeps no values to go on from. Tabular agents do.")
        given: dict[str, Any] = {"algorithm": "q_learning", "opponent": ITSELF, **SETTINGS}
        if made_with.get("algorithm") in get_args(Method):
            given |= {key: made_with[key] for key in INHERITED}
        elif "discount" in made_with:
            # These pay 1 for a win. Value iteration discounts even the last move's reward.
            scale = made_with["discount"] if made_with["algorithm"] == "value_iteration" else 1
            given |= {"discount": made_with["discount"], "win_reward": scale, "loss_reward": -scale}
            given |= {"draw_reward": scale * made_with.get("draw_reward", 0)}
        elif table.values is not None and (top := np.nanmax(np.abs(table.values))) > 0:
            given |= {"win_reward": float(top), "loss_reward": -float(top)}
        given |= {key: value for key, value in changes.items() if value is not None}
        table = TableAgent(table.complete(), table.values, game=GAME, name=NAME)
        return cls(validate(given, NAME, ModelFree), table)

    def after_game(self, moves: Sequence[str], seat: Seat) -> Self:
        if new_game(GAME, moves=moves).result is None:
            raise NoughtsError("It learns only from a finished game.")
        game = get_game(GAME)
        actions = [game.actions[move] for move in moves]
        return self._with(self.settings.study(game.tree, self._q, actions, SEATS.index(seat)))

    def after_practice(self, games: int) -> Self:
        if not 1 <= games <= MAX_PRACTICE:
            raise NoughtsError(f"It can practise for 1 to {MAX_PRACTICE:,} games at a time.")
        settings = self.settings.model_copy(update={"episodes": games})
        seed = derive(self.lessons, "practice")
        return self._with(settings.practise(get_game(GAME).tree, self._q, seed))

    def changes_since(self, earlier: "Pupil") -> list[Change]:
        """The first plies first."""
        game, old, new = get_game(GAME), earlier._q, self._q
        return [
            Change(game.tree.positions[row].board, game.moves[at], old[row, at], new[row, at])
            for row, at in np.argwhere(old != new).tolist()
        ]

    def stored(self) -> Stored:
        stored = self.agent.stored()
        made_with = self.settings.model_dump(include=set(INHERITED))
        return replace(stored, details=stored.details | {"made_with": made_with})

    @property
    def _q(self) -> Floats:
        assert self.agent.values is not None
        return self.agent.values

    def _with(self, q: Floats) -> Self:
        """Where it has learned nothing it plays as before, which need not be by its top value."""
        learned = (q != self._q).any(axis=1, keepdims=True)
        moves = np.where(learned, greedy(GAME, q).probabilities, self.agent.probabilities)
        agent = TableAgent(moves, q, game=GAME, name=NAME)
        return replace(self, agent=agent, lessons=self.lessons + 1)
