"""What a user may say of a file. The command line needs this without the readers."""

from dataclasses import dataclass
from typing import Literal, get_args

from noughts.games.registry import GameName

Format = Literal[
    "states", "values", "moves", "endgame", "labelled", "games", "positions", "replay", "table"
]
FORMATS: tuple[Format, ...] = get_args(Format)


@dataclass(frozen=True)
class ReadOptions:
    """What a user says about how to read a file. `datasets/file.py` explains each option."""

    format: Format | None = None
    game: GameName | None = None
    mover: Literal["counts", 1, -1] | None = None
    first_cell: Literal[0, 1] | None = None
    move_column: str | None = None
