"""grades.csv, which gains a row at a time and keeps what earlier runs and the teacher put in it."""

import itertools
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from noughts.classroom.downloads import printable
from noughts.classroom.platforms import id_in
from noughts.classroom.sheets import (
    NUMBER,
    Sheet,
    as_a_spreadsheet_keeps,
    has_a_decimal_comma,
    heading,
    read_sheet,
)
from noughts.support.errors import NoughtsError
from noughts.support.files import write_json
from noughts.support.text import for_a_spreadsheet, for_a_terminal

GRADES_FILE = "grades.csv"
PAGES_FILE = ".pages.json"
"""Who has which page. It is written only once a page's name does not follow from a student's."""

# Releases that had no `id` or `points` wrote these.
_EARLIER_COLUMNS = (
    *("agent", "status", "optimal_move_rate", "worst_case_x", "worst_case_o"),
    *("win_rate_x", "win_rate_o", "loss_rate_x", "loss_rate_o"),
    *("missed_win_rate", "missed_block_rate", "illegal_pick_rate"),
    *("worst_game_x", "worst_game_o", "error"),
    *("student", "exact", "answered_rate", "thrown_win_rate", "costly_missed_block_rate", "note"),
)
_STUDENTS_WORDS = ("student", "id", "agent", "error", "note")
_REFERS_TO_A_CELL = re.compile(r"=.*\b[A-Z]{1,2}(\$?\d|:)", re.DOTALL)
_ROUNDED_ID = re.compile(r"\d([.,]\d+)?E\+\d+")
_DEVICES = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)


def as_csv(rows: Iterable[Mapping[str, Any]], columns: Sequence[str]) -> str:
    cells = [[_cell(row.get(column)) for column in columns] for row in rows]
    return Sheet(list(columns), cells).text()


@dataclass
class _Student:
    name: str
    id: str
    page: str = ""
    cells: list[str] | None = None
    """Their row in the sheet, once they have one."""
    is_in_this_run: bool = False


