"""The adapter for CS50's Introduction to Artificial Intelligence with Python."""

from typing import Any

from noughts.games.game import Position

MARKS = {"x": "X", "o": "O", ".": None}


def move(submission: Any, position: Position) -> Any:
    """`minimax` takes three rows of three marks, and returns a row and a column."""
    rows = [[MARKS[mark] for mark in position.board[start : start + 3]] for start in (0, 3, 6)]
    return submission.minimax(rows)
