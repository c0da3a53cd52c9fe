"""Marks a batch of students side by side, and keeps each mark as soon as it is made."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from noughts.classroom.assignment import Assignment
from noughts.classroom.gradebook import Gradebook
from noughts.classroom.grades_file import GradesFile
from noughts.classroom.marking import Mark, columns
from noughts.classroom.pages import student_page
from noughts.parallel.threads import default_workers, ordered_map
from noughts.support.files import write_text
from noughts.support.progress import progress

# The teacher must look at these before their points go to the platform.
IN_DOUBT = ("incomplete", "ambiguous")


class Batch:
    def __init__(self, assignment: Assignment, out: Path | None) -> None:
        self._assignment, self._out = assignment, out
        self._grades = GradesFile(out, columns(assignment)) if out else None
        self.rows: list[dict[str, Any]] = []

    def mark(self, jobs: Sequence[Callable[[], Mark]]) -> None:
        """Rows are kept in the order of the jobs. After Ctrl-C, all that are finished are kept."""
        finished: dict[int, tuple[dict[str, Any], str]] = {}

        def run(number: int) -> int:
            mark = jobs[number]()
            # Only the row and the page outlive this, so that memory does not grow with the class.
            finished[number] = mark.row, student_page(mark, self._assignment) if self._out else ""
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
        """With the marks of earlier batches too. It gives sentences that say what was done."""
        assert self._grades is not None
        assert self._out is not None
        marks, held = list(self._marks(self._grades)), []
        for mark in marks:
            if mark["status"] in IN_DOUBT and mark["points"] != self._assignment.full_points:
                held.append(mark["student"])
                mark["points"] = None
        sentences = gradebook.fill(marks, self._out, self._assignment.full_points)
        if held:
            sentences.append(f"Left for you to decide, after reading the note: {', '.join(held)}.")
        return sentences

    def _marks(self, grades: GradesFile) -> Iterator[dict[str, Any]]:
        for row in grades.rows():
            is_a_number = row["points"].replace(".", "", 1).isdecimal()
            # A row of the teacher's own, such as a total, has no status.
            if row["status"]:
                yield {**row, "points": float(row["points"]) if is_a_number else None}

    def _keep(self, row: dict[str, Any], page: str) -> None:
        if self._grades and self._out:
            write_text(self._out / self._grades.page_name(row), page)
            self._grades.put(row)
        if not self.rows or self.rows[-1] is not row:
            self.rows.append(row)
