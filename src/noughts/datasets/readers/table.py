"""A text file as a table. `csv.reader` splits its rows, and nothing here knows of any format."""

import csv
import functools
import re
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from operator import itemgetter
from pathlib import Path
from statistics import mode

import numpy as np

from noughts.datasets.readers.cells import BadCellError, Reader, quoted, tidy
from noughts.datasets.readers.findings import Findings
from noughts.datasets.readers.text import numbered_lines
from noughts.games.tree import Floats, Ints
from noughts.support.errors import NoughtsError, suggest

HEAD_ROWS = 1000
# A spreadsheet's errors, such as #N/A and #REF!, are bad cells and not comments.
COMMENT = re.compile(r'[ \t"\ufeff]*(%|@|```|#(?!N/A|[A-Z/0]+[!?]))')

Row = list[str]
Columns = tuple[int, ...]
Field = tuple[Columns, Reader]
"""Some columns that together give one number, such as the nine cells of a board."""


@dataclass(frozen=True)
class Table:
    path: Path
    separator: str
    as_spaces: str
    """The characters that count as spaces, such as tabs among spaces."""
    is_padded: bool
    """Whether spaces after a separator are padding. Otherwise they may be empty squares."""
    header: Row
    """The names of the columns. It is empty if the file gives none."""
    header_line: int | None
    titles: list[int]
    """The lines of prose above the rows, other than the header."""
    most_rows: int | None = None

    def head(self) -> "Table":
        return replace(self, most_rows=HEAD_ROWS)

    def lines(self) -> Iterator[tuple[int, str]]:
        """Yields the number and the text of each line below the titles and the header."""
        return islice(numbered_lines(self.path), self._lines_above, None)

    @property
    def _lines_above(self) -> int:
        return max([self.header_line or 0, *self.titles])

    def rows(self) -> Iterator[tuple[int, Row]]:
        """Yields the line and the cells of each row. Comments and blank rows are left out."""
        return islice(self._all_rows(), self.most_rows)

    def _all_rows(self) -> Iterator[tuple[int, Row]]:
        texts = ("\n" if COMMENT.match(text) else text for _, text in self.lines())
        reader = csv.reader(
            (with_spaces(text, self.as_spaces) for text in texts),
            delimiter=self.separator,
            skipinitialspace=self.is_padded,
            strict=True,
        )
        number = first = self._lines_above + 1
        try:
            for row in reader:
                if any(map(tidy, row)):
                    yield number, row
                number = first + reader.line_num
        except csv.Error:
            where = f"{self.path}, line {number}"
            raise NoughtsError(f"{where}: its quotes don't pair up. Mend them.") from None

    @functools.cached_property
    def sample(self) -> list[Row]:
        """The first rows."""
        return [row for _, row in self.head().rows()]

    def column(self, at: int) -> list[str]:
        """Gives a column's cells in the sample."""
        return [row[at] if at < len(row) else "" for row in self.sample]

    @functools.cached_property
    def names(self) -> list[str]:
        """The plain name of each column, or a blank. Empty columns at the end don't count."""
        width = mode([len(row) for row in self.sample] or [0])
        while width and 10 * sum(map(bool, map(tidy, self.column(width - 1)))) <= len(self.sample):
            width -= 1
        return [plain_name(name) for name in self.header] + [""] * (width - len(self.header))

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
        numbers = [str(at + 1) for at in range(len(self.names))]
        for known in (self.names, numbers):
            if plain_name(name) and plain_name(name) in known:
                return known.index(plain_name(name))
        choices = filter(None, self.header) if self.header else numbers
        raise NoughtsError(f"{self.path} has no column {name!r}. {suggest(name, choices)}")

    def read(self, fields: Sequence[Field], findings: Findings) -> tuple[Ints, Floats]:
        """Gives each row's line and its number for each field, and reports the rows that fail."""
        width, lines, values = len(self.names), array("q"), array("d")
        # With one column, `itemgetter` gives a sequence only for a slice.
        readers = [
            (itemgetter(first, *more) if more else itemgetter(slice(first, first + 1)), read)
            for (first, *more), read in fields
        ]
        for number, row in self.rows():
            if len(row) > width and any(map(tidy, row[width:])):
                findings.problem(number, f"has {len(row)} cells, not {width}")
                continue
            row += [""] * (width - len(row))
            numbers: list[float] = []
            try:
                for cells_of, read in readers:
                    numbers.append(read(*cells_of(row)))
            except BadCellError as error:
                at = fields[len(numbers)][0][error.place]
                given = f"holds {quoted(row[at])}" if row[at].strip() else "is empty"
                if not self.is_header(row):
                    message = f"{self.describe((at,))} {given}, and should be {error.expected}"
                    findings.problem(number, message)
            else:
                lines.append(number)
                values.fromlist(numbers)
        return np.asarray(lines), np.asarray(values).reshape(-1, len(fields))

    def is_header(self, row: Row) -> bool:
        """Tells whether a row repeats the header, as it does in files that were joined."""
        return bool(self.header) and trimmed(row) == self.header


def with_spaces(text: str, characters: str) -> str:
    for character in characters:
        text = text.replace(character, " ")
    return text


def trimmed(row: Row) -> Row:
    """Tidies a row's cells, and drops the blank ones at its end."""
    cells = [tidy(cell) for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def plain_name(name: str) -> str:
    """Gives a name in small letters and digits, so that `Best move` is `bestmove`."""
    return re.sub(r"[\W_]", "", name.lower())
