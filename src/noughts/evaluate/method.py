"""A solved game is measured exactly, and any other by sampling. This is where that is decided."""

import importlib
from collections.abc import Sequence
from types import ModuleType
from typing import Literal

from noughts.games.game import SEATS, Seat, get_game
from noughts.games.registry import GAMES, GameName
from noughts.support.errors import NoughtsError

Job = Literal["measures", "tournament"]


def module_name(game: GameName, job: Job) -> str:
    """Both packages have a module for each job, with the same functions."""
    return f"noughts.evaluate.{'exact' if GAMES[game].solved else 'sampled'}.{job}"


def method(game: GameName, job: Job) -> ModuleType:
    return importlib.import_module(module_name(game, job))


def seats_to_grade(game: GameName, given: Sequence[str] | None) -> tuple[Seat, ...]:
    if given is None:
        return SEATS
    if not given or not set(given) <= set(SEATS):
        raise NoughtsError(f"A seat is x or o, and not {' and '.join(map(repr, given))}.")
    if set(given) != set(SEATS) and not get_game(game).solved:
        raise NoughtsError(f"{game} is graded by pairs of games, so one seat can't be chosen.")
    return tuple(seat for seat in SEATS if seat in given)
