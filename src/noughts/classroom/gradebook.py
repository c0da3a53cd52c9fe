"""Fills points into a copy of the sheet that a course platform exported, ready to upload."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from noughts.classroom.downloads import printable
from noughts.classroom.exports import Column, Export, Person, Platform, read_export
from noughts.classroom.sheets import (
    as_a_spreadsheet_keeps,
    has_a_decimal_comma,
    heading,
    number_in,
)
from noughts.support.errors import NoughtsError
from noughts.support.text import for_a_terminal

__all__ = ["Gradebook", "Platform"]

_NOT_FOUND = "Not on the sheet, so enter by hand"
_UNSURE = "Could be more than one student, so enter by hand"
_ABSENT = "On the sheet with no hand-in matched, and left as they were"
_BY_NAME = "Matched by name, and not by id"
_NO_POINTS = "Given no points, and left as they were"
_EXCUSED = "Excused on the sheet, and left so"
_REPLACED = "Had other points on the sheet, which were replaced"
_NOT_OK = "Filled in, but look at the status before you upload"
_REMARKS = (_NOT_FOUND, _UNSURE, _ABSENT, _BY_NAME, _NO_POINTS, _EXCUSED, _REPLACED, _NOT_OK)


@dataclass
class _Match:
    mark: Mapping[str, Any]
    people: list[Person] = field(default_factory=list)
    """More than one only for a team."""
    is_by_name: bool = False
    is_unsure: bool = False

    @property
    def student(self) -> str:
        return str(self.mark["student"])

    @property
    def id(self) -> str:
        return str(self.mark.get("id") or "")

    @property
    def name(self) -> str:
        """The letters of the student's name, without the id that tells namesakes apart."""
        return _letters(self.student.removesuffix(f" ({self.id})"))


class Gradebook:
    def __init__(self, platform: Platform, sheet: Path, column: str | None) -> None:
        """Reads and checks the sheet, so that a wrong one is refused before any grading."""
        self._platform = platform
        self._original = sheet
        self._export = read_export(platform, sheet)
        if not self._export.people:
            raise NoughtsError(f"{printable(sheet)} lists no student. Export it again.")
        self._column = _chosen(self._export, column, printable(sheet))

    def destination(self, out: Path) -> Path:
        """Where the filled copy goes. It is refused if that is the teacher's original."""
        path = out / f"{self._platform}.csv"
        if path.exists() and self._original.exists() and path.samefile(self._original):
            raise NoughtsError(
                f"The filled sheet would replace {printable(self._original)}. Rename that file, "
                "or give another --out."
            )
        return path

    def fill(self, marks: Sequence[Mapping[str, Any]], out: Path, full_points: float) -> list[str]:
        """Writes the filled copy, and returns sentences on what was done and who was not found."""
        path = self.destination(out)
        sheet = replace(self._export.sheet, rows=[list(row) for row in self._export.sheet.rows])
        has_commas = any(has_a_decimal_comma(cell) for row in sheet.rows for cell in row)
        matches = _matches(marks, self._export.people)

        remarks: dict[str, list[str]] = {remark: [] for remark in _REMARKS}
        filled = 0
        for match in matches:
            if not match.people:
                remarks[_UNSURE if match.is_unsure else _NOT_FOUND].append(match.student)
            for person in match.people:
                filled += self._enter(match, sheet.rows[person.row], has_commas, remarks)
        found = {person for match in matches for person in match.people}
        remarks[_ABSENT] = [person.name for person in self._export.people if person not in found]
        sheet.write(path)

        name = sheet.header[self._column.index].strip()
        total = len(self._export.people)
        sentences = [f"{printable(path)} has points for {filled} of {total} students in '{name}'."]
        possible = self._column.points_possible
        if possible is not None and abs(possible - full_points) >= 0.005:
            sentences.append(
                f"The sheet has {possible:g} points possible, but full marks are {full_points:g}. "
                "The points were not scaled: change the rubric or the platform's assignment."
            )
        sentences += [f"{what}: {'; '.join(who)}." for what, who in remarks.items() if who]
        return [for_a_terminal(sentence) for sentence in sentences]

    def _enter(
        self, match: _Match, row: list[str], has_commas: bool, remarks: dict[str, list[str]]
    ) -> bool:
        """Puts the points in a row and adds the remarks that apply. Returns whether it did."""
        points = number_in(str(match.mark.get("points")))
        before = row[self._column.index].strip()
        if points is None or before.upper() == "EX":
            remarks[_NO_POINTS if points is None else _EXCUSED].append(match.student)
            return False
        text = f"{points:.2f}".rstrip("0").removesuffix(".")
        row[self._column.index] = text.replace(".", ",") if has_commas else text
        if number_in(before) not in (None, float(text)):
            remarks[_REPLACED].append(f"{match.student} ({before})")
        if match.is_by_name:
            remarks[_BY_NAME].append(match.student)
        status = match.mark.get("status")
        if status and status != "ok":
            remarks[_NOT_OK].append(f"{match.student} ({status})")
        return True


