"""The columns of each table format, and what their cells may hold."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

UNREADABLE = math.nan
_DIGITS = str.maketrans("xo.-_", "12000", " /|")


@dataclass(frozen=True)
class Cell:
    read: Callable[[str], float]
    """Takes a tidied cell, and gives its value or UNREADABLE."""
    expects: str


@dataclass(frozen=True)
class Layout:
    name: str
    cells: tuple[Cell, ...]
    dtype: DTypeLike
    headers: tuple[tuple[str, ...], ...] = ()
    """The known ways to name the columns, in lower-case letters and digits."""


def _number(text: str) -> float:
    try:
        value = float(text.removesuffix("%").replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return UNREADABLE
    return value / (100 if text.endswith("%") else 1) if math.isfinite(value) else UNREADABLE


def _whole(low: int, high: int) -> Cell:
    @functools.lru_cache(1024)
    def read(text: str) -> float:
        value = _number(text)
        return value if low <= value <= high and value.is_integer() else UNREADABLE

    return Cell(read, f"a whole number from {low} to {high:,}")


def _words(expects: str, **values: int) -> Cell:
    return Cell(lambda text: values.get(text, UNREADABLE), expects)


def _board(text: str) -> float:
    """As a number in base 3. A spreadsheet drops the leading zeros of digits, or adds `.0`."""
    if text.removesuffix(".0").isdecimal():
        text = text.removesuffix(".0").zfill(9)
    digits = text.translate(_DIGITS)
    return int(digits, 3) if len(digits) == 9 and not digits.strip("012") else UNREADABLE


_BOARD = Cell(_board, "a board of nine cells")
_BIT, _FIELD = _whole(0, 1), _whole(0, 2)
_DUMMY = Cell(lambda text: _BIT.read({"true": "1", "false": "0"}.get(text, text)), "0 or 1")
MARK, _SIGN, MOVE = _words("x, o or b", x=1, o=-1, b=0), _whole(-1, 1), _whole(-1, 9)
X_WON = _words("positive, negative, true or false", positive=1, negative=0, true=1, false=0)
_CHANCE = Cell(lambda text: _number(text or "0"), "a probability")
_SQUARES = [
    (row, side) for row in ("top", "middle", "bottom") for side in ("left", "middle", "right")
]
# The column after these may have any name, and is found by what it holds.
_SQUARE_NAMES = (
    tuple(f"{row[0]}{side[0]}" for row, side in _SQUARES),
    tuple(f"{row}{side}" for row, side in _SQUARES),
    tuple(f"{row}{side}square" for row, side in _SQUARES),
)
_DUMMIES = [
    f"{row}{column}{player}" for row in range(3) for column in range(3) for player in (1, 2)
]

TABLE = Layout(
    "table", (_BOARD,) + (_CHANCE,) * 9, np.float64, (("board", *(f"p{at}" for at in range(9))),)
)
LAYOUTS = (
    Layout("endgame", (MARK,) * 9 + (X_WON,), np.int8, _SQUARE_NAMES),
    Layout("states", (_FIELD,) * 9 + (_whole(-1, 2),), np.int8, _SQUARE_NAMES),
    *(Layout("labelled", (mark,) * 9 + (MOVE,), np.int8, _SQUARE_NAMES) for mark in (_SIGN, MARK)),
    *(Layout("labelled", (mark,) * 9 + (_BIT,) * 9, np.int8) for mark in (_SIGN, MARK)),
    Layout("positions", (_FIELD,) * 82, np.int8),
    Layout(
        "values",
        (_BOARD, _whole(-2, 8), Cell(_number, "a number")),
        np.float64,
        (("state", "p", "v"),),
    ),
    Layout(
        "moves",
        (_whole(0, 10**9), _whole(0, 9), *[_DUMMY] * 18, *[_whole(-1, 2)] * 2, _FIELD),
        np.int32,
        (("gamenr", "movenr", *_DUMMIES, "movei", "movej", "winner"),),
    ),
    *(Layout("endgame", (mark,) * 9 + (_SIGN,), np.int8, _SQUARE_NAMES) for mark in (_SIGN, MARK)),
    TABLE,
)
