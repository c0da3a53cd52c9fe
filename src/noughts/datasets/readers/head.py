"""Opens a file as a table. Its first lines show which are titles, the header and the rows."""

import csv
import re
from itertools import islice, takewhile
from pathlib import Path

from noughts.datasets.readers.cells import REWRITTEN, tidy
from noughts.datasets.readers.table import COMMENT, Row, Table, plain_name, trimmed, with_spaces
from noughts.datasets.readers.text import MAX_BYTES, check_limits, numbered_lines
from noughts.support.errors import NoughtsError

HEAD_LINES = 5000
MAX_TITLES = 30
_ARFF_ATTRIBUTE = re.compile(r"""@attribute\s+('[^']*'|"[^"]*"|\S+)""", re.IGNORECASE)
_VALUE = re.compile(rf"[-+\d.?_:/]+(e[-+]\d+)?%?|[-._/xob]+|true|false|{REWRITTEN.pattern}")
_COUNTING_HEADER = re.compile(r"(unnamed: \S+ |\w+ )?(0 1 2 3 4 5 6 7 8|1 2 3 4 5 6 7 8 9)\b")
_ROW_OF_POSITIONS = re.compile(r"\W*([012]\W+){81}[012]\W*")


def open_table(path: Path, max_bytes: int = MAX_BYTES) -> Table:
    """Finds where a file's rows start, what separates their cells, and its header."""
    check_limits(path, max_bytes)
    head = {at: text for at, text in islice(numbered_lines(path), HEAD_LINES) if tidy(text)}
    if not head:
        raise NoughtsError(f"{path} is empty.")
    filled = [at for at, text in head.items() if not COMMENT.match(text)]
    prose = list(takewhile(lambda at: not _is_data(head[at]), filled[:MAX_TITLES]))
    rows = [head[at] for at in filled[len(prose) :][:200]]
    separator, as_spaces = _separators(rows)

    def split(line: str) -> Row:
        lines = [with_spaces(line, as_spaces)]
        return trimmed(next(csv.reader(lines, delimiter=separator, skipinitialspace=True)))

    # The header is the line with the most different names. Of several, it is the lowest.
    header_line = max(reversed(prose), key=lambda at: len(set(split(head[at]))), default=None)
    attributes = [tidy(found[1]) for found in map(_ARFF_ATTRIBUTE.match, head.values()) if found]
    header = split(head[header_line]) if header_line else attributes
    first_rows = [split(row) or [""] for row in rows[:3]]
    width = len(first_rows[0]) if rows else 0
    if 2 * len(header) < width:
        # A line with far fewer cells than the first row is a title after all.
        header, header_line = [], None
    elif len(header) == width - 1 and "".join(row[0] for row in first_rows) in ("012", "123"):
        # R gives its column of row numbers no name at all, and nor does pandas between spaces.
        header = ["", *header]
    titles = [at for at in prose if at != header_line]
    is_padded = separator == " " or any(f'{separator} "' in row for row in rows)
    return Table(path, separator, as_spaces, is_padded, header, header_line, titles)


def _is_data(line: str) -> bool:
    """Tells a row of marks or moves from a title or a header."""
    words = re.findall(r"[^\s,;|=\"'\[\]()]+", line.partition(" #")[0].lower())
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


def _separators(rows: list[str]) -> tuple[str, str]:
    """Gives the first separator that most rows have outside quotes, and what counts as a space."""
    if rows and _ROW_OF_POSITIONS.fullmatch(rows[0]):
        # Bots log the 81 cells as they came, and set the winner off in a way of their own.
        return " ", '\t,;|"[]'
    # A spreadsheet that took each line for one cell may have put all of it in quotes.
    quote = '"' if rows and all(re.fullmatch(r'"[^"]*"[,;\s]*', row) for row in rows) else ""
    unquoted = re.sub(r'"[^"]*"', "text", with_spaces("".join(rows), quote))
    rows = [row.rstrip(",; \t") for row in unquoted.splitlines()]
    common = (one for one in "\t;,| " if 2 * sum(one in row for row in rows) > len(rows))
    separator = next(common, ",")
    return separator, f"{quote}\t" if separator == " " else quote
