"""A laboratory for teaching computers tic-tac-toe and Ultimate Tic-Tac-Toe.

The names here are the public Python API. The modules inside the package may change.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from noughts.agents.agent import Agent
    from noughts.api import OwnAgent, analyse, grade, load_agent, match
    from noughts.games.catalog import new_game
    from noughts.games.game import Position
    from noughts.notebook import compare, curves, plot, results, train
    from noughts.support.errors import NoughtsError

__all__ = [
    "Agent",
    "NoughtsError",
    "OwnAgent",
    "Position",
    "analyse",
    "compare",
    "curves",
    "grade",
    "load_agent",
    "match",
    "new_game",
    "plot",
    "results",
    "train",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Imports each name on first use, so that the command line starts quickly."""
        if name in ("NoughtsError", "Position", "new_game"):
            from noughts.games import catalog

            return getattr(catalog, name)
        if name in ("compare", "curves", "plot", "results", "train"):
            import noughts.notebook

            return getattr(noughts.notebook, name)
        if name in __all__:
            import noughts.api

            return getattr(noughts.api, name)
        if name == "envs":
            import noughts.envs

            return noughts.envs
        raise AttributeError(f"module 'noughts' has no attribute {name!r}")

    def __dir__() -> list[str]:
        """Lists the API, though its names are not imported yet."""
        return [*__all__, "envs"]
