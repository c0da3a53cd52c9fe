"""What a data file turned out to hold."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from noughts.games.registry import GameName


@dataclass(frozen=True)
class Contents:
    format: str
    game: GameName
    rows: int
    """The sound rows of a table, or the sound games of a list of games."""
    boards: NDArray[np.int64]
    """A number for each distinct board."""
    x_wins: int
    """Games that X won, or in a format without games, rows whose board X has won."""
    games: int | None
    dataset: Callable[[], pd.DataFrame]
    """Builds the rows that learners read."""

    def figures(self) -> dict[str, int]:
        counts = {"rows": self.rows, "distinct_boards": len(self.boards), "x_wins": self.x_wins}
        return counts if self.games is None else {**counts, "games": self.games}


def combine(parts: list[Contents]) -> Contents:
    """Files of one format and one game, as if they were one file."""

    def dataset() -> pd.DataFrame:
        tables, games = [], 0
        for part in parts:
            table = part.dataset()
            tables.append(table if part.games is None else table.assign(game=table["game"] + games))
            games += part.games or 0
        return pd.concat(tables, ignore_index=True)

    return Contents(
        parts[0].format,
        parts[0].game,
        sum(part.rows for part in parts),
        np.unique(np.concatenate([part.boards for part in parts])),
        sum(part.x_wins for part in parts),
        None if parts[0].games is None else sum(part.games or 0 for part in parts),
        dataset,
    )
