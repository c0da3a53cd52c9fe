"""Grades many agents at once. One that fails gets a row that says why, and stops no other."""

import csv
import functools
import io
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from noughts.agents.names import Spec
from noughts.agents.table import TableAgent
from noughts.apps.classroom.students import Student
from noughts.evaluate.exact.grading import grade
from noughts.experiment.lookup import load
from noughts.experiment.project import Project
from noughts.runtime.errors import NoughtsError
from noughts.runtime.parallel import default_workers, ordered_map
from noughts.runtime.progress import progress
from noughts.runtime.text import for_a_spreadsheet

_COLUMNS = (
    *("agent", "status", "optimal_move_rate", "worst_case_x", "worst_case_o"),
    *("win_rate_x", "win_rate_o", "loss_rate_x", "loss_rate_o"),
    *("missed_win_rate", "missed_block_rate", "illegal_pick_rate"),
    *("worst_game_x", "worst_game_o", "error"),
    *("student", "exact", "answered_rate", "thrown_win_rate", "costly_missed_block_rate", "note"),
)


@dataclass(frozen=True)
class Mark:
    row: dict[str, Any]
    table: TableAgent | None
    """None if it answered nothing."""


def mark_all(students: Sequence[Student], project: Project | None, **options: Any) -> list[Mark]:
    """The options are those of a `Spec`."""
    marks = ordered_map(functools.partial(_mark, project, options), students, default_workers())
    return list(progress(marks, "Grading", len(students)))


def _mark(project: Project | None, options: dict[str, Any], student: Student) -> Mark:
    """Of several files, the first that answers at all."""
    specs = [student.spec, *student.others]
    marks = (_mark_file(project, options, student, spec) for spec in specs)
    first = next(marks)
    mark = first if first.table else next((one for one in marks if one.table), first)
    if student.others:
        shared = len(os.path.commonpath([spec.text for spec in specs]))
        shared += bool(shared)
        rest = ", ".join(spec.text[shared:] for spec in specs if spec.text != mark.row["agent"])
        mark.row["note"] = f"{mark.row['agent'][shared:]} was graded, and not {rest}."
    return mark


def _mark_file(
    project: Project | None, options: dict[str, Any], student: Student, spec: Spec
) -> Mark:
    row: dict[str, Any] = {"agent": spec.text, "status": "error", "student": student.name}
    options = {key: value for key, value in options.items() if not getattr(spec, key)}
    try:
        if student.problem:
            raise NoughtsError(student.problem)
        table = load(replace(spec, **options), "tictactoe", project).table()
    except (NoughtsError, OSError) as error:
        return Mark(row | {"error": " ".join(str(error).split())}, None)
    if not table.probabilities.any():
        return Mark(row | {"error": f"It {table.fault}"}, None)
    row |= grade(table).as_dict() | {"status": "partial" if table.fault else "ok"}
    return Mark(row, table)


def as_csv(marks: Sequence[Mark]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, _COLUMNS, extrasaction="ignore", lineterminator="\n")
    writer.writeheader()
    for mark in marks:
        cells = mark.row.items()
        writer.writerow(
            {key: for_a_spreadsheet(v) if isinstance(v, str) else v for key, v in cells}
        )
    return text.getvalue()
