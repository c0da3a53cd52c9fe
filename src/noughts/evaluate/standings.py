"""The outcome of a round robin."""

from dataclasses import dataclass, field

import pandas as pd


@dataclass(frozen=True)
class Standings:
    """The tables that a tournament shows and saves."""

    pairings: pd.DataFrame
    """A row for each meeting of two players."""
    ranking: pd.DataFrame
    """A row for each player, best first."""
    cross_table: pd.DataFrame
    """Each row's score against each column over both seats, best player first."""
    notes: list[str] = field(default_factory=list)
    anchor: str | None = None
    """The player whose rating is 0, if there are ratings."""
    played: int = 0
    """How many new games were played for it."""
