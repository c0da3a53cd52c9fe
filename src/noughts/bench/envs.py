"""How fast the vector environment steps, beside the environments that people use today."""

import os

import numpy as np

from noughts.agents import uniform
from noughts.bench.timing import Comparison, Work, is_installed
from noughts.envs.spaces import Setup
from noughts.envs.vector import many_games
from noughts.games.catalog import get_game
from noughts.games.registry import GameName

GAMES = 1024
PEERS_GAMES = 10


def comparisons() -> dict[str, Comparison]:
    """Step each environment by its first legal move. Our step is two moves, and counts as one."""
    pettingzoo = _pettingzoo() if is_installed("pettingzoo", "pygame") else None
    open_spiel = _open_spiel() if is_installed("pyspiel") else None
    return {
        "tictactoe_steps": Comparison(_ours("tictactoe"), pettingzoo),
        "ultimate_steps": Comparison(_ours("ultimate"), open_spiel),
    }


def _ours(game: GameName) -> Work:
    env = many_games(Setup(get_game(game), uniform.random(get_game(game)), illegal="raise"), GAMES)
    env.reset(seed=1)

    def step() -> int:
        env.step(env.action_masks().argmax(axis=1))
        return GAMES

    return step


def _pettingzoo() -> Work:
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    from pettingzoo.classic.tictactoe import tictactoe

    env = tictactoe.env()

    def play() -> int:
        steps = 0
        for _ in range(PEERS_GAMES):
            env.reset()
            while True:
                observation, _, terminated, _, _ = env.last()
                if terminated:
                    break
                env.step(np.argmax(observation["action_mask"]))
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
