"""What a data file turned out to hold."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from noughts.datasets.readers.facts import board_facts
from noughts.games.registry import GameName
from noughts.games.tictactoe.rules import X
from noughts.games.tree import NO_MOVE, Flags, Ints

ROWS_SHOWN = 6


class Shown(NamedTuple):
    """One of a file's first rows, as it was read."""

    line: int
    board: str
    """Its squares row by row. For a game, it is the last board."""
    mover: str | None = None
    moves: tuple[int, ...] = ()


@dataclass(frozen=True)
class Contents:
    format: str
    game: GameName
    rows: int
    """The sound rows of a table, or the sound games of a list of games."""
    boards: Ints
    """A number for each distinct board."""
    x_wins: int
    """Games that X won, or in a format without games, rows whose board X has won."""
    games: int | None
    dataset: Callable[[], pd.DataFrame]
    """Builds the rows that learners read."""
    first_rows: list[Shown]
    optimal: Flags
    """Whether each move is optimal, of those on unfinished tic-tac-toe boards."""

    @property
    def optimal_label_rate(self) -> float | None:
        return float(self.optimal.mean()) if len(self.optimal) else None

    def figures(self) -> dict[str, float]:
        figures = {
            "rows": self.rows,
            "distinct_boards": len(self.boards),
            "x_wins": self.x_wins,
            "games": self.games,
            "optimal_label_rate": self.optimal_label_rate,
        }
        return {name: figure for name, figure in figures.items() if figure is not None}


def of_boards(
    format: str, lines: Ints, codes: Ints, moves: Ints | None = None, movers: Ints | None = None
) -> Contents:
    """Describes rows of tic-tac-toe. A move below 0 is none. By default the players alternate."""
    known = board_facts()
    to_move = known.mover[codes] if movers is None else movers
    labels = np.full(len(codes), NO_MOVE) if moves is None else moves

    def dataset() -> pd.DataFrame:
        rows = pd.DataFrame({"board": known.text[codes], "mover": to_move})
        return rows if moves is None else rows.assign(move=moves)[moves >= 0].reset_index(drop=True)

    # A line with several good moves has a row for each, and is shown once.
    shown: dict[int, Shown] = {}
    for row, line in enumerate(lines[: 9 * ROWS_SHOWN].tolist()):
        one = shown.get(line, Shown(line, known.text[codes[row]]))
        if labels[row] >= 0:
            mover = "x" if to_move[row] == X else "o"
            one = one._replace(mover=mover, moves=(*one.moves, int(labels[row])))
        shown[line] = one

    judged = (labels >= 0) & ~known.finished[codes]
    return Contents(
        format,
        "tictactoe",
        rows=len(codes),
        boards=np.unique(codes),
        x_wins=int((known.winner[codes] == X).sum()),
        games=None,
        dataset=dataset,
        first_rows=list(shown.values())[:ROWS_SHOWN],
        optimal=known.is_optimal(codes[judged], to_move[judged], labels[judged]),
    )


def combine(parts: list[Contents]) -> Contents:
    """Files of one format and one game, as if they were one file."""

    def dataset() -> pd.DataFrame:
        tables, games = [], 0
        for part in parts:
            table = part.dataset()
            tables.append(table if part.games is None else table.assign(game=table["game"] + games))
            games += part.games or 0
        return pd.concat(tables, ignore_index=True)

    return replace(
        parts[0],
        rows=sum(part.rows for part in parts),
        boards=np.unique(np.concatenate([part.boards for part in parts])),
        x_wins=sum(part.x_wins for part in parts),
        games=None if parts[0].games is None else sum(part.games or 0 for part in parts),
        dataset=dataset,
        optimal=np.concatenate([part.optimal for part in parts]),
    )