def _chosen(export: Export, wanted: str | None, sheet: str) -> Column:
    """The column with that heading or title, or the only one that can take points."""
    header = export.sheet.header
    if not export.columns:
        raise NoughtsError(
            f"{sheet} has no column for an assignment's points. Create the assignment on the "
            "platform, and export the sheet again."
        )
    found = export.columns
    if wanted is not None:
        found = [one for one in export.columns if heading(header[one.index]) == heading(wanted)]
        found = found or [one for one in export.columns if heading(one.title) == heading(wanted)]
    if len(found) == 1:
        return found[0]
    problem = "several columns that could be filled" if found else f"no column '{wanted}' to fill"
    choices = ", ".join(f"'{header[one.index]}'" for one in found or export.columns)
    raise NoughtsError(
        for_a_terminal(f"{sheet} has {problem}. Give --column with one of: {choices}.")
    )


def _matches(marks: Sequence[Mapping[str, Any]], people: list[Person]) -> list[_Match]:
    """Matches by id, and then by name. Where there is any doubt, a mark goes to nobody."""
    by_id = _index((_id(one), person) for person in people for one in person.ids)
    by_name = _index((_letters(one), person) for person in people for one in person.spellings)
    by_team = _index((_letters(person.team), person) for person in people)

    matches = [_Match(mark) for mark in marks]
    for match in matches:
        named = by_name.get(match.name, [])
        numbered = by_id.get(_id(match.id), [])
        if match.name in by_team and not named:
            # The number in a team's file names is the team's, and may also be some student's.
            match.people = by_team[match.name]
        elif numbered:
            match.people = _agreeing(match.id, numbered, named)
            match.is_unsure = not match.people

    # If the sheet knows these ids, a student whose id it lacks is only the namesake of one on it.
    knows_the_ids = any(match.people and _id(match.id) in by_id for match in matches)
    taken = {person for match in matches for person in match.people}
    namesakes = Counter(match.name for match in matches)
    for match in matches:
        named = by_name.get(match.name, [])
        if match.people or match.is_unsure or not named or (match.id and knows_the_ids):
            continue
        if len(named) == 1 and namesakes[match.name] == 1 and named[0] not in taken:
            match.people = named
            match.is_by_name = True
        else:
            match.is_unsure = True

    claims = Counter(person for match in matches for person in match.people)
    for match in matches:
        if any(claims[person] > 1 for person in match.people):
            match.people = []
            match.is_unsure = True
    return matches


def _agreeing(number: str, numbered: list[Person], named: list[Person]) -> list[Person]:
    """The one person with that id, unless the name is somebody else's."""
    if named:
        numbered = [person for person in numbered if person in named]
    if len(numbered) > 1:
        numbered = [person for person in numbered if person.ids[0] == number]
    return numbered if len(numbered) == 1 else []


def _index(pairs: Iterable[tuple[str, Person]]) -> dict[str, list[Person]]:
    index: dict[str, list[Person]] = defaultdict(list)
    for key, person in pairs:
        if key and person not in index[key]:
            index[key].append(person)
    return dict(index)


def _id(text: str) -> str:
    return as_a_spreadsheet_keeps(text).casefold()


def _letters(name: str) -> str:
    """A name without its case, accents, spaces and punctuation, which file names lose."""
    return "".join(
        char for char in unicodedata.normalize("NFKD", name.casefold()) if char.isalnum()
    )