class GradesFile:
    """The file is written back with the separator, encoding and decimal mark that it has."""

    def __init__(self, folder: Path, columns: Sequence[str]) -> None:
        self._folder = folder
        self._columns = list(columns)
        self._load()

    def _load(self) -> None:
        self._sheet = _read(self._folder / GRADES_FILE, self._columns)
        self._last_seen = self._bytes_on_disk()
        self._at = {
            name: at
            for name in (*self._columns, *_earlier_columns_in(self._sheet))
            if (at := self._sheet.column(name)) is not None
        }
        numbers = [at for name, at in self._at.items() if name not in _STUDENTS_WORDS]
        cells = (row[at] for row in self._sheet.rows for at in numbers)
        self._has_decimal_commas = any(map(has_a_decimal_comma, cells))

        self._students: list[_Student] = []
        for row in self._sheet.rows:
            self._escape_again(row)
            name, number = row[self._at["student"]].strip(), row[self._at["id"]].strip()
            if name or number:
                self._students.append(_Student(_composed(name), number, cells=row))
        self._pages: set[str] = set()
        self._restore_pages()

    def take_in_edits(self) -> None:
        """Reads the file again, if the teacher has saved it since it was last read or written."""
        # While a spreadsheet saves the file, it may be missing or empty for a moment.
        if self._bytes_on_disk() in (self._last_seen, b""):
            return
        pages_of_this_run = {one.page for one in self._students if one.is_in_this_run}
        self._load()
        for student in self._students:
            student.is_in_this_run = student.page in pages_of_this_run

    def put(self, row: Mapping[str, Any], *, keep_points: bool = False) -> None:
        """Adds or replaces that student's row, and writes the file at once."""
        student = self._student(row)
        if student.cells is None:
            student.cells = [""] * len(self._sheet.header)
            self._sheet.rows.append(student.cells)
        for name, at in self._at.items():
            if name == "points" and keep_points:
                continue
            cell = _cell(row.get(name) if name in self._columns else None)
            if self._has_decimal_commas and name not in _STUDENTS_WORDS and NUMBER.fullmatch(cell):
                cell = cell.replace(".", ",")
            student.cells[at] = cell
        student.cells[self._at["student"]] = student.name
        student.cells[self._at["id"]] = student.id
        if any(one.page != f"{_stem(one.name)}.html" for one in self._students):
            write_json(self._folder / PAGES_FILE, {one.name: one.page for one in self._students})
        self._sheet.write((self._folder / GRADES_FILE).resolve())
        self._last_seen = self._sheet.text().encode(self._sheet.encoding)

    def rows(self) -> list[dict[str, str]]:
        """Every student's row, with texts unescaped and our numbers with decimal points."""
        rows = []
        for student in self._students:
            if student.cells is None:
                continue
            row = {name: _plain(name, student.cells[at]) for name, at in self._at.items()}
            for at, name in enumerate(self._sheet.header):
                if name and at not in self._at.values():
                    row.setdefault(name, student.cells[at])
            rows.append(row)
        return rows

    def page_name(self, row: Mapping[str, Any]) -> str:
        """The file name of that student's page, which no other has and a regrade keeps."""
        return self._student(row).page

    def points_cell(self, row: Mapping[str, Any]) -> str:
        """That student's points as they stand in the file, or "" if they have no row yet."""
        cells = self._student(row).cells
        return cells[self._at["points"]] if cells else ""

    def _bytes_on_disk(self) -> bytes:
        path = self._folder / GRADES_FILE
        return path.read_bytes() if path.is_file() else b""

    def _student(self, row: Mapping[str, Any]) -> _Student:
        """Finds that student or adds them, and brings their name and id up to date."""
        name = _composed(_cell(row["student"]).strip())
        number = _cell(row.get("id")).strip()
        student = self._by_id(number, name) or self._by_name(name, number)
        if student is None:
            student = _Student("", number)
            self._students.append(student)
        student.id = number or student.id
        student.is_in_this_run = True

        # Whether a namesake is in the same batch must not change what a student is called.
        suffix = f" ({student.id})"
        if student.name.removesuffix(suffix) != name.removesuffix(suffix):
            is_taken = any(other.name == name for other in self._students)
            student.name = name + suffix if is_taken and student.id else name
        student.page = student.page or self._new_page(student.name)
        return student

    def _by_id(self, number: str, name: str) -> _Student | None:
        if not number:
            return None
        same = [one for one in self._students if one.id == number]
        same = same or [one for one in self._earlier() if _is_mangled(one.id, number)]
        named = [one for one in same if one.name == name]
        return next(iter(named or same), None)

    def _by_name(self, name: str, number: str) -> _Student | None:
        """Finds a student by name, among those whom no id tells apart from this one."""
        others = self._students
        if number:
            others = [one for one in self._earlier() if not one.id or _ROUNDED_ID.fullmatch(one.id)]
        same = [one for one in others if one.name in (name, f"{name} ({number})")]
        same = same or [
            one for one in others if not one.is_in_this_run and _is_mangled(one.name, name)
        ]
        return next(iter(same), None)

    def _earlier(self) -> list[_Student]:
        return [student for student in self._students if not student.is_in_this_run]

    def _escape_again(self, row: list[str]) -> None:
        """Some spreadsheets drop the apostrophe that keeps a student's words from being run."""
        if not row[self._at["status"]]:
            return
        for name in _STUDENTS_WORDS:
            if name in self._at and not NUMBER.fullmatch(row[self._at[name]]):
                row[self._at[name]] = for_a_spreadsheet(row[self._at[name]])

    def _restore_pages(self) -> None:
        try:
            recorded = dict(json.loads((self._folder / PAGES_FILE).read_bytes()))
        except (OSError, ValueError, TypeError):
            recorded = {}
        for student in self._students:
            page = str(recorded.get(student.name))
            if re.fullmatch(r"[\w -]+\.html", page) and _folded(page) not in self._pages:
                student.page = page
                self._pages.add(_folded(page))
        for student in self._students:
            student.page = student.page or self._new_page(student.name)

    def _new_page(self, name: str) -> str:
        stem = _stem(name)
        numbered = (f"{stem}_{number}.html" for number in itertools.count(2))
        pages = itertools.chain([f"{stem}.html"], numbered)
        page = next(page for page in pages if _folded(page) not in self._pages)
        self._pages.add(_folded(page))
        return page


