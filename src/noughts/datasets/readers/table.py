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
from noughts.datasets.readers.text import MAX_BYTES, Line, check_limits, numbered_lines
from noughts.games.tree import Floats, Ints
from noughts.support.errors import NoughtsError, suggest

# The head is the first lines that hold rows, with the comments and blank lines among them.
HEAD_LINES = 1000
MAX_HEAD_LINES = 20_000
MAX_TITLES = 30
BATCH_ROWS = 250
MAX_ANSWERS = 50_000
# A spreadsheet's errors, such as #N/A and #REF!, are bad cells and not comments.
_COMMENT = re.compile(r'[ \t"\ufeff]*(%|@|```|#(?!N/A|[A-Z/0]+[!?]))')
_ARFF_ATTRIBUTE = re.compile(r"""@attribute\s+('[^']*'|"[^"]*"|\S+)""", re.IGNORECASE)
_VALUE = re.compile(r"[-+\d.?_:]+(e[-+]\d+)?%?|[xob]|true|false")
_COUNTING_HEADER = re.compile(r"(unnamed: \S+ |\w+ )?(0 1 2 3 4 5 6 7 8|1 2 3 4 5 6 7 8 9)\b")
_ROW_NUMBERS = (["0", "1", "2"], ["1", "2", "3"])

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
        texts = ("\n" if _COMMENT.match(text) else text for _, text in self.lines())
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
        return bool(self.header) and _trimmed(row) == self.header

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


def open_table(path: Path, max_bytes: int = MAX_BYTES) -> Table:
    """Finds where a file's rows start, what separates their cells, and its header."""
    check_limits(path, max_bytes)
    head, filled = _read_head(path)
    prose_count = next((at for at, line in enumerate(filled) if _is_data(line[1])), len(filled))
    prose = dict(filled[: min(prose_count, MAX_TITLES)])
    rows = [text for number, text in filled if number not in prose]

    # A spreadsheet that took each line for one cell may have put all of it in quotes.
    is_wrapped = all(re.fullmatch(r'"[^"]*"[,;\s]*', row) for row in rows)
    quote = None if rows and is_wrapped else '"'
    separator = _separator([row.replace('"', "") for row in rows] if is_wrapped else rows)

    def split(line: str) -> Row:
        reader = csv.reader([line], delimiter=separator, quotechar=quote, skipinitialspace=True)
        return _trimmed(next(reader))

    # The header is the line with the most different names. Of several, it is the lowest.
    header_line = max(reversed(prose), key=lambda at: len(set(split(prose[at]))), default=None)
    attributes = [_ARFF_ATTRIBUTE.match(text) for _, text in head]
    header = split(prose[header_line]) if header_line else [tidy(a[1]) for a in attributes if a]
    first_rows = [split(row) or [""] for row in rows[:3]]
    width = len(first_rows[0]) if rows else 0
    if 2 * len(header) < width:
        # A line with far fewer cells than the first row is a title after all.
        header, header_line = [], None
    elif len(header) == width - 1 and [row[0] for row in first_rows] in _ROW_NUMBERS:
        # R gives its column of row numbers no name at all, and nor does pandas between spaces.
        header = ["", *header]
    titles = [number for number in prose if number != header_line]
    rest = [line for line in head if line[0] not in prose]
    return Table(path, separator, quote, header, header_line, titles, rest)


def _read_head(path: Path) -> tuple[list[Line], list[Line]]:
    """Gives a file's first lines, and those of them that are neither blank nor comments."""
    head, filled = [], []
    for number, text in islice(numbered_lines(path), MAX_HEAD_LINES):
        head.append((number, text))
        if tidy(text) and not _COMMENT.match(text):
            filled.append((number, text))
        if len(filled) == HEAD_LINES:
            break
    if not any(tidy(text) for _, text in head):
        raise NoughtsError(f"{path} is empty.")
    return head, filled


def _is_data(line: str) -> bool:
    """Tells a row of marks or moves from a title or a header."""
    words = re.findall(r"[^\s,;|\"'\[\]()]+", line.partition(" #")[0].lower())
    # The header of the `moves` format is mostly names such as `00-1`, which look like values.
    if _is_numbered_header(line, words) or "movenr" in plain_name(line):
        return False
    kinds = "".join("v" if _VALUE.fullmatch(word) else "w" for word in words)
    has_a_board = any(len(word) == 9 and len(set(word)) <= 3 for word in words)
    repeats_three_marks = len(words) >= 9 and len(set(words)) <= 5
    is_mostly_values = "vvvv" in kinds or kinds.count("v") > kinds.count("w")
    return has_a_board or repeats_three_marks or is_mostly_values


def _is_numbered_header(line: str, words: list[str]) -> bool:
    """Tells whether a line numbers the columns, in a way that no game's moves would."""
    counting = [str(number) for number in range(len(words))]
    is_after_a_gap = line.lstrip('"').startswith((",", ";", "\t")) and words == counting
    is_shuffled = len(words) > 9 and set(words) == set(counting)
    return is_after_a_gap or is_shuffled or bool(_COUNTING_HEADER.match(" ".join(words)))


def _separator(lines: Sequence[str]) -> str:
    """Gives the first of the separators that most rows have outside their quotes."""
    unquoted = re.sub(r'"[^"]*"', "text", "".join(lines))
    rows = [row.rstrip(",; \t") for row in unquoted.splitlines()]
    for separator in "\t;,| ":
        if 2 * sum(separator in row for row in rows) > len(rows):
            return separator
    return ","


def _trimmed(row: Row) -> Row:
    cells = [tidy(cell) for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def plain_name(name: str) -> str:
    """Gives a name in small letters and digits, so that `Best move` is `bestmove`."""
    return re.sub(r"[\W_]", "", name.lower())
