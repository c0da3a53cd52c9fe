"""Opens a file as a table. Its first lines show which are titles, the header and the rows."""

import csv
import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from noughts.datasets.readers.cells import tidy
from noughts.datasets.readers.table import COMMENT, Row, Table, plain_name, trimmed
from noughts.datasets.readers.text import MAX_BYTES, Line, check_limits, numbered_lines
from noughts.support.errors import NoughtsError

# The head is the first lines that hold rows, with the comments and blank lines among them.
HEAD_LINES = 1000
MAX_HEAD_LINES = 20_000
MAX_TITLES = 30
_ARFF_ATTRIBUTE = re.compile(r"""@attribute\s+('[^']*'|"[^"]*"|\S+)""", re.IGNORECASE)
_VALUE = re.compile(r"[-+\d.?_:]+(e[-+]\d+)?%?|[xob]|true|false")
_COUNTING_HEADER = re.compile(r"(unnamed: \S+ |\w+ )?(0 1 2 3 4 5 6 7 8|1 2 3 4 5 6 7 8 9)\b")
_ROW_NUMBERS = (["0", "1", "2"], ["1", "2", "3"])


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
        return trimmed(next(reader))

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
        if tidy(text) and not COMMENT.match(text):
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
