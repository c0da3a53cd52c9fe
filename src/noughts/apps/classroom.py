"""Grades many files at once. One that fails gets a row that says why, and stops no other."""

import csv
import functools
import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from noughts.agents.names import Spec
from noughts.agents.store import is_stored
from noughts.datasets.readers.text import visible_files
from noughts.evaluate.exact.grading import grade
from noughts.experiment.lookup import load, names
from noughts.experiment.project import Project
from noughts.runtime.errors import NoughtsError
from noughts.runtime.parallel import default_workers, ordered_map
from noughts.runtime.progress import progress
from noughts.runtime.text import for_a_spreadsheet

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
    rows = ordered_map(functools.partial(_grade_one, project, timeout), specs, default_workers())
    return list(progress(rows, "Grading", len(specs)))


def _grade_one(project: Project | None, timeout: float, spec: Spec) -> Row:
    try:
        card = grade(load(spec, "tictactoe", project, timeout=timeout, quiet=True))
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