def _read(path: Path, columns: Sequence[str]) -> Sheet:
    """The sheet that is there, or a new one, with every one of `columns`."""
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return Sheet(list(columns))
    cure = "Rename or move it, or give another --out."
    sheet = read_sheet(
        path,
        lambda names: {"student", "status"} <= names,
        f"has no columns student and status, so new rows can't be added to it. {cure}",
    )
    counts = Counter(map(heading, sheet.header))
    for name in columns:
        if counts[heading(name)] > 1:
            raise NoughtsError(f"{printable(path)} has two columns called {name}. Rename yours.")

    has_id_and_points = counts["id"] and counts["points"]
    is_earlier = bool(_earlier_columns_in(sheet)) and not has_id_and_points
    for name in columns:
        at = sheet.column(name)
        if is_earlier and at is not None and name not in _EARLIER_COLUMNS:
            # That release wrote no such column, so this one is the teacher's.
            sheet.header[at] = f"{sheet.header[at]} (yours)"
        if sheet.column(name) is None:
            sheet.header.append(name)
            for row in sheet.rows:
                row.append("")
    if is_earlier:
        _recover_ids(sheet)
        _put_in_order(sheet, columns)
    return sheet


def _earlier_columns_in(sheet: Sheet) -> Sequence[str]:
    has_them_all = all(sheet.column(name) is not None for name in _EARLIER_COLUMNS)
    return _EARLIER_COLUMNS if has_them_all else ()


def _recover_ids(sheet: Sheet) -> None:
    """Takes the ids from the files' paths, so that a namesake in a later batch is told apart."""
    agent, number = sheet.column("agent"), sheet.column("id")
    if agent is not None and number is not None:
        for row in sheet.rows:
            row[number] = id_in(row[agent])


def _put_in_order(sheet: Sheet, columns: Sequence[str]) -> None:
    """Moves our columns to the front, unless a formula refers to cells by where they are."""
    if any(_REFERS_TO_A_CELL.match(cell) for row in sheet.rows for cell in row):
        return
    order = [at for name in columns if (at := sheet.column(name)) is not None]
    order += [at for at in range(len(sheet.header)) if at not in order]
    for row in (sheet.header, *sheet.rows):
        row[:] = [row[at] for at in order]


def _cell(value: Any) -> str:
    if value is None:
        return ""
    text = "\n".join(map(for_a_terminal, str(value).split("\n")))
    return text if NUMBER.fullmatch(text) else for_a_spreadsheet(text)


def _plain(column: str, cell: str) -> str:
    if column not in _STUDENTS_WORDS and has_a_decimal_comma(cell):
        return cell.replace(",", ".")
    return _unescaped(cell)


def _unescaped(cell: str) -> str:
    return cell[1:] if cell and for_a_spreadsheet(cell[1:]) == cell else cell


def _is_mangled(saved: str, given: str) -> bool:
    """Whether `saved` is what a spreadsheet makes of a number such as 007."""
    keeps_zeros = saved.startswith("0") and saved.isdecimal() and int(saved) > 0
    return not keeps_zeros and as_a_spreadsheet_keeps(saved) == as_a_spreadsheet_keeps(given)


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)


def _stem(name: str) -> str:
    stem = re.sub(r"[^\w -]", "_", _unescaped(name))[:80]
    # A name may have 255 bytes, and that of an atomic write's spare file is longer by about 40.
    stem = stem.encode()[:180].decode(errors="ignore").strip() or "student"
    return f"{stem}_" if _DEVICES.fullmatch(stem) else stem


def _folded(page: str) -> str:
    """Gives a key that is the same for any two names that a file system may take for one."""
    return unicodedata.normalize("NFKC", page).upper().casefold()
