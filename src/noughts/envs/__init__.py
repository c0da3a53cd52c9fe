"""The games as reinforcement learning environments.

An observation is `Position.observation()`, and an action is the number of a square, row by row. The
only reward comes at the end: 1, 0 or -1. An illegal action loses the game at once, with a warning
and `info["illegal_action"]`, or with `illegal="raise"` is an error.
"""

import importlib.util
from typing import TYPE_CHECKING, Any

from noughts.envs.single import gymnasium_env
from noughts.envs.spaces import OnIllegal
from noughts.games.registry import GameName
from noughts.runtime.errors import NoughtsError

if TYPE_CHECKING:
    from noughts.api import AnyAgent
    from noughts.envs.spaces import SeatChoice

__all__ = ["gymnasium_env", "pettingzoo_env", "vector_env"]


def pettingzoo_env(
    game: GameName = "tictactoe", *, illegal: OnIllegal = "lose", render_mode: str | None = None
) -> Any:
    """Two learners, as an AEC environment."""
    if importlib.util.find_spec("pettingzoo") is None:
        raise NoughtsError('This needs PettingZoo: pip install ".[pettingzoo]".')
    from noughts.envs.two_players import TwoPlayers

    return TwoPlayers(game, illegal, render_mode)


def vector_env(
    game: GameName,
    count: int,
    opponent: "AnyAgent" = "random",
    seat: "SeatChoice" = "random",
    *,
    illegal: OnIllegal = "lose",
) -> Any:
    """Many games at once. A game that ends starts again in the same step.

    A step is one compiled call against `random`, and in tic-tac-toe against any agent.
    """
    from noughts.envs.vector import new_vector_env

    return new_vector_env(game, count, opponent, seat, illegal)
