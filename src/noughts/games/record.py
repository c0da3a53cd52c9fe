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

    def line(self) -> str:
        tags = {key: value for key, value in asdict(self).items() if value is not None}
        return " ".join([*tags.pop("moves"), "#", json.dumps(tags)]) + "\n"
