"""The names of the formats and of the ways to write a move, which the command line offers."""

from typing import Literal

Format = Literal[
    "states", "values", "moves", "endgame", "labelled", "games", "positions", "replay", "table"
]
Notation = Literal["cell", "keypad", "row-column", "column-row", "board-cell", "four-digits"]
