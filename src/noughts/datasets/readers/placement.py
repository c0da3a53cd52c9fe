"""Works out from a file's first lines how a layout lies in it: the separator, and the columns."""

import csv
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from noughts.datasets.readers.layouts import MOVE, X_WON, Layout
from noughts.datasets.readers.text import Line

# None is any run of spaces or tabs.
SEPARATORS = (",", ";", "\t", "|", None)
HEADER_WITHIN = 30
_PADDING = " \t\n\"',;\N{NO-BREAK SPACE}\N{ZERO WIDTH NO-BREAK SPACE}\N{ZERO WIDTH SPACE}\x1a"
# A spreadsheet's errors, such as #N/A and #REF!, are bad cells and not comments.
_COMMENT = re.compile(r"%|#(?!N/A|[A-Z/0]+[!?])")

_MOVE_NAMES = ("move", "bestmove", "nextmove", "action")

Row = list[str]
Splits = dict[str | None, list[Row]]


def split(line: str, separator: str | None) -> Row:
    if separator and '"' in line:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return line.split(separator)


def tidy(cell: str) -> str:
    return cell.strip(_PADDING).lower()


def tidy_row(line: str, separator: str | None) -> Row:
    """Without the empty cells at its end, and so empty for a blank row or a comment."""
    cells = [] if _COMMENT.match(line.lstrip(_PADDING)) else list(map(tidy, split(line, separator)))
    while cells and not cells[-1]:
        cells.pop()
    return cells


@dataclass(frozen=True)
class Placement:
    layout: Layout
    separator: str | None
    width: int
    columns: tuple[int, ...]
    """Where each of the layout's columns stands in the file."""
    header: Row | None = None
    """The row that says so, if there is one."""

    def unreadable(self, row: Row) -> list[int]:
        """The layout's columns that can't be read in a row."""
        cells = row + [""] * (self.width - len(row))
        read = (
            kind.read(cells[at]) for kind, at in zip(self.layout.cells, self.columns, strict=True)
        )
        return [column for column, value in enumerate(read) if math.isnan(value)]

    def fits(self, row: Row) -> bool:
        return len(row) <= self.width and not self.unreadable(row)


def split_each_way(sample: Sequence[Line]) -> Splits:
    text = "\n".join(line for _, line in sample)
    return {
        separator: [row for _, line in sample if (row := tidy_row(line, separator))]
        for separator in SEPARATORS
        if separator is None or separator in text
    }


def best_placement(
    layout: Layout, splits: Splits, last: str | None = None
) -> tuple[float, Placement | None]:
    """The share of the rows that fit, counting from the first that does, and the way they do.

    `last` names the column that comes after the cells, or gives its number.
    """
    if last:
        last = _names([last.lower()])[0]
    best: tuple[float, Placement | None] = (0.0, None)
    best_rank = (False, 0)
    for separator, rows in splits.items():
        for placement, named in _placements(layout, separator, rows, last):
            fit = [placement.fits(row) for row in rows]
            # A header that names the columns counts for more than any number of rows that fit.
            rank = (named, sum(fit))
            if rank <= best_rank:
                continue
            share = sum(fit) / (len(fit) - fit.index(True)) if any(fit) else 0.0
            if named:
                # With its header, a table is known even if every row is damaged.
                readable = 1 - len(placement.unreadable(rows[-1])) / len(layout.cells)
                share = max(share, 0.5 + 0.3 * readable)
            best = (share, placement)
            best_rank = rank
    return best


def _placements(
    layout: Layout, separator: str | None, rows: list[Row], last: str | None
) -> Iterator[tuple[Placement, bool]]:
    """The ways worth trying, best first, each with whether a header names the format's columns."""
    wanted = len(layout.cells)
    for header in rows[:HEADER_WITHIN]:
        if len(set(header)) < wanted:
            continue
        names = _names(header)
        known = [
            [names.index(name) for name in spelling]
            for spelling in layout.headers
            if all(names.count(name) == 1 for name in spelling)
        ]
        label = [
            at
            for at, name in enumerate(names)
            if (last in (name, str(at + 1)) if last else name in _MOVE_NAMES)
        ]
        label = label if layout.cells[-1] is MOVE else []
        in_order = (
            [[at for at, name in enumerate(names) if name and at != label[0]][:9]] if label else []
        )
        for columns in [*known, *_numbered(names, wanted), *in_order]:
            others = label or [
                at for at in reversed(range(len(names))) if at not in columns and not last
            ]
            for rest in [[]] if len(columns) == wanted else [[at] for at in others]:
                if len({*columns, *rest}) == wanted:
                    placement = Placement(layout, separator, len(names), (*columns, *rest), header)
                    yield placement, columns in known
    for width, _ in Counter(map(len, rows)).most_common(3):
        usual = [row for row in rows if len(row) == width]
        extra = width - wanted
        if 0 <= extra <= 2 and all(_is_index([row[at] for row in usual]) for at in range(extra)):
            places = list(range(extra, width))
            anywhere = layout.cells[-1] is X_WON or last
            for label_at in reversed(places if anywhere else places[-1:]):
                columns = [at for at in places if at != label_at]
                if last in (None, str(label_at + 1)):
                    yield Placement(layout, separator, width, (*columns, label_at)), False


def missing_columns(layout: Layout, splits: Splits) -> list[str]:
    """Those that a header lacks, if it has most of the layout's."""
    for header in (row for rows in splits.values() for row in rows[:HEADER_WITHIN]):
        for spelling in layout.headers:
            missing = [name for name in spelling if name not in _names(header)]
            if 3 * len(missing) <= len(spelling):
                return missing or ["the one after the cells"]
    return []


def _names(header: Row) -> Row:
    return [re.sub(r"[^a-z0-9]", "", cell) for cell in header]


def _numbered(names: Row, wanted: int) -> Iterator[list[int]]:
    """Columns with names such as V1 to V9, or pandas' 0 to 9, in the order of their numbers."""
    series: dict[str, list[tuple[int, int]]] = {}
    for at, name in enumerate(names):
        if found := re.fullmatch(r"([a-z]*)(\d\d?)", name):
            series.setdefault(found[1], []).append((int(found[2]), at))
    for members in map(sorted, series.values()):
        numbers = [number for number, _ in members]
        counting = numbers == list(range(numbers[0], numbers[0] + len(numbers)))
        if counting and len(numbers) in (wanted - 1, wanted) and wanted > 3:
            yield [at for _, at in members]


def _is_index(cells: Row) -> bool:
    """A margin of empty cells, or row numbers as pandas writes them. The first may be a name."""
    return not any(cells[1:]) or (
        all(cell.isdecimal() for cell in cells[1:]) and len(set(cells[1:])) == len(cells) - 1
    )
