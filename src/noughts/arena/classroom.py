"""Grades many files at once. One that fails gets a row that says why, and stops no other."""

import csv
import functools
import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from noughts.arena.agents import is_stored, load_policy, names
from noughts.arena.spec import Spec
from noughts.core.errors import NoughtsError
from noughts.core.parallel import default_workers, ordered_map
from noughts.core.progress import progress
from noughts.core.project import Project
from noughts.core.text import for_a_spreadsheet
from noughts.formats.data.text import visible_files
from noughts.tictactoe.grading import Grader
from noughts.tictactoe.solver import solved_game

Row = dict[str, Any]
_COLUMNS = (
    *("agent", "status", "optimal_move_rate", "worst_case_x", "worst_case_o"),
    *("win_rate_x", "win_rate_o", "loss_rate_x", "loss_rate_o"),
    *("missed_win_rate", "missed_block_rate", "illegal_pick_rate"),
    *("worst_game_x", "worst_game_o", "error"),
)


def specs_in(text: str, project: Project | None) -> list[Spec]:
    """The agent that a text names, or every file in the folder that it names."""
    path = Path(text)
    if text in names(project) or not text or not path.exists():
        return [Spec.parse(text)]
    if path.is_dir() and not is_stored(path):
        return [Spec.of_file(str(file)) for file in visible_files(path)]
    return [Spec.of_file(text)]


def grade_all(specs: Sequence[Spec], project: Project | None, timeout: float) -> list[Row]:
    grade = functools.partial(_grade_one, Grader(solved_game()), project, timeout)
    return list(progress(ordered_map(grade, specs, default_workers()), "Grading", len(specs)))


def _grade_one(grader: Grader, project: Project | None, timeout: float, spec: Spec) -> Row:
    try:
        card = grader.grade(load_policy(spec, project, timeout=timeout, quiet=True))
    except (NoughtsError, OSError) as error:
        return {"agent": spec.text, "status": "error", "error": " ".join(str(error).split())}
    return {"agent": spec.text, "status": "ok", **card.as_dict()}


def as_csv(rows: Sequence[Row]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, _COLUMNS, extrasaction="ignore", lineterminator="\n")
    writer.writeheader()
    for row in rows:
        writer.writerow(
            {key: for_a_spreadsheet(v) if isinstance(v, str) else v for key, v in row.items()}
        )
    return text.getvalue()
