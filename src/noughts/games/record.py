"""The `games` format: a game on each line, as its moves and then its tags in a comment.

    4 0 8 2 1 7 6 3 5 # {"game": "tictactoe", "x": "perfect", "o": "perfect", "result": "draw"}

The tags are JSON, so that any name or message stays on its line.
"""

import json
from dataclasses import asdict, dataclass

from noughts.games.game import Outcome, Seat
from noughts.games.registry import GameName

GAMES_FILE = "games.txt"
# A dataset's games again, with a row for each move.
ROWS_FILE = "rows.parquet"


@dataclass(frozen=True)
class GameRecord:
    moves: tuple[str, ...]
    game: GameName
    x: str
    o: str
    result: Outcome | None = None
    forfeit: str | None = None
    """Who forfeited and why, if the game ended that way."""
    stderr: str | None = None
    """The end of the forfeiting program's standard error."""
    opening_plies: int | None = None
    """How many of its first moves were the opening, and so are nobody's choice."""
    milliseconds: dict[Seat, list[float]] | None = None
    """On a clock, the time that each seat took over each move, start-up aside."""
    clock: tuple[float, float] | None = None
    """The milliseconds that each move had, and those in the bank."""
    late: dict[Seat, list[int]] | None = None
    """The plies, from 1, at which each seat took longer than its clock allowed."""
    pair: int | None = None
    """Which pair of its match it belongs to, from 1. A pair is one opening from both seats."""
    builds: dict[Seat, str] | None = None
    """A hash of what played under each name, which shows if a name is reused for another build."""
    added: bool | None = None
    """Whether `--add` saved it. A file with such a game is a league, which `--out` must spare."""

    def line(self) -> str:
        tags = {key: value for key, value in asdict(self).items() if value is not None}
        return " ".join([*tags.pop("moves"), "#", json.dumps(tags)]) + "\n"
