"""Turns the text of a table's cells into numbers."""

import functools
import math
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

Reader = Callable[..., float]
"""Takes the text of one cell or of several, and gives one number. It may raise BadCellError."""

_PADDING = " \t\n\"',;[]()\N{ZERO WIDTH NO-BREAK SPACE}\N{ZERO WIDTH SPACE}\x1a"


class BadCellError(Exception):
    def __init__(self, expected: str, place: int = 0) -> None:
        self.expected = expected
        # A reader of several cells says which of them is at fault.
        self.place = place


class Marks(NamedTuple):
    """How a file writes the three things that a cell of the board can hold."""

    x: str
    o: str
    empty: str

    def __str__(self) -> str:
        x, o, empty = (repr(mark) if mark else "a blank" for mark in self)
        return f"{x} for X, {o} for O and {empty} for empty"


DIGITS = Marks("1", "2", "0")


@functools.lru_cache(4096)
def tidy(cell: str) -> str:
    """Gives one spelling to cells that differ in case, padding or quotes, and to 1 and 1.0."""
    text = unicodedata.normalize("NFKC", cell).replace("\N{MINUS SIGN}", "-")
    # Spreadsheets can write -1 as (1).
    text = re.sub(r"^\s*\(([\d.]+)\)\s*$", r"-\1", text)
    text = text.strip(_PADDING).lower()
    # Plain digits stay as they are, because a board or a move may start with a zero.
    if text.isdecimal():
        return text
    value = _as_float(text)
    return str(int(value)) if value.is_integer() else text


def _as_float(text: str) -> float:
    try:
        value = float(text.removesuffix("%").replace(",", "."))
    except ValueError:
        return math.nan
    return value / 100 if text.endswith("%") else value


def number(cell: str) -> float:
    value = _as_float(tidy(cell))
    if not math.isfinite(value):
        raise BadCellError("a number")
    return value


def whole(low: int, high: int) -> Reader:
    """Makes a reader of the whole numbers in a range."""

    def read(cell: str) -> float:
        value = _as_float(tidy(cell))
        if not (low <= value <= high and value.is_integer()):
            raise BadCellError(f"a whole number from {low} to {high:,}")
        return value

    return read


def one_of(meanings: Mapping[str, int], expected: str) -> Reader:
    """Makes a reader of a few words."""

    def read(cell: str) -> float:
        if tidy(cell) not in meanings:
            raise BadCellError(expected)
        return meanings[tidy(cell)]

    return read


def split_nine(cell: str) -> list[str]:
    """Splits a list or a string into its nine items. If it has not nine, the list is empty."""
    text = re.sub(r"[\[\]()]|array", "", cell)
    ways = (
        text.split(","),
        text.split("|"),
        re.findall(r"'[^']*'", text),
        text.split(),
        list(text),
        re.findall(r"-1|[^\s/|']", text),
    )
    return next(([tidy(item) for item in items] for items in ways if len(items) == 9), [])


def board(marks: Marks) -> Reader:
    """Makes a reader of a board in nine cells or in one. It gives the board's code in base 3."""
    digit_of = {marks.empty: 0, marks.x: 1, marks.o: 2}

    def read(*cells: str) -> float:
        if len(cells) == 9:
            return _code(cells, digit_of, f"a mark ({marks})")
        text = tidy(cells[0])
        # A spreadsheet takes a board of digits for a number, and drops its leading zeros.
        items = list(text.zfill(9)) if text.isdecimal() else split_nine(cells[0])
        if len(items) != 9 or not digit_of.keys() >= set(items):
            raise BadCellError(f"a board of nine marks ({marks})")
        return _code(items, digit_of, "a mark")

    return read


def flags(*cells: str) -> float:
    """Reads nine flags, in nine cells or in one. It gives the code of a board with X on each."""
    digit_of = {"0": 0, "1": 1, "false": 0, "true": 1}
    if len(cells) == 9:
        return _code(cells, digit_of, "0 or 1")
    items = split_nine(cells[0])
    if not items or not digit_of.keys() >= set(items):
        raise BadCellError("nine flags, each 0 or 1")
    return _code(items, digit_of, "0 or 1")


def _code(cells: Sequence[str], digit_of: Mapping[str, int], expected: str) -> int:
    code = 0
    for place, text in enumerate(map(tidy, cells)):
        if text not in digit_of:
            raise BadCellError(expected, place)
        code = 3 * code + digit_of[text]
    return code
