"""A solved game is measured exactly, and any other by sampling. This is where that is decided."""

import importlib
from types import ModuleType
from typing import Literal

from noughts.games.registry import GAMES, GameName

Job = Literal["measures", "tournament"]


def module_name(game: GameName, job: Job) -> str:
    """Both packages have a module for each job, with the same functions."""
    return f"noughts.evaluate.{'exact' if GAMES[game].solved else 'sampled'}.{job}"


def method(game: GameName, job: Job) -> ModuleType:
    return importlib.import_module(module_name(game, job))
