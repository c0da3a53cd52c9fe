"""A laboratory for teaching computers tic-tac-toe and Ultimate Tic-Tac-Toe.

The names here are the public Python API. The modules inside the package may change.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from noughts.api import Agent, OwnAgent, grade, load_agent, match, new_game
    from noughts.core.errors import NoughtsError
    from noughts.core.games import Position
else:

    def __getattr__(name: str) -> object:
        """Loads the API on first use, so that the command line starts quickly."""
        if name not in __all__:
            raise AttributeError(f"module 'noughts' has no attribute {name!r}")
        from noughts import api

        return getattr(api, name)


__all__ = [
    "Agent",
    "NoughtsError",
    "OwnAgent",
    "Position",
    "grade",
    "load_agent",
    "match",
    "new_game",
]
