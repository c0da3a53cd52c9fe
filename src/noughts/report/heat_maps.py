"""Boards and tables whose cells are shaded by a figure that they also show."""

from dataclasses import dataclass

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.colors import to_hex

from noughts.games.catalog import new_game
from noughts.games.game import symmetries
from noughts.report.result import Result


@dataclass(frozen=True)
class Cell:
    text: str = ""
    style: str = ""
    """Its colours, in CSS."""
    marked: bool = False


def cross_table(scores: pd.DataFrame) -> list[tuple[str, list[Cell]]]:
    """Each player's name and its row of scores. Its cell against itself is blank."""

    def cell(score: float) -> Cell:
        return Cell() if np.isnan(score) else _shaded(f"{100 * score:.0f}", score, "RdBu")

    return [(str(name), [cell(score) for score in row]) for name, row in scores.iterrows()]


def opening(agent: Result) -> tuple[str, list[Cell]]:
    """Show what an agent makes of the empty board, with the cells that it plays marked.

    Returns what the figures are, such as `values`, and the nine cells.
    """
    policy = agent.policy
    # An agent with no values or predictions shows its probabilities.
    kind, table = next(iter(policy.opinions.items()), ("probabilities", policy.probabilities))
    # The first row of each table is for the empty board. Adding 0.0 turns -0.0 into 0.0.
    figures = table[0] + 0.0
    is_played = policy.probabilities[0] > 0
    form = _widest_format(figures)
    cells = [
        _shaded(format(figure, form), shade, marked=marked)
        for figure, shade, marked in zip(figures, _shades(figures), is_played, strict=True)
    ]
    return kind, cells


def boards_of(moves: list[str]) -> list[list[Cell]]:
    """The board after each move, with that move marked."""
    boards = []
    position = new_game()
    for move in moves:
        position = position.play(move)
        marks = [mark.strip(".").upper() for mark in position.board]
        boards.append([Cell(mark, marked=str(cell) == move) for cell, mark in enumerate(marks)])
    return boards


def opening_book(book: Result) -> list[Cell]:
    """X's score after each first move, row by row. Symmetry fills in those not simulated."""
    scores = np.zeros(81)
    for move, score in book.first_move_scores.items():
        row, column = map(int, str(move))
        equivalent_squares = symmetries(9)[:, 9 * row + column]
        scores[equivalent_squares] = score
    return [
        _shaded(f"{100 * score:.0f}", shade, marked=score == scores.max())
        for score, shade in zip(scores, _shades(scores), strict=True)
    ]


def _widest_format(figures: np.ndarray) -> str:
    """As many digits as fit in a cell, since good agents see little between the first moves."""
    largest = np.abs(figures).max()
    if figures.min() >= 0 and largest < 10:
        return ".3f"
    return ".2f" if largest < 100 else ".2g"


def _shades(figures: np.ndarray) -> np.ndarray:
    """Spread the figures over the paler three quarters of a colour map."""
    spread = np.ptp(figures)
    if spread <= 1e-9:
        return np.full(figures.shape, 0.2)
    return np.asarray((figures - figures.min()) / spread * 0.75)


def _shaded(text: str, shade: float, colour_map: str = "Blues", marked: bool = False) -> Cell:
    background = matplotlib.colormaps[colour_map](float(shade))
    red, green, blue, _ = background
    luminance = 0.299 * red + 0.587 * green + 0.114 * blue
    ink = "#000" if luminance > 0.5 else "#fff"
    return Cell(text, f"background:{to_hex(background)};color:{ink}", marked)
