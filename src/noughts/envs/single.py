"""One learner against any agent, as a Gymnasium environment."""

import functools
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from numpy.typing import NDArray

from noughts.agents.agent import Agent
from noughts.api import AnyAgent, load_agent
from noughts.envs import spaces
from noughts.envs.spaces import ILLEGAL, OnIllegal, SeatChoice
from noughts.games.game import SEATS, Seat, get_game
from noughts.games.registry import GameName
from noughts.runtime.errors import NoughtsError

Observation = NDArray[np.float32]


def gymnasium_env(
    game: GameName = "tictactoe",
    opponent: AnyAgent = "random",
    seat: SeatChoice = "random",
    *,
    illegal: OnIllegal = "lose",
    render_mode: str | None = None,
) -> "OnePlayer":
    """A step is the learner's move and the opponent's reply."""
    env = OnePlayer(load_agent(opponent, game), seat, illegal, render_mode)
    settings = {"game": game, "seat": seat, "illegal": illegal, "render_mode": render_mode}
    env.spec = EnvSpec(
        f"noughts/{game}", functools.partial(gymnasium_env, opponent=opponent), kwargs=settings
    )
    return env


class OnePlayer(gymnasium.Env[Observation, np.int64]):
    metadata = {"render_modes": ["ansi"], "render_fps": 1}  # noqa: RUF012

    def __init__(
        self, opponent: Agent, seat: SeatChoice, illegal: OnIllegal, render_mode: str | None = None
    ) -> None:
        spaces.require("seat", seat, SeatChoice)
        spaces.require("illegal", illegal, OnIllegal)
        self._game, self._opponent, self._player = get_game(opponent.game), opponent, opponent
        self._seats, self._on_illegal, self.render_mode = seat, illegal, render_mode
        self.observation_space = spaces.observation_space(self._game)
        self.action_space = gymnasium.spaces.Discrete(len(self._game.moves))
        self.position, self._is_over = self._game.start, True
        self.seat: Seat = "x"

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        self.close()
        self._player = self._opponent.fresh(int(self.np_random.integers(2**63)))
        self.seat = SEATS[self.np_random.integers(2)] if self._seats == "random" else self._seats
        self.position, self._is_over = self._game.start, False
        if self.seat == "o":
            self._reply()
        return self._seen(), self._info()

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if self._is_over:
            raise NoughtsError("No game is going on. Call `reset()`.")
        if (move := spaces.move_of(action, self._game)) not in self.position.legal:
            spaces.report_illegal(
                f"{action} is not legal on {self.position.board}", self._on_illegal
            )
            self._is_over = True
            return self._seen(), -1.0, True, False, self._info(illegal=True)
        self.position = self.position.play(move)
        if self.position.result is None:
            self._reply()
        self._is_over = self.position.result is not None
        return (
            self._seen(),
            spaces.reward(self.position, self.seat),
            self._is_over,
            False,
            self._info(),
        )

    def action_masks(self) -> NDArray[np.bool_]:
        return self.position.action_mask() & (not self._is_over)

    def render(self) -> Any:
        return self.position.diagram() if self.render_mode else None

    def close(self) -> None:
        self._player.close()

    def _reply(self) -> None:
        with self._player.blamed():
            self.position = self.position.play(self._player.legal_choice(self.position, None))

    def _seen(self) -> Observation:
        return np.asarray(spaces.observation(self.position, self.seat))

    def _info(self, *, illegal: bool = False) -> dict[str, Any]:
        return {
            "action_mask": self.action_masks().astype(np.int8),
            "seat": self.seat,
            ILLEGAL: illegal,
        }
