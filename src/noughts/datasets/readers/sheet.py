"""Reads a table's rows as numbers. Arrow splits the regular ones, and Python sees to the rest."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from noughts.datasets.readers.findings import Findings
from noughts.datasets.readers.placement import Placement, Row, tidy, tidy_row
from noughts.datasets.readers.text import MAX_TITLES, blocks_of_lines, looks_like_data

Numbers = NDArray[np.int64]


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
        self.placement, self.findings = placement, findings
        self.header, self.begun, self.titles = placement.header, False, 0

    def skip_title(self, first: int, block: list[str]) -> int:
        """How many lines of the block come before the table's first row."""
        placement = self.placement
        for at, line in enumerate([] if self.begun else block):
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
        return 0 if self.begun else len(block)

    def read(self, first: int, block: list[str]) -> tuple[Numbers, NDArray[np.float64]]:
        """The numbers of the lines that are sound rows, and their values."""
        values = self._single_characters(block)
        if values is None:
            values = self._split(block)
        if not np.isnan(values).any():
            return first + np.arange(len(block)), values
        # Comments, blank rows and quoted separators all fail at first, as well as real faults.
        mended = {
            at: row
            for at in np.flatnonzero(np.isnan(values).any(axis=1)).tolist()
            if (row := self._second_look(first + at, block[at]))
        }
        cells = [cell for row in mended.values() for cell in row]
        row_starts = np.arange(len(mended)) * self.placement.width
        values[list(mended)] = self._values(pa.array(cells, pa.string()), row_starts)
        sound = ~np.isnan(values).any(axis=1)
        return first + np.flatnonzero(sound), values[sound]

    def _single_characters(self, block: list[str]) -> NDArray[np.float64] | None:
        """Where every cell is one character, the bytes are the table already."""
        width, text = self.placement.width, "\n".join([*block, ""])
        gaps = (self.placement.separator or " ") * (width - 1) + "\n"
        if len(text) != 2 * width * len(block) or text[1::2] != gaps * len(block):
            return None
        codes = np.frombuffer(text[::2].encode("ascii", "replace"), np.uint8).reshape(-1, width)
        return self._decode(codes, list(map(chr, range(128))))

    def _split(self, block: list[str]) -> NDArray[np.float64]:
        separator, lines = self.placement.separator, pa.array(block, pa.string())
        if separator is None:
            rows = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines))
        else:
            rows = pc.split_pattern(pc.ascii_rtrim(lines, f"{separator} "), separator)
        # A row may stop short of columns that are not ours, such as one for comments.
        lengths, placement = pc.list_value_length(rows).to_numpy(), self.placement
        regular = (max(placement.columns) < lengths) & (lengths <= placement.width)
        values = np.full((len(block), len(placement.columns)), np.nan)
        values[regular] = self._values(rows.values, rows.offsets.to_numpy()[:-1][regular])
        return values

    def _values(self, cells: Any, row_starts: Numbers) -> NDArray[np.float64]:
        coded = cells.dictionary_encode()
        places = row_starts[:, None] + np.arange(max(self.placement.columns) + 1)
        return self._decode(coded.indices.to_numpy().take(places), coded.dictionary.to_pylist())

    def _decode(self, codes: NDArray[Any], words: list[str]) -> NDArray[np.float64]:
        """Each distinct cell is read once, however often it occurs."""
        kinds = self.placement.layout.cells
        values = np.empty((len(codes), len(kinds)))
        for kind in set(kinds):
            columns = [at for at, other in enumerate(kinds) if other is kind]
            theirs = codes.take([self.placement.columns[at] for at in columns], axis=1)
            meanings = np.empty(len(words))
            for code in np.flatnonzero(np.bincount(theirs.ravel())).tolist():
                meanings[code] = kind.read(tidy(words[code]))
            if len(columns) == len(kinds):
                return meanings.take(theirs)
            values[:, columns] = meanings.take(theirs)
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
