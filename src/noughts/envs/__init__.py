"""The games as reinforcement learning environments.

An observation is `Position.observation()`, and an action is the number of a square, row by row. The
only reward comes at the end: 1, 0 or -1. An illegal action loses the game at once, with a warning
and `info["illegal_action"]`, or with `illegal="raise"` is an error.

Importing this package registers an id for each game, such as `noughts/ultimate-v0`.
"""

import importlib.util
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import gymnasium
from gymnasium.vector import AutoresetMode

from noughts.envs.single import OnePlayer
from noughts.envs.spaces import OnIllegal, SeatChoice, Setup
from noughts.games.catalog import get_game
from noughts.games.registry import GAMES, GameName
from noughts.support.errors import NoughtsError

if TYPE_CHECKING:
    from noughts.agents.agent import Agent
    from noughts.api import AnyAgent

__all__ = ["gymnasium_env", "pettingzoo_env", "vector_env"]


def gymnasium_env(
    game: GameName = "tictactoe",
    opponent: "AnyAgent" = "random",
    seat: SeatChoice = "random",
    *,
    opening_plies: int = 0,
    illegal: OnIllegal = "lose",
    render_mode: str | None = None,
) -> OnePlayer:
    """Makes an environment in which a step is the learner's move and the opponent's reply."""
    if opponent == "self":
        raise NoughtsError("opponent: for `self`, use `vector_env` or `pettingzoo_env`.")
    agent = _load(opponent, game)
    env = OnePlayer(Setup(get_game(game), agent, seat, opening_plies, illegal), render_mode)
    settings = {
        "game": game,
        "opponent": opponent,
        "seat": seat,
        "opening_plies": opening_plies,
        "illegal": illegal,
        "render_mode": render_mode,
    }
    env.spec = replace(gymnasium.spec(_id(game)), kwargs=settings)
    return env


def pettingzoo_env(
    game: GameName = "tictactoe", *, illegal: OnIllegal = "lose", render_mode: str | None = None
) -> Any:
    """Makes a game for two learners, as an AEC environment."""
    if importlib.util.find_spec("pettingzoo") is None:
        raise NoughtsError('This needs PettingZoo: pip install ".[pettingzoo]".')
    from noughts.envs.two_players import TwoPlayers

    return TwoPlayers(game, illegal, render_mode)


def vector_env(
    game: GameName,
    count: int,
    opponent: "AnyAgent" = "random",
    seat: SeatChoice = "random",
    *,
    opening_plies: int = 0,
    illegal: OnIllegal = "lose",
    autoreset_mode: AutoresetMode | str = AutoresetMode.SAME_STEP,
    render_mode: str | None = None,
) -> Any:
    """Makes an environment of many games. By default, one that ends starts again in the same step.

    Against `self`, a step is one move, and the next observation is the other side's.
    """
    from noughts.envs.vector import many_games

    agent = None if opponent == "self" else _load(opponent, game)
    setup = Setup(get_game(game), agent, seat, opening_plies, illegal)
    return many_games(setup, count, autoreset_mode, render_mode)


def _make_vec(
    num_envs: int,
    game: GameName,
    autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    **settings: Any,
) -> Any:
    """What `gymnasium.make_vec` calls. Its users expect Gymnasium's own default for resets."""
    return vector_env(game, num_envs, autoreset_mode=autoreset_mode, **settings)


def _load(opponent: "AnyAgent", game: GameName) -> "Agent":
    """The learners use the modules of this package, and must not import the whole API with it."""
    from noughts.api import load_agent

    return load_agent(opponent, game)


def _id(game: GameName) -> str:
    return f"noughts/{game}-v0"


def _register() -> None:
    for game in GAMES:
        gymnasium.register(
            _id(game),
            entry_point="noughts.envs:gymnasium_env",
            vector_entry_point="noughts.envs:_make_vec",
            kwargs={"game": game},
            # The environment makes these checks itself, and a wrapper would hide `action_masks`.
            order_enforce=False,
            disable_env_checker=True,
        )


_register()
