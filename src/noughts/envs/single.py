"""One learner against any agent, as a Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from noughts.envs import spaces
from noughts.envs.spaces import ILLEGAL, PickledWhole, Setup
from noughts.games.game import SEATS, Seat, random_opening
from noughts.support.errors import NoughtsError

Observation = NDArray[np.float32]


class OnePlayer(PickledWhole, gymnasium.Env[Observation, np.int64]):
    metadata = dict(spaces.RENDERING)  # noqa: RUF012

    def __init__(self, setup: Setup, render_mode: str | None = None) -> None:
        assert setup.opponent is not None
        self._setup = setup
        self._game = setup.game
        self.render_mode = render_mode
        self._opponent = setup.opponent
        # Each game is played by a fresh copy of the opponent.
        self._player = setup.opponent
        self.observation_space = spaces.observation_space(self._game)
        self.action_space = gymnasium.spaces.Discrete(len(self._game.moves))
        self.position = self._game.start
        self._moves: tuple[str, ...] = ()
        self._is_over = True
        self.seat: Seat = "x"

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        self.close()
        rng = self.np_random
        self._is_over = True
        self._player = self._opponent.fresh(int(rng.integers(2**63)))
        seat = self._setup.seat
        self.seat = SEATS[rng.integers(2)] if seat == "random" else seat
        # An opening that ends the game is drawn again.
        while self._is_over:
            plies = int(rng.integers(self._setup.opening_plies + 1))
            self._moves, self.position = random_opening(self._game.start, plies, rng)
            if self.position.legal and self.position.mover != self.seat:
                self._reply()
            self._is_over = self.position.result is not None
        return self._seen(), self._info()

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if self._is_over:
            raise NoughtsError("No game is going on. Call `reset()`.")
        move = spaces.move_of(action, self._game)
        if move not in self.position.legal:
            spaces.report_illegal(
                f"{action} is not legal on {self.position.board}", self._setup.illegal
            )
            self._is_over = True
            return self._seen(), -1.0, True, False, self._info(illegal=True)
        self._play(move)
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
            self._player.follow(self._moves, None)
            self._play(self._player.legal_choice(self.position, None))

    def _play(self, move: str) -> None:
        self.position = self.position.play(move)
        self._moves += (move,)

    def _seen(self) -> Observation:
        planes = np.asarray(spaces.observation(self.position, self.seat))
        # A game that an illegal action has ended has no legal moves either.
        planes[2] *= not self._is_over
        return planes

    def _info(self, *, illegal: bool = False) -> dict[str, Any]:
        return {
            "action_mask": self.action_masks().astype(np.int8),
            "seat": self.seat,
            ILLEGAL: illegal,
        }
