"""The names of the formats, which the command line needs without the readers."""

from typing import Literal, get_args

Format = Literal[
    "states", "values", "moves", "endgame", "labelled", "games", "positions", "replay", "table"
]
FORMATS: tuple[Format, ...] = get_args(Format)
