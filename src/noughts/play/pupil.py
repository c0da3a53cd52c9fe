"""A table that learns from the games that a person plays against it, as the published ones do."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Final, Literal, Self, get_args

import numpy as np

from noughts.agents.agent import Agent
from noughts.agents.store import Stored
from noughts.agents.table import TableAgent, greedy
from noughts.games.catalog import get_game, new_game
from noughts.games.game import SEATS, Seat
from noughts.games.tree import Floats
from noughts.learn.tabular.model_free import Algorithm, ModelFree
from noughts.support.errors import NoughtsError
from noughts.support.seeds import derive
from noughts.support.settings import ITSELF, validate

Method = Literal["monte_carlo", "sarsa", "q_learning"]
GAME: Final = "tictactoe"
NAME = "your pupil"
MAX_PRACTICE = 2_000_000
# The step is long so that one game shows, and exploring starts let practice meet every position.
SETTINGS = {"alpha": 0.5, "epsilon": 0.3, "epsilon_end": 0.0, "exploring_starts": True}
INHERITED = ("algorithm", "discount", "win_reward", "draw_reward", "loss_reward")


@dataclass(frozen=True)
class Change:
    """What a lesson did to the value of one move."""

    board: str
    move: str
    before: float
    after: float


@dataclass(frozen=True)
class Pupil:
    """A table of values and the way it learns. It never changes: a lesson gives a new pupil."""

    settings: ModelFree
    agent: TableAgent
    lessons: int = 0

    @classmethod
    def of(cls, start: Agent | None, made_with: Mapping[str, Any], **changes: object) -> Self:
        """Goes on with the method and the rewards that made `start`, unless they are changed."""
        if start is None:
            table = greedy(GAME, np.zeros(get_game(GAME).tree.legal.shape))
        else:
            table = start.table()
            if table.values is None:
                raise NoughtsError(
                    f"{start.name} keeps no values to go on from. Tabular agents do."
                )
        given = {
            "algorithm": "q_learning",
            "opponent": ITSELF,
            **SETTINGS,
            **_inherited_settings(made_with, table.values),
            **{key: value for key, value in changes.items() if value is not None},
        }
        agent = TableAgent(table.complete(), table.values, game=GAME, name=NAME)
        return cls(validate(given, NAME, ModelFree), agent)

    def after_game(self, moves: Sequence[str], seat: Seat) -> Self:
        if new_game(GAME, moves=moves).result is None:
            raise NoughtsError("It learns only from a finished game.")
        game = get_game(GAME)
        actions = [game.actions[move] for move in moves]
        q = self.settings.study(game.tree, self._q, actions, SEATS.index(seat))
        return self._with_values(q)

    def after_practice(self, games: int) -> Self:
        if not 1 <= games <= MAX_PRACTICE:
            raise NoughtsError(f"It can practise for 1 to {MAX_PRACTICE:,} games at a time.")
        settings = self.settings.model_copy(update={"episodes": games})
        seed = derive(self.lessons, "practice")
        q = settings.practise(get_game(GAME).tree, self._q, seed)
        return self._with_values(q)

    def changes_since(self, earlier: "Pupil") -> list[Change]:
        """Lists the values that differ, from the start of the game onwards."""
        game = get_game(GAME)
        return [
            Change(
                board=game.tree.positions[row].board,
                move=game.moves[action],
                before=earlier._q[row, action],
                after=self._q[row, action],
            )
            for row, action in np.argwhere(earlier._q != self._q).tolist()
        ]

    def stored(self) -> Stored:
        stored = self.agent.stored()
        made_with = self.settings.model_dump(include=set(INHERITED))
        origin = {"made_with": made_with, "alpha": self.settings.alpha, "lessons": self.lessons}
        return replace(stored, details=stored.details | origin)

    @property
    def _q(self) -> Floats:
        assert self.agent.values is not None
        return self.agent.values

    def _with_values(self, q: Floats) -> Self:
        """Where it has learned nothing it plays as before, which need not be by its top value."""
        learned = (q != self._q).any(axis=1, keepdims=True)
        moves = np.where(learned, greedy(GAME, q).probabilities, self.agent.probabilities)
        agent = TableAgent(moves, q, game=GAME, name=NAME)
        return replace(self, agent=agent, lessons=self.lessons + 1)


def _inherited_settings(made_with: Mapping[str, Any], values: Floats | None) -> dict[str, Any]:
    """Finds the settings under which new values have the same scale as an agent's own."""
    if made_with.get("algorithm") in get_args(Algorithm):
        inherited = {key: made_with[key] for key in INHERITED}
        if inherited["algorithm"] not in get_args(Method):
            # The pupil has three methods of its own. Any other table goes on by Q-learning.
            del inherited["algorithm"]
        return inherited
    if "discount" in made_with:
        # The other learners pay 1 for a win. Value iteration discounts even the last move's reward.
        win = made_with["discount"] if made_with["algorithm"] == "value_iteration" else 1
        return {
            "discount": made_with["discount"],
            "win_reward": win,
            "draw_reward": win * made_with.get("draw_reward", 0),
            "loss_reward": -win,
        }
    # With no settings to go by, the largest value is taken to be that of a win.
    largest = 0.0 if values is None else float(np.nanmax(np.abs(values)))
    if largest > 0:
        return {"win_reward": largest, "loss_reward": -largest}
    return {}
