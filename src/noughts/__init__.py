"""A laboratory for teaching computers tic-tac-toe and Ultimate Tic-Tac-Toe.

The names here are the public Python API. The modules inside the package may change.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from noughts.agents.agent import Agent
    from noughts.api import OwnAgent, analyse, grade, load_agent, match
    from noughts.games.game import Position, new_game
    from noughts.support.errors import NoughtsError
else:

    def __getattr__(name: str) -> object:
        """Loads each name on first use, so that the command line starts quickly."""
        if name == "envs":
            return importlib.import_module("noughts.envs")
        if name not in __all__:
            raise AttributeError(f"module 'noughts' has no attribute {name!r}")
        module = "games.game" if name in ("NoughtsError", "Position", "new_game") else "api"
        return getattr(importlib.import_module(f"noughts.{module}"), name)


__all__ = [
    "Agent",
    "NoughtsError",
    "OwnAgent",
    "Position",
    "analyse",
    "grade",
    "load_agent",
    "match",
    "new_game",
]
