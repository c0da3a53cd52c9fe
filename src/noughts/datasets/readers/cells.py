"""Turns the text of a table's cells into numbers."""

import functools
import math
import re
import unicodedata
from collections.abc import Callable, Mapping
from typing import NamedTuple

from noughts.support.errors import NoughtsError

Reader = Callable[..., float]
"""Takes the text of one cell or of several, and gives one number. It may raise BadCellError."""

# Files repeat the same few boards and moves, so each is worked out only once.
cached = functools.lru_cache(50_000)
# What a spreadsheet makes of a move such as 1-2, or of a board such as 120120000 or -x-o-----.
REWRITTEN = re.compile(
    r"\d+-[a-z]{3}|[a-z]{3}-\d+|\d+[/.]\d+[/.]\d{4}|\d{4}-\d\d-\d\d"  # A date.
    r"|\d([.,]\d{1,7})?e\+0?\d|[12]\d{0,2}([.,]\d{3})+"  # A number, rounded or in thousands.
    r"|#n/a|#[a-z/0]+[!?]",  # A formula's error.
    re.IGNORECASE,
)
_PADDING = " \t\n\"',;=[]()\N{ZERO WIDTH NO-BREAK SPACE}\N{ZERO WIDTH SPACE}\x1a"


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

    @classmethod
    def parse(cls, text: str) -> "Marks":
        marks = [tidy(mark) for mark in text.split(",")]
        if len(marks) != 3 or len(set(marks)) != 3:
            raise NoughtsError("The marks are three, for X, O and empty, such as 1,0,-1.")
        return cls(*marks)

    def __str__(self) -> str:
        x, o, empty = (repr(mark) if mark else "a blank" for mark in self)
        return f"{x} for X, {o} for O and {empty} for empty"


DIGITS = Marks("1", "2", "0")


@cached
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


def quoted(cell: str) -> str:
    """Shows a bad cell in a message, with the likely cause if it was spoiled in saving."""
    shown = repr(cell.strip()[:30])
    if REWRITTEN.fullmatch(cell.strip()):
        return f"{shown} (a spreadsheet's doing: import the original with this column as text)"
    if "\N{REPLACEMENT CHARACTER}" in cell:
        return f"{shown} (not UTF-8: save the file as CSV UTF-8)"
    return shown


def _as_float(text: str) -> float:
    try:
        value = float(text.removesuffix("%").replace(",", "."))
    except ValueError:
        return math.nan
    return value / 100 if text.endswith("%") else value


@cached
def number(cell: str) -> float:
    value = _as_float(tidy(cell))
    if not math.isfinite(value):
        raise BadCellError("a number")
    return value


def one_of(meanings: Mapping[str, int], expected: str) -> Reader:
    """Makes a reader of a few words."""

    @cached
    def read(cell: str) -> float:
        if tidy(cell) not in meanings:
            raise BadCellError(expected)
        return meanings[tidy(cell)]

    return read


def whole(low: int, high: int) -> Reader:
    """Makes a reader of the whole numbers in a range."""

    @cached
    def read(cell: str) -> float:
        value = _as_float(tidy(cell))
        if not (low <= value <= high and value.is_integer()):
            raise BadCellError(f"a whole number from {low} to {high:,}")
        return value

    return read


@cached
def squares(*cells: str) -> list[str]:
    """Gives the items of nine cells, or of one list or string. If they are not nine, none."""
    if len(cells) == 9:
        return [tidy(cell) for cell in cells]
    if REWRITTEN.fullmatch(cells[0].strip()):
        return []
    text = re.sub(r"[\[\]()]|array", "", cells[0])
    if tidy(text).isdecimal():
        # A spreadsheet takes a board of digits for a number, and drops its leading zeros.
        text = tidy(text).zfill(9)
    ways = (
        text.split(","),
        text.split("|"),
        re.findall(r"'[^']*'", text),
        text.split(),
        list(text),
        re.findall(r"-1|[^\s/|']", text),
    )
    return next(([tidy(item) for item in items] for items in ways if len(items) == 9), [])


def _nine(digit_of: Mapping[str, int], expected: str) -> Reader:
    """Makes a reader of nine items, which gives them as the digits of a number in base 3."""

    @cached
    def read(*cells: str) -> float:
        digits = [digit_of.get(item) for item in squares(*cells)]
        if len(cells) == 1 and (not digits or None in digits):
            raise BadCellError(f"nine items, each {expected}")
        if None in digits:
            raise BadCellError(expected, digits.index(None))
        return int("".join(map(str, digits)), 3)

    return read


@functools.cache
def board_reader(marks: Marks) -> Reader:
    """Makes a reader that gives a board's code."""
    return _nine({marks.empty: 0, marks.x: 1, marks.o: 2}, f"a mark ({marks})")


flags = _nine({"0": 0, "1": 1, "false": 0, "true": 1}, "0 or 1")
"""Reads nine flags, and gives the code of a board with X on each that is set."""
