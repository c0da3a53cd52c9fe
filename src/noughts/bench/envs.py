"""How fast the vector environment steps, beside the environments that people use today."""

import importlib.util
import os

import numpy as np

from noughts.agents.uniform import RandomAgent
from noughts.bench.kernels import Work
from noughts.envs.spaces import Setup
from noughts.envs.vector import many_games
from noughts.games.game import get_game
from noughts.games.registry import GameName

GAMES = 1024
PEERS_GAMES = 10


def contests() -> dict[str, tuple[Work, Work | None]]:
    """Every learner plays its first legal move. Our step is two moves, and counts as one."""
    has_zoo = all(map(importlib.util.find_spec, ("pettingzoo", "pygame")))
    has_spiel = importlib.util.find_spec("pyspiel") is not None
    return {
        "tictactoe_steps": (_ours("tictactoe"), _pettingzoo() if has_zoo else None),
        "ultimate_steps": (_ours("ultimate"), _open_spiel() if has_spiel else None),
    }


def _ours(game: GameName) -> Work:
    env = many_games(Setup(get_game(game), RandomAgent(game=game), illegal="raise"), GAMES)
    env.reset(seed=1)
    return lambda: len(env.step(env.action_masks().argmax(axis=1))[1])


def _pettingzoo() -> Work:
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    from pettingzoo.classic.tictactoe import tictactoe

    env = tictactoe.env()

    def play() -> int:
        steps = 0
        for _ in range(PEERS_GAMES):
            env.reset()
            while not (last := env.last())[2]:
                env.step(np.argmax(last[0]["action_mask"]))
                steps += 1
        return steps

    return play


def _open_spiel() -> Work:
    from open_spiel.python import rl_environment

    env = rl_environment.Environment("ultimate_tic_tac_toe")

    def play() -> int:
        steps = 0
        for _ in range(PEERS_GAMES):
            step = env.reset()
            while not step.last():
                seen = step.observations
                step = env.step([seen["legal_actions"][seen["current_player"]][0]])
                steps += 1
        return steps

    return play
