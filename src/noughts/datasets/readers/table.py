"""A text file as a table. `csv.reader` splits its rows, and nothing here knows of any format."""

import csv
import functools
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from noughts.datasets.readers.cells import BadCellError, Reader, tidy
from noughts.datasets.readers.findings import Findings
from noughts.datasets.readers.text import Line, numbered_lines
from noughts.games.tree import Floats, Ints
from noughts.support.errors import NoughtsError, suggest

BATCH_ROWS = 250
MAX_ANSWERS = 50_000
# A spreadsheet's errors, such as #N/A and #REF!, are bad cells and not comments.
COMMENT = re.compile(r'[ \t"\ufeff]*(%|@|```|#(?!N/A|[A-Z/0]+[!?]))')

Row = list[str]
Columns = tuple[int, ...]


class Field(NamedTuple):
    """Some columns that together give one number, such as the nine cells of a board."""

    columns: Columns
    read: Reader


class Sheet(NamedTuple):
    """The rows that could be read: the line of each, and its number for each field."""

    lines: Ints
    values: Floats


@dataclass(frozen=True)
class Table:
    path: Path
    separator: str
    quote: str | None
    header: Row
    """The names of the columns. It is empty if the file gives none."""
    header_line: int | None
    titles: list[int]
    """The lines of prose above the rows, other than the header."""
    head: list[Line]
    """The first lines, without the titles and the header."""
    is_cut: bool = False
    """Whether the table ends with its head."""

    def only_head(self) -> "Table":
        return replace(self, is_cut=True)

    def lines(self) -> Iterator[Line]:
        """Yields every line but the titles and the header."""
        yield from self.head
        if self.head and not self.is_cut:
            yield from islice(numbered_lines(self.path), self.head[-1][0], None)

    def rows(self) -> Iterator[tuple[int, Row]]:
        """Yields the line and the cells of each row. Comments and blank rows are left out."""
        above = len(self.titles) + bool(self.header_line)
        texts = ("\n" if COMMENT.match(text) else text for _, text in self.lines())
        if self.separator == " ":
            texts = (text.replace("\t", " ") for text in texts)
        # Spaces at the start of a cell are kept if possible, since they may be empty squares.
        is_padded = any(f'{self.separator} "' in text for _, text in self.head)
        reader = csv.reader(
            texts,
            delimiter=self.separator,
            quotechar=self.quote,
            skipinitialspace=is_padded or self.separator == " ",
            strict=True,
        )
        number = above + 1
        try:
            for row in reader:
                if any(map(tidy, row)):
                    yield number, row
                number = above + reader.line_num + 1
        except csv.Error:
            # The head may end in the middle of a cell that takes several lines.
            if not (self.is_cut and reader.line_num == len(self.head)):
                where = f"{self.path}, line {number}"
                raise NoughtsError(f"{where}: its quotes don't pair up. Mend them.") from None

    @functools.cached_property
    def sample(self) -> list[Row]:
        """The rows of the head."""
        return [row for _, row in self.only_head().rows()]

    def column(self, at: int) -> list[str]:
        """Gives a column's cells in the sample."""
        return [row[at] if at < len(row) else "" for row in self.sample]

    @functools.cached_property
    def width(self) -> int:
        """The usual number of cells in a row, without the blank columns that end it."""
        lengths = Counter(map(len, self.sample))
        width = max(len(self.header), max(lengths, key=lengths.__getitem__, default=0))
        while width > len(self.header):
            filled = sum(bool(tidy(cell)) for cell in self.column(width - 1))
            if 10 * filled > len(self.sample):
                break
            width -= 1
        return width

    @functools.cached_property
    def names(self) -> list[str]:
        """Each column's plain name, which is empty if it has none."""
        return [plain_name(name) for name in self.header] + [""] * (self.width - len(self.header))

    def describe(self, columns: Columns) -> str:
        """Names some columns for a message."""
        names = [repr(self.header[at][:30]) if self.names[at] else str(at + 1) for at in columns]
        if len(names) == 1:
            return f"column {names[0]}"
        return f"columns {names[0]} {'and' if len(names) == 2 else 'to'} {names[-1]}"

    def find(self, wanted: str | int) -> Columns:
        """Finds the columns that a user lists by name or by number, as in `a,b` or `2..10`."""
        columns: list[int] = []
        for part in str(wanted).split(","):
            first, _, last = part.partition("..")
            start, end = self._find_one(first), self._find_one(last or first)
            step = 1 if start <= end else -1
            columns += range(start, end + step, step)
        return tuple(columns)

    def _find_one(self, name: str) -> int:
        if plain_name(name) and plain_name(name) in self.names:
            return self.names.index(plain_name(name))
        numbers = [str(at + 1) for at in range(self.width)]
        if name.strip() in numbers:
            return numbers.index(name.strip())
        choices = filter(None, self.header) if self.header else numbers
        raise NoughtsError(f"{self.path} has no column {name!r}. {suggest(name, choices)}")

    def read(self, fields: Sequence[Field], findings: Findings) -> Sheet:
        """Reads the fields of every row, and reports the rows in which that fails."""
        # Files repeat the same few boards and moves, so each is worked out only once.
        answers = {field.read: _Answers(field.read) for field in fields}
        lines, values = [np.zeros(0, np.int64)], [np.zeros((0, len(fields)))]
        numbered_rows = self._even_rows(findings)
        while batch := list(islice(numbered_rows, BATCH_ROWS)):
            batch_lines, rows = zip(*batch, strict=True)
            numbers = np.empty((len(rows), len(fields)))
            for at, field in enumerate(fields):
                cells = map(itemgetter(*field.columns), rows)
                numbers[:, at] = list(map(answers[field.read].__getitem__, cells))
            is_bad = np.isnan(numbers).any(axis=1)
            for at in np.flatnonzero(is_bad).tolist():
                self._report(batch_lines[at], rows[at], fields, findings)
            lines.append(np.array(batch_lines)[~is_bad])
            values.append(numbers[~is_bad])
        return Sheet(np.concatenate(lines), np.concatenate(values))

    def _even_rows(self, findings: Findings) -> Iterator[tuple[int, Row]]:
        """Fills up the rows that are too short, and reports those that are too long."""
        width = self.width
        for number, row in self.rows():
            if len(row) < width:
                yield number, row + [""] * (width - len(row))
            elif len(row) > width and any(map(tidy, row[width:])):
                findings.problem(number, f"has {len(row)} cells, not {width}")
            else:
                yield number, row

    def is_header(self, row: Row) -> bool:
        """Tells whether a row repeats the header, as it does in files that were joined."""
        return bool(self.header) and trimmed(row) == self.header

    def _report(self, number: int, row: Row, fields: Sequence[Field], findings: Findings) -> None:
        if self.is_header(row):
            return
        for field in fields:
            try:
                field.read(*(row[at] for at in field.columns))
            except BadCellError as error:
                at = field.columns[error.place]
                given = f"holds {row[at].strip()[:30]!r}" if row[at].strip() else "is empty"
                message = f"{self.describe((at,))} {given}, and should be {error.expected}"
                findings.problem(number, message)
                return


class _Answers(dict[str | tuple[str, ...], float]):
    """A reader's answer for each cell, or tuple of cells, that it has met. A bad one has NaN."""

    def __init__(self, read: Reader) -> None:
        self._read = read

    def __missing__(self, cells: str | tuple[str, ...]) -> float:
        if len(self) > MAX_ANSWERS:
            self.clear()
        try:
            self[cells] = self._read(cells) if isinstance(cells, str) else self._read(*cells)
        except BadCellError:
            self[cells] = math.nan
        return self[cells]


def trimmed(row: Row) -> Row:
    """Tidies a row's cells, and drops the blank ones at its end."""
    cells = [tidy(cell) for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def plain_name(name: str) -> str:
    """Gives a name in small letters and digits, so that `Best move` is `bestmove`."""
    return re.sub(r"[\W_]", "", name.lower())
