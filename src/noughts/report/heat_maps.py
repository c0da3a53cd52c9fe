"""Boards and tables whose cells are shaded by a figure that they also show."""

from dataclasses import dataclass

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.colors import to_hex

from noughts.games.game import new_game, symmetries
from noughts.report.lab import Result


@dataclass(frozen=True)
class Cell:
    text: str = ""
    style: str = ""
    marked: bool = False


def _shaded(text: str, level: float, colours: str = "Blues", marked: bool = False) -> Cell:
    red, green, blue, _ = colour = matplotlib.colormaps[colours](float(level))
    ink = "#000" if 0.299 * red + 0.587 * green + 0.114 * blue > 0.5 else "#fff"
    return Cell(text, f"background:{to_hex(colour)};color:{ink}", marked)


def _levels(values: np.ndarray) -> np.ndarray:
    spread = np.ptp(values)
    return (values - values.min()) / spread * 0.75 if spread > 1e-9 else np.full(values.shape, 0.2)


def cross_table(scores: pd.DataFrame) -> list[tuple[str, list[Cell]]]:
    def cell(score: float) -> Cell:
        return Cell() if np.isnan(score) else _shaded(f"{100 * score:.0f}", score, "RdBu")

    return [(str(name), [cell(score) for score in row]) for name, row in scores.iterrows()]


def opening(agent: Result) -> tuple[str, list[Cell]]:
    """What the figures are, and the nine cells of the empty board. Those it plays are marked."""
    policy = agent.policy
    chances = policy.probabilities[0]
    kind, table = next(iter(policy.opinions.items()), ("probabilities", policy.probabilities))
    figures = table[0]
    # As many digits as fit, since good agents see little between the first moves.
    largest = np.abs(figures).max()
    form = ".3f" if figures.min() >= 0 and largest < 10 else ".2f" if largest < 100 else ".2g"
    texts = [format(figure + 0.0, form) for figure in figures]
    cells = [
        _shaded(text, level, marked=chance > 0)
        for text, level, chance in zip(texts, _levels(figures), chances, strict=True)
    ]
    return kind, cells


def boards_of(moves: list[str]) -> list[list[Cell]]:
    """The board after each move, with that move marked."""
    boards = [new_game(moves=moves[:ply]).board for ply in range(1, len(moves) + 1)]
    return [
        [Cell(mark.strip(".").upper(), marked=str(cell) == move) for cell, mark in enumerate(board)]
        for board, move in zip(boards, moves, strict=True)
    ]


def opening_book(book: Result) -> list[Cell]:
    """X's score after each first move, row by row. Symmetry fills in those not simulated."""
    lines = pd.read_csv(book.folder / "lines.csv", dtype={"first": str, "reply": str})
    firsts, scores = lines[lines["reply"].isna()], np.zeros(81)
    for move, score in zip(firsts["first"], firsts["x_score"], strict=True):
        scores[symmetries(9)[:, 9 * int(move[0]) + int(move[1])]] = score
    return [
        _shaded(f"{100 * score:.0f}", level, marked=score == scores.max())
        for score, level in zip(scores, _levels(scores), strict=True)
    ]
