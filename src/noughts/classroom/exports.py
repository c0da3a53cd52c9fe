"""Reads the sheet of marks that a platform exports: who is on each row, and what can be filled."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from noughts.classroom.sheets import Sheet, heading, number_in, read_sheet

Platform = Literal["canvas", "moodle", "blackboard"]

_MOODLE_PROFILE = re.compile(
    r"(first|last|sur|user|full) ?name|id number|email( address)?|institution|department|groups?"
    r"|suspended|last downloaded from this course|",
    re.IGNORECASE,
)
_MOODLE_NOT_POINTS = re.compile(r".* total( \(\w+\))?|.*\((Feedback|Percentage|Letter)\)")


@dataclass(frozen=True)
class Person:
    row: int
    name: str
    spellings: tuple[str, ...]
    """What a hand-in may call them: their name in either order, and their logins."""
    ids: tuple[str, ...]
    """The platform's own id comes first."""
    team: str = ""


@dataclass(frozen=True)
class Column:
    index: int
    title: str
    """Its heading without what the platform adds."""
    points_possible: float | None


@dataclass(frozen=True)
class Export:
    sheet: Sheet
    """Set to be written as the platform wants it uploaded."""
    people: list[Person]
    columns: list[Column]
    """The columns that can take points."""


def read_export(platform: Platform, path: Path) -> Export:
    return _READERS[platform](path)


def _canvas(path: Path) -> Export:
    sheet = read_sheet(
        path,
        lambda names: "id" in names and not names.isdisjoint({"student", "lastname"}),
        "has no columns Student and ID. Give the file from Export in Canvas's Gradebook.",
    )
    possible = [""] * len(sheet.header)
    people = []
    for at, row in enumerate(sheet.rows):
        if "pointspossible" in map(heading, row):
            possible = row
            continue
        last, _, first = _cell(sheet, row, "Student").partition(",")
        last = last or _cell(sheet, row, "LastName")
        first = first.strip() or _cell(sheet, row, "FirstName")
        ids = [_cell(sheet, row, name) for name in ("ID", "SIS User ID", "SIS Login ID")]
        # The row that says which assignments are posted by hand has no id.
        if ids[0]:
            people.append(_person(at, first, last, ids, logins=ids[1:]))
    columns = []
    for at, name in enumerate(sheet.header):
        assignment = re.fullmatch(r"(.*) \(\d+\)", name.strip(), re.DOTALL)
        if assignment and not possible[at].strip().startswith("("):
            columns.append(Column(at, assignment[1], number_in(possible[at])))
    # Canvas itself writes semicolons where numbers have decimal commas.
    return Export(_for_upload(sheet, ";" if sheet.separator == ";" else ","), people, columns)


def _moodle(path: Path) -> Export:
    sheet = read_sheet(
        path,
        lambda names: {"identifier", "grade"} <= names or "firstname" in names,
        "has no column Identifier or First name. Give Moodle's grading worksheet, or the "
        "gradebook's export as plain text, with Moodle's language set to English.",
    )
    grade = sheet.column("Grade")
    if sheet.column("Identifier") is not None and grade is not None:
        return _moodle_worksheet(sheet, grade)
    people = []
    for at, row in enumerate(sheet.rows):
        first, last = _cell(sheet, row, "First name"), _cell(sheet, row, "Last name", "Surname")
        # "ID number" is the school's, and may by chance be the number in a classmate's file names.
        logins = [_cell(sheet, row, "Email address"), _cell(sheet, row, "Username")]
        if first or last:
            ids = [login for login in logins if not login.isdecimal()]
            people.append(_person(at, first, last, ids, logins))
    columns = []
    for at, name in enumerate(map(str.strip, sheet.header)):
        if not _MOODLE_PROFILE.fullmatch(name) and not _MOODLE_NOT_POINTS.fullmatch(name):
            columns.append(Column(at, re.sub(r"^Assignment: | \(Real\)$", "", name), None))
    return Export(_for_upload(sheet, ","), people, columns)


def _moodle_worksheet(sheet: Sheet, grade: int) -> Export:
    people = []
    possible = None
    for at, row in enumerate(sheet.rows):
        identifier = _cell(sheet, row, "Identifier")
        number = re.search(r"\d+$", identifier)
        if not number:
            continue
        name = _cell(sheet, row, "Full name") or identifier
        email = _cell(sheet, row, "Email address")
        team = _cell(sheet, row, "Group")
        people.append(Person(at, name, (name, email), (number[0], email), team))
        possible = possible or number_in(_cell(sheet, row, "Maximum Grade"))
    return Export(_for_upload(sheet, ","), people, [Column(grade, "Grade", possible)])


def _blackboard(path: Path) -> Export:
    sheet = read_sheet(
        path,
        lambda names: "username" in names,
        "has no column Username. Give the file from Work Offline, Download in Blackboard's "
        "Grade Center.",
    )
    people = []
    for at, row in enumerate(sheet.rows):
        ids = [_cell(sheet, row, "Username"), _cell(sheet, row, "Student ID")]
        first, last = _cell(sheet, row, "First Name"), _cell(sheet, row, "Last Name")
        if ids[0]:
            people.append(_person(at, first, last, ids, logins=ids))
    columns = []
    for at, name in enumerate(map(str.strip, sheet.header)):
        parts = re.fullmatch(r"(.*?) *(\[Total Pts: *([^\]]*)\])? *(\|\d+)?", name, re.DOTALL)
        if not parts or not (parts[2] or parts[4]):
            continue
        # A total that Blackboard calculates is worth "up to" some points.
        points = parts[3] or ""
        if not points.startswith("up to"):
            columns.append(Column(at, parts[1], number_in(points.partition(" ")[0])))
    # In a file called .csv, Blackboard wants commas, and quotation marks around every cell.
    return Export(replace(_for_upload(sheet, ","), quote_all=True), people, columns)


def _cell(sheet: Sheet, row: list[str], *names: str) -> str:
    at = sheet.column(*names)
    return "" if at is None else row[at].strip()


def _person(row: int, first: str, last: str, ids: list[str], logins: list[str]) -> Person:
    name = f"{first} {last}".strip() or ids[0]
    return Person(row, name, (name, f"{last} {first}", *logins), tuple(ids))


def _for_upload(sheet: Sheet, separator: str) -> Sheet:
    encoding = "utf-8" if sheet.encoding == "utf-8" else "utf-8-sig"
    return replace(sheet, separator=separator, encoding=encoding)


_READERS: dict[Platform, Callable[[Path], Export]] = {
    "canvas": _canvas,
    "moodle": _moodle,
    "blackboard": _blackboard,
}
