"""Reads a table's rows as numbers. pandas splits the regular ones, and Python sees to the rest."""

import csv
import io
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from noughts.datasets.readers.findings import Findings
from noughts.datasets.readers.placement import Placement, Row, tidy, tidy_row
from noughts.datasets.readers.text import MAX_TITLES, blocks_of_lines, looks_like_data

Numbers = NDArray[np.int64]
_AS_IT_IS: dict[str, Any] = {
    "quoting": csv.QUOTE_NONE,
    "na_filter": False,
    "skip_blank_lines": False,
    "header": None,
    "index_col": False,
    "low_memory": False,
}


@dataclass(frozen=True)
class Sheet:
    lines: Numbers
    values: NDArray[Any]
    """(rows, columns), in the layout's order."""


def read_sheet(path: Path, placement: Placement, findings: Findings) -> Sheet:
    reader, layout = _Reader(placement, findings), placement.layout
    lines, values = [np.zeros(0, np.int64)], [np.zeros((0, len(layout.cells)), layout.dtype)]
    for first, block in blocks_of_lines(path):
        skipped = reader.skip_title(first, block)
        if skipped < len(block):
            numbers, read = reader.read(first + skipped, block[skipped:])
            lines.append(numbers)
            values.append(read.astype(layout.dtype))
    return Sheet(np.concatenate(lines), np.concatenate(values))


class _Reader:
    def __init__(self, placement: Placement, findings: Findings) -> None:
        self.placement = placement
        self.findings = findings
        self.header = placement.header
        self.begun = False
        self.titles = 0

    def skip_title(self, first: int, block: list[str]) -> int:
        """How many lines of the block come before the table's first row."""
        if self.begun:
            return 0
        placement = self.placement
        for at, line in enumerate(block):
            cells = tidy_row(line, placement.separator)
            self.begun = bool(cells) and cells == placement.header
            if self.begun:
                return at + 1
            if not cells:
                continue
            # A damaged first row is no title.
            self.begun = placement.fits(cells) or looks_like_data(line) or self.titles == MAX_TITLES
            if self.begun:
                return at
            self.titles += 1
            self.header = self.header or (cells if len(cells) == placement.width else None)
            self.findings.note(first + at, "skipped as a title or a header")
        return len(block)

    def read(self, first: int, block: list[str]) -> tuple[Numbers, NDArray[np.float64]]:
        """The numbers of the lines that are sound rows, and their values."""
        values = self._values(block, self.placement.separator or r"\s+")
        # Comments, blank rows and quoted separators all fail at first, as well as real faults.
        failed = np.flatnonzero(np.isnan(values).any(axis=1)).tolist()
        mended = {}
        for at in failed:
            row = self._second_look(first + at, block[at])
            if row:
                # No cell holds a vertical tab, so it is a separator that needs no quotes.
                mended[at] = "\v".join(row)
        if mended:
            values[list(mended)] = self._values(list(mended.values()), "\v")
        sound = ~np.isnan(values).any(axis=1)
        return first + np.flatnonzero(sound), values[sound]

    def _values(self, lines: list[str], separator: str) -> NDArray[np.float64]:
        """Each distinct cell is read once, however often it occurs."""
        placement, gap = self.placement, " " if len(separator) > 1 else separator
        # A first row of words keeps every column text. Its extra column catches rows too long.
        names = range(placement.width + 1)
        text = io.StringIO("\n".join([gap.join("?" * len(names)), *lines, ""]).replace("\0", "?"))
        table = pd.read_csv(text, sep=separator, usecols=names, dtype="category", **_AS_IT_IS)

        def column(at: int, read: Callable[[str], float]) -> NDArray[np.float64]:
            cells = table.iloc[:, at].cat
            meanings = [read(tidy(word)) for word in (*cells.categories, "")]
            return np.asarray(np.take(meanings, cells.codes.to_numpy()[1:]))

        kinds = zip(placement.columns, placement.layout.cells, strict=True)
        values = np.column_stack([column(at, kind.read) for at, kind in kinds]).astype(np.float64)
        values[column(placement.width, len) > 0] = np.nan
        return values

    def _second_look(self, number: int, line: str) -> Row | None:
        """The line's cells if they can be read. If they should be and can't, it is reported."""
        placement = self.placement
        row = tidy_row(line, placement.separator)
        if not row or row == self.header:
            return None
        if len(row) > placement.width:
            self.findings.problem(number, f"has {len(row)} cells, not {placement.width}")
            return None
        row += [""] * (placement.width - len(row))
        if unreadable := placement.unreadable(row):
            at, kind = placement.columns[unreadable[0]], placement.layout.cells[unreadable[0]]
            given = f"holds {row[at][:20]!r}" if row[at] else "is empty"
            self.findings.problem(number, f"column {at + 1} {given}, and should be {kind.expects}")
            return None
        return row
