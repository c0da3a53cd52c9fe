"""What a user declares about a file. `inspect` and dataset entries share these settings."""

import shlex
from typing import Literal

from pydantic import field_validator

from noughts.datasets.readers.formats import Format, Notation
from noughts.games.registry import GameName
from noughts.support.errors import NoughtsError
from noughts.support.settings import Settings


class ReadOptions(Settings):
    """How a file is laid out, where it differs from the documented formats."""

    format: Format | None = None
    """Its format, where the content leaves that in doubt."""
    game: GameName | None = None
    """Its game, where the content leaves that in doubt."""
    marks: str | None = None
    """How X, O and an empty cell are written, in that order, such as `1,0,-1`."""
    board_column: str | int | None = None
    """The column that holds the board, or its nine columns, such as `c0..c8` or `2..10`."""
    move_column: str | int | None = None
    """The column that holds the move, by its name or its number from 1, or several: `row,col`."""
    notation: Notation | None = None
    """How a move is written."""
    first_cell: Literal[0, 1] | None = None
    """The number of the top left cell, or of the first row and column."""
    after_move: bool = False
    """Each board already holds its move."""
    mover: Literal["counts", 1, -1] | None = None
    """Who moves: `counts` if they take turns, 1 if it is always X's mark, -1 if always O's."""
    mover_column: str | int | None = None
    """The column that holds the mark of the player to move."""
    skip_bad: bool = False
    """Leave out rows that are damaged or break the rules, and list them, instead of stopping."""

    @field_validator("marks", "board_column", "move_column", mode="before")
    @classmethod
    def _join_a_list(cls, value: object) -> object:
        return ",".join(map(str, value)) if isinstance(value, list) else value


class MisreadError(NoughtsError):
    """The file as a whole does not fit the way in which it was read."""

    def __init__(self, seen: str, cure: str) -> None:
        super().__init__(f"{seen} {cure}")
        self.seen = seen


def flag(setting: str) -> str:
    return "--" + setting.replace("_", "-")


def spelled(setting: str, value: object = None) -> str:
    """Writes a setting as an option of `inspect`, and then as a line of an entry."""
    if value is None:
        return f"{flag(setting)} (`{setting}:` in an entry)"
    if value is True:
        return f"{flag(setting)} (`{setting}: true` in an entry)"
    in_yaml = f'"{value}"' if "," in str(value) else value
    return f"{flag(setting)} {shlex.quote(str(value))} (`{setting}: {in_yaml}` in an entry)"
