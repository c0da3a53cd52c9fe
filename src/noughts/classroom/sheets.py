"""A CSV file that a spreadsheet may have saved, read so that it can be written back whole."""

import csv
import io
import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from noughts.classroom.downloads import printable
from noughts.support.errors import NoughtsError
from noughts.support.files import atomic

if TYPE_CHECKING:
    from _csv import Reader

MAX_BYTES = 100_000_000
HEADER_WITHIN = 30
NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?([eE][-+]?\d+)?")


@dataclass
class Sheet:
    header: list[str]
    rows: list[list[str]] = field(default_factory=list)
    """Each is as long as the header."""
    titles: list[list[str]] = field(default_factory=list)
    """The rows above the header."""
    separator: str = ","
    encoding: str = "utf-8"
    newline: str = "\n"
    quote_all: bool = False

    def column(self, *names: str) -> int | None:
        """The index of the first of those columns that it has, whatever their case."""
        header = [heading(cell) for cell in self.header]
        found = [header.index(heading(name)) for name in names if heading(name) in header]
        return found[0] if found else None

    def text(self) -> str:
        text = io.StringIO()
        writer = csv.writer(
            text,
            delimiter=self.separator,
            lineterminator=self.newline,
            quoting=csv.QUOTE_ALL if self.quote_all else csv.QUOTE_MINIMAL,
        )
        writer.writerows([*self.titles, self.header, *self.rows])
        return text.getvalue()

    def write(self, path: Path) -> None:
        try:
            with atomic(path) as spare:
                spare.write_bytes(self.text().encode(self.encoding))
        except OSError as error:
            raise NoughtsError(
                f"{printable(path)} can't be written: {error.strerror}. "
                "If it is open in a spreadsheet, close it."
            ) from None


def heading(cell: str) -> str:
    """A column's name without case, spaces or underscores, which people change freely."""
    return re.sub(r"[\s_\u200b\ufeff]", "", cell).casefold()


def read_sheet(path: Path, is_header: Callable[[set[str]], bool], cure: str) -> Sheet:
    """`is_header` is given a row's `heading`s. `cure` ends the message if no row passes."""
    text, encoding = _text_of(path)
    # An error message that we wrote may be longer than the csv module expects of a cell.
    csv.field_size_limit(MAX_BYTES)
    for separator in ",;\t|":
        top = _reader(text, separator, strict=False)
        for start, header in zip(range(HEADER_WITHIN), top, strict=False):
            if is_header({heading(cell) for cell in header}):
                rows = _all_rows(path, text, separator)
                width = max(map(len, rows[start:]))
                padded = [row + [""] * (width - len(row)) for row in rows[start:]]
                newline = "\r\n" if "\r\n" in text else "\n"
                return Sheet(padded[0], padded[1:], rows[:start], separator, encoding, newline)
    raise NoughtsError(f"{printable(path)} {cure}")


def number_in(cell: str) -> float | None:
    """The number in a cell, with a decimal point or a decimal comma."""
    cell = cell.strip()
    return float(cell.replace(",", ".")) if NUMBER.fullmatch(cell) else None


def has_a_decimal_comma(cell: str) -> bool:
    return "," in cell and number_in(cell) is not None


def as_a_spreadsheet_keeps(text: str) -> str:
    """An id without the leading zeros that a spreadsheet drops, or the ".0" that it adds."""
    whole = re.fullmatch(r"0*(\d+)([.,]0+)?", text.strip())
    return whole[1] if whole else text.strip()


def _text_of(path: Path) -> tuple[str, str]:
    name = printable(path)
    if not path.is_file():
        raise NoughtsError(f"{name} is not a file." if path.exists() else f"{name} does not exist.")
    if path.stat().st_size > MAX_BYTES:
        raise NoughtsError(f"{name} is over {MAX_BYTES // 10**6} MB, so it is no sheet of marks.")
    data = path.read_bytes()
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise NoughtsError(f'{name} is a workbook. Save it as "CSV UTF-8".')
    encoding = json.detect_encoding(data[:4])
    try:
        return data.decode(encoding), encoding
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise NoughtsError(
            f'{name}, line {line}: the text is not Unicode. Save the file as "CSV UTF-8".'
        ) from None


def _reader(text: str, separator: str, *, strict: bool) -> "Reader":
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=strict)


def _all_rows(path: Path, text: str, separator: str) -> list[list[str]]:
    reader = _reader(text, separator, strict=True)
    rows = []
    line = 1
    try:
        for row in reader:
            rows.append(row)
            line = reader.line_num + 1
    except csv.Error:
        raise NoughtsError(
            f"{printable(path)}, line {line}: a cell's quotation marks don't match. Mend them."
        ) from None
    return rows
