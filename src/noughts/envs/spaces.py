"""What the environments share."""

import math
import warnings
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import CloudpickleWrapper

from noughts.agents.agent import Agent
from noughts.games.game import Game, Position, Seat
from noughts.support.errors import NoughtsError, suggest

OnIllegal = Literal["lose", "raise"]
SeatChoice = Literal["x", "o", "random"]
ILLEGAL = "illegal_action"
RENDERING = {"render_modes": ["ansi"], "render_fps": 1}


@dataclass(frozen=True)
class Setup:
    game: Game
    opponent: Agent | None
    """With None, the learner plays both sides."""
    seat: SeatChoice = "random"
    opening_plies: int = 0
    """Each game starts with up to this many random moves."""
    illegal: OnIllegal = "lose"

    def __post_init__(self) -> None:
        require("seat", self.seat, SeatChoice)
        require("illegal", self.illegal, OnIllegal)
        if self.opponent is None and self.seat != "random":
            raise NoughtsError("seat: against `self` the learner takes both seats. Leave it out.")
        squares = len(self.game.moves)
        if self.opening_plies not in range(squares):
            raise NoughtsError(
                f"opening_plies: should be from 0 to {squares - 1}, but is {self.opening_plies!r}."
            )


class PickledWhole:
    """An environment that pickles even with a lambda or a local class for its opponent."""

    def __getstate__(self) -> CloudpickleWrapper:
        return CloudpickleWrapper(vars(self))  # type: ignore[arg-type]

    def __setstate__(self, state: Any) -> None:
        vars(self).update(state.fn)


def observation_space(game: Game) -> spaces.Space[Any]:
    return spaces.Box(0, 1, (3, game.side, game.side), np.float32)


def observation(position: Position, seat: Seat) -> Any:
    """Shows a position from either player's side. Only the mover has legal moves."""
    planes = position.observation()
    if position.mover != seat:
        planes = np.stack([planes[1], planes[0], np.zeros_like(planes[2])])
    return planes


def reward(position: Position, seat: Seat) -> float:
    if position.result in (None, "draw"):
        return 0.0
    return 1.0 if position.result == seat else -1.0


def require(name: str, given: str, choices: Any) -> None:
    if given not in get_args(choices):
        raise NoughtsError(
            f"{name}: {given!r} is not a choice. {suggest(given, get_args(choices))}"
        )


def move_of(action: Any, game: Game) -> str:
    """Returns the move of an action, which may be a number, or an array or a tensor of one."""
    holds_one_number = hasattr(action, "item") and math.prod(action.shape) == 1
    number = action.item() if holds_one_number else action
    move = None if isinstance(number, str) else game.text_of(number)
    if move is None:
        raise NoughtsError(
            f"An action is a whole number from 0 to {len(game.moves) - 1}, not {action!r}."
        )
    return move


def report_illegal(what: str, on_illegal: OnIllegal) -> None:
    if on_illegal == "raise":
        raise NoughtsError(f"{what}. Choose among the actions that the mask allows.")
    # The same text each time, so that Python shows it once.
    warnings.warn("An illegal action lost a game. Use the action mask.", stacklevel=3)
