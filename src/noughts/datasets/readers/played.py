"""Games as lists of moves, whatever file they came from."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from noughts.games.registry import GameName
from noughts.games.tree import Flags, Ints

if TYPE_CHECKING:
    import pandas as pd

MAX_MOVES = 20_000_000
IMPOSSIBLE_START = -1


@dataclass(frozen=True)
class Games:
    """Winners are 1 (X), 2 (O), 0 for a draw, or UNFINISHED."""

    game: GameName
    moves: NDArray[np.uint8]
    """All the games' moves, end to end."""
    lengths: Ints
    lines: Ints
    claimed: Ints
    """The winner that the file names."""
    may_stop: Flags
    """Whether that winner counts if the moves stop short, as after a forfeit."""
    may_forecast: Flags | bool = False
    """Whether that winner is only who would win if the moves stop short, as with an opening."""
    move_lines: Ints | None = None
    """Where each move has a line of its own."""
    first_marks: NDArray[np.uint8] | None = None
    """(games, 81), where games may start from other boards than the empty one."""
    rules_assumed: bool = False

    @property
    def starts(self) -> Ints:
        return np.cumsum(self.lengths) - self.lengths


@dataclass(frozen=True)
class Followed:
    legal: Ints
    """How many of each game's moves come before the first illegal one, or IMPOSSIBLE_START."""
    winner: Ints
    other_winner: Ints
    """The winner under Ultimate's other rule set."""
    first_boards: Ints
    boards: Ints
    """A number for the board after each move."""
    rows: Callable[[], "pd.DataFrame"]
    """Builds a row for each move."""
    optimal: Flags
    """Whether each move is optimal. It is empty for a game that is not solved."""
