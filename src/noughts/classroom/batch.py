"""Marks a batch of students side by side, and keeps each mark as soon as it is made."""

import functools
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Self

from noughts.agents.names import Spec
from noughts.classroom.assignment import Assignment
from noughts.classroom.entries import Work
from noughts.classroom.gradebook import Gradebook
from noughts.classroom.grades_file import GradesFile
from noughts.classroom.marking import Mark, columns, mark_entry, mark_spec
from noughts.classroom.pages import PAGES, student_page
from noughts.classroom.rubric_points import RubricPoints
from noughts.classroom.sheets import number_in
from noughts.experiment.project import Project
from noughts.parallel.threads import default_workers, ordered_map
from noughts.support.errors import NoughtsError
from noughts.support.files import digest, write_json, write_text
from noughts.support.overwriting import require_replaceable
from noughts.support.progress import notice, progress
from noughts.support.text import for_a_terminal

# The teacher must look at these before their points go to the platform.
IN_DOUBT = ("incomplete", "ambiguous")
# A platform would refuse a sheet with a signature in it, so their hashes are kept in this file.
FILLED_SHEETS_FILE = ".gradebooks.json"

Row = dict[str, Any]


@dataclass(frozen=True)
class Job:
    """One student's work, and the way to mark it."""

    student: str
    id: str
    mark: Callable[[], Mark]

    @classmethod
    def of_entry(cls, entry: Work) -> Self:
        return cls(entry.hand_in.student, entry.hand_in.id, functools.partial(mark_entry, entry))

    @classmethod
    def of_spec(cls, spec: Spec, assignment: Assignment, project: Project | None) -> Self:
        student = Path(spec.name).stem if spec.file else spec.text
        return cls(student, "", functools.partial(mark_spec, spec, assignment, project))


class Batch:
    def __init__(self, assignment: Assignment, out: Path | None) -> None:
        self._assignment = assignment
        self._out = out
        self._grades = GradesFile(out, columns(assignment)) if out else None
        self._rubric_points = RubricPoints(out) if out else None
        self.rows: list[Row] = []
        earlier = self._grades.rows() if self._grades else []
        if not assignment.rubric and any(row["points"] and row["status"] for row in earlier):
            raise NoughtsError(
                f"The grades in {out} have points, which a regrade with no rubric would erase. "
                "Give the --assignment, or another --out."
            )
        self._submitted = {row["id"]: row["submitted"] for row in earlier if row["id"]}

    def protect_users_files(
        self, jobs: Sequence[Job], gradebook: Gradebook | None, *, force: bool
    ) -> None:
        """Refuses at the outset if a page or the filled sheet would replace a user's file."""
        if self._out is None:
            return
        # Asking for a page's name adds the student, so that is done on a copy.
        grades = GradesFile(self._out, columns(self._assignment))
        for job in jobs:
            page = grades.page_name({"student": job.student, "id": job.id})
            require_replaceable(self._out / page, PAGES.is_ours, force=force)
        if gradebook:
            require_replaceable(gradebook.destination(self._out), _is_as_filled, force=force)

    def mark(self, jobs: Sequence[Job]) -> None:
        """Keeps the rows in the order of the jobs. After Ctrl-C, it keeps all that are finished."""
        finished: dict[int, tuple[Row, str]] = {}

        def run(number: int) -> int:
            mark = jobs[number].mark()
            page = student_page(mark, self._assignment) if self._out else ""
            # Only the row and the page outlive this, so that memory does not grow with the class.
            finished[number] = mark.row, page
            return number

        try:
            with closing(ordered_map(run, range(len(jobs)), default_workers())) as numbers:
                for number in progress(numbers, "Grading", len(jobs)):
                    self._keep(*finished[number])
                    del finished[number]
        finally:
            for number in sorted(finished):
                self._keep(*finished[number])

    def fill_in(self, gradebook: Gradebook) -> list[str]:
        """Fills in the marks of this batch and earlier ones. Returns sentences on what it did."""
        assert self._grades is not None
        assert self._out is not None
        full_points = self._assignment.full_points
        marks = list(_marks_in(self._grades))
        withheld = []
        for mark in marks:
            is_in_doubt = mark["status"] in IN_DOUBT and mark["points"] != full_points
            if is_in_doubt and not self._has_own_points(mark):
                withheld.append(mark["student"])
                mark["points"] = None
        sentences = gradebook.fill(marks, self._out, full_points)
        _note_as_filled(gradebook.destination(self._out))
        if withheld:
            students = ", ".join(withheld)
            sentences.append(f"Left for you to decide, after reading the note: {students}.")
        return sentences

    def _keep(self, row: Row, page: str) -> None:
        if _is_earlier(row.get("submitted"), self._submitted.get(row["id"])):
            student = for_a_terminal(row["student"])
            notice(f"{student} already has a row for a later attempt, which is kept.")
        elif self._out:
            self._write(row, page)
        # Ctrl-C may come just after a row was kept, and then it is offered again.
        if not self.rows or self.rows[-1] is not row:
            self.rows.append(row)

    def _write(self, row: Row, page: str) -> None:
        """Writes a student's page and row, but leaves any points that the teacher has typed."""
        assert self._grades is not None
        assert self._rubric_points is not None
        assert self._out is not None
        self._grades.take_in_edits()
        page_name = self._grades.page_name(row)
        points = row.get("points")
        cell = self._grades.points_cell(row)
        keep_points = self._has_own_points(row) and number_in(cell) != points

        write_text(self._out / page_name, page)
        self._grades.put(row, keep_points=keep_points)
        if points is not None:
            self._rubric_points.record(page_name, points)
        if keep_points:
            sentence = f"{row['student']} keeps your points, {cell}. The rubric gives {points}."
            notice(for_a_terminal(f"{sentence} To use those, empty the cell and regrade."))

    def _has_own_points(self, row: Row) -> bool:
        """Says whether the teacher has typed points for that student in grades.csv."""
        assert self._grades is not None
        assert self._rubric_points is not None
        page_name = self._grades.page_name(row)
        return self._rubric_points.is_edited(page_name, self._grades.points_cell(row))


def _is_earlier(time: str | None, other: str | None) -> bool:
    try:
        return datetime.fromisoformat(time or "") < datetime.fromisoformat(other or "")
    except (ValueError, TypeError):
        return False


def _marks_in(grades: GradesFile) -> Iterator[Row]:
    for row in grades.rows():
        # A row of the teacher's own, such as a total, has no status.
        if row["status"]:
            is_a_number = row["points"].replace(".", "", 1).isdecimal()
            yield {**row, "points": float(row["points"]) if is_a_number else None}


def _filled_sheets(folder: Path) -> dict[str, str]:
    try:
        return dict(json.loads((folder / FILLED_SHEETS_FILE).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _note_as_filled(sheet: Path) -> None:
    hashes = _filled_sheets(sheet.parent)
    hashes[sheet.name] = digest(sheet)
    write_json(sheet.parent / FILLED_SHEETS_FILE, hashes)


def _is_as_filled(sheet: Path) -> bool:
    return _filled_sheets(sheet.parent).get(sheet.name) == digest(sheet)
