"""Writes the table from which `dvc plots` draws an entry, with every point of its grid."""

import csv
from collections.abc import Iterable, Mapping
from pathlib import Path

from noughts.evaluate.learning import STRENGTHS, learning_curve
from noughts.experiment.project import Project
from noughts.experiment.results import Record, by_step, points_by_label
from noughts.support.files import writing

# This column tells the points of a grid apart.
POINT = "point"
BAR_COLUMNS = [POINT, "strength"]
# A bar is as long as the first of these metrics that the agent has.
_FINAL_STRENGTHS = ("vs_mcts/score", *STRENGTHS)


def write_curves(project: Project, folder: Path, plotted: str | None) -> None:
    """Writes a result's curves, with a row for each step of each point of its grid.

    `plotted` is the column that DVC draws. A map with agents of both games needs one that they all
    have, so it holds the agent's strength unless it is the name of a curve.
    """
    record = Record.load(folder)
    points = points_by_label(folder, record)
    columns = dict.fromkeys(["step", POINT] if points else ["step"])
    rows: list[dict[str, object]] = []
    for label, point in (points or {"": record}).items():
        curves = point.curves
        if plotted:
            curves = {plotted: learning_curve(curves)} | curves
        columns |= dict.fromkeys(curves)
        for step, metrics in by_step(curves).items():
            rows.append({"step": step, POINT: label, **metrics})
    if rows or plotted:
        _write(project, record, list(columns), rows)


def write_bars(project: Project, folder: Path) -> None:
    """Writes the final strength of each point, for a learner that has no steps to draw."""
    record = Record.load(folder)
    points = points_by_label(folder, record) or {record.name: record}
    rows = []
    for label, point in points.items():
        strengths = (point.metrics[key] for key in _FINAL_STRENGTHS if key in point.metrics)
        rows.append({POINT: label, "strength": next(strengths, None)})
    _write(project, record, BAR_COLUMNS, rows)


def _write(
    project: Project, record: Record, columns: list[str], rows: Iterable[Mapping[str, object]]
) -> None:
    with writing(project.report("curves", f"{record.name}.csv")) as file:
        writer = csv.DictWriter(file, columns, extrasaction="ignore", lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
