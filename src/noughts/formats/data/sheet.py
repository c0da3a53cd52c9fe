"""Reads a table's rows as numbers, a block at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from noughts.formats.data.findings import Findings
from noughts.formats.data.placement import Placement, Row, split, tidy, tidy_row
from noughts.formats.data.text import numbered_lines

# Small enough to stay in the processor's cache, and to keep the garbage collector idle.
BLOCK = 512


@dataclass(frozen=True)
class Sheet:
    lines: NDArray[np.int64]
    values: NDArray[Any]
    """(rows, columns), in the layout's order."""


class _Words(dict[str, int]):
    """Numbers each distinct cell, so that it is read only once however often it occurs."""

    def __missing__(self, word: str) -> int:
        self[word] = len(self)
        return self[word]


def read_sheet(path: Path, placement: Placement, findings: Findings) -> Sheet:
    layout = placement.layout
    lines, values = [np.zeros(0, np.int64)], [np.zeros((0, len(layout.cells)), layout.dtype)]
    headers = [placement.header] if placement.header else []
    rows = _rows(path, placement, headers, findings)
    while block := list(islice(rows, BLOCK)):
        numbers, cells = zip(*block, strict=True)
        read = _read_block(cells, placement)
        sound = ~np.isnan(read).any(axis=1)
        for at in np.flatnonzero(~sound):
            _report(numbers[at], list(map(tidy, cells[at])), placement, headers, findings)
        lines.append(np.array(numbers)[sound])
        values.append(read[sound].astype(layout.dtype))
    return Sheet(np.concatenate(lines), np.concatenate(values))


def _rows(
    path: Path, placement: Placement, headers: list[Row], findings: Findings
) -> Iterator[tuple[int, Row]]:
    """The rows below the title and the header, each with the right number of cells."""
    separator, width, begun = placement.separator, placement.width, False
    for number, line in numbered_lines(path):
        cells = split(line, separator)
        if not begun or len(cells) != width:
            cells = tidy_row(line, separator)
            if not cells or cells in headers:
                continue
            # A damaged first row is no title.
            begun = begun or 2 * len(placement.unreadable(cells)) < len(placement.columns)
            if not begun:
                if len(cells) == width and not headers:
                    headers.append(cells)
                findings.note(number, "skipped as a title or a header")
                continue
            if len(cells) > width:
                findings.problem(number, f"has {len(cells)} cells, not {width}")
                continue
            cells += [""] * (width - len(cells))
        yield number, cells


def _read_block(rows: tuple[Row, ...], placement: Placement) -> NDArray[np.float64]:
    words = _Words()
    coded = np.fromiter(map(words.__getitem__, chain.from_iterable(rows)), np.intp)
    codes = coded.reshape(len(rows), -1)[:, placement.columns]
    spelled, read = list(words), np.empty(codes.shape)
    for kind in set(placement.layout.cells):
        columns = [at for at, cell in enumerate(placement.layout.cells) if cell is kind]
        theirs, meanings = codes[:, columns], np.empty(len(spelled))
        for code in np.flatnonzero(np.bincount(theirs.ravel())).tolist():
            meanings[code] = kind.read(tidy(spelled[code]))
        read[:, columns] = meanings[theirs]
    return read


def _report(
    number: int, row: Row, placement: Placement, headers: list[Row], findings: Findings
) -> None:
    if not any(row) or row in headers or row[0].startswith("#"):
        return
    column = placement.unreadable(row)[0]
    at, expects = placement.columns[column], placement.layout.cells[column].expects
    given = f"holds {row[at][:20]!r}" if row[at] else "is empty"
    findings.problem(number, f"column {at + 1} {given}, and should be {expects}")
