"""The settings of a `datasets` entry that names a file."""

from typing import Literal, get_args

from noughts.core.games import Game
from noughts.core.settings import Settings

Format = Literal[
    "states", "values", "moves", "endgame", "labelled", "games", "positions", "replay", "table"
]
FORMATS: tuple[Format, ...] = get_args(Format)


class FileDataset(Settings):
    """Your own data, of either game."""

    kind: Literal["file"]
    """The kind of dataset."""
    source: str
    """A file, or a folder of files in one format, such as `imports/games.txt`."""
    format: Format | None = None
    """Its format, where the content leaves that in doubt."""
    game: Game | None = None
    """Its game, where the content leaves that in doubt."""
    skip_bad: bool = False
    """Leave out rows that are damaged or break the rules, and list them, instead of stopping."""
