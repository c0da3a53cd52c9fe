"""Makes the agents that need no training."""

from dataclasses import replace

from noughts.agents import heuristics, perfect, uniform
from noughts.agents.agent import Agent
from noughts.games.catalog import get_game
from noughts.games.game import Game
from noughts.games.registry import GameName


def load_builtin(name: str, game: GameName) -> Agent:
    return replace(_made(name, get_game(game)), name=name)


def _made(name: str, game: Game) -> Agent:
    match name:
        case "random":
            return uniform.random(game)
        case "perfect":
            return perfect.perfect(game)
        case "heuristic":
            return heuristics.heuristic(game)
        case "heuristic_classic":
            return heuristics.heuristic_classic(game)

    # The others need numba, which is slow to load, and which a student need not have.
    from noughts.agents import searching

    return searching.mcts(game) if name == "mcts" else searching.champion(game, name)
