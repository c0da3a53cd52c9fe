"""The `grade` and `assignment` commands."""

import os
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from noughts.cli.options import (
    SECONDS_IN_A_DAY,
    Adapter,
    AssignmentFile,
    Force,
    Json,
    Trust,
    print_json,
)
from noughts.games.registry import SOLVED, GameName
from noughts.support.errors import NoughtsError
from noughts.support.progress import notice
from noughts.support.text import for_a_terminal

if TYPE_CHECKING:
    from noughts.agents.names import Spec
    from noughts.classroom.assignment import Assignment
    from noughts.classroom.batch import Batch
    from noughts.classroom.gradebook import Gradebook
    from noughts.experiment.project import Project

_CLASS = "A class"
MAX_AGENTS = 5000


def grade(
    agents: Annotated[
        list[str],
        typer.Argument(
            metavar="AGENT...",
            help="A name, a file, a program, or a class's folder. Several give a CSV row each.",
            show_default=False,
        ),
    ],
    adapter: Adapter = None,
    seat: Annotated[
        Literal["x", "o"] | None, typer.Option(case_sensitive=False, help="Grade this seat alone.")
    ] = None,
    assignment: AssignmentFile = None,
    out: Annotated[
        Path | None,
        typer.Option(file_okay=False, metavar="DIR", help="Write grades.csv and a page for each."),
    ] = None,
    force: Force = False,
    timeout: Annotated[
        float | None,
        typer.Option(min=0.1, max=SECONDS_IN_A_DAY, help="Seconds for each file: by default 300."),
    ] = None,
    game: Annotated[
        GameName | None, typer.Option(help="Ultimate is graded by games and solved endgames.")
    ] = None,
    games: Annotated[
        int | None, typer.Option(min=1, help="In Ultimate, against each baseline: by default 20.")
    ] = None,
    gradebook: Annotated[
        Literal["canvas", "moodle", "blackboard"] | None,
        typer.Option(help="Fill in this platform's sheet.", rich_help_panel=_CLASS),
    ] = None,
    sheet: Annotated[
        Path | None,
        typer.Option(dir_okay=False, help="The sheet that it exported.", rich_help_panel=_CLASS),
    ] = None,
    column: Annotated[
        str | None,
        typer.Option(help="Which column, if the sheet has several.", rich_help_panel=_CLASS),
    ] = None,
    trust: Trust = False,
    json: Json = False,
) -> None:
    """Grade agents, or a whole class. In tic-tac-toe it plays every line against each."""
    from noughts.classroom.assignment import Assignment
    from noughts.experiment.lookup import games_of
    from noughts.experiment.project import Project
    from noughts.guests.sources import adapter_file
    from noughts.parallel.processes import adopt_orphans

    project = Project.nearest()
    if adapter:
        adapter_file(adapter)
    terms = Assignment.read(assignment) if assignment else Assignment()
    is_one = len(agents) == 1 and not out and not is_a_class(agents[0], project)
    if is_one and not game and not assignment:
        spec = _spec(agents[0], terms, project)
        if spec.contest:
            # A solved game is preferred, since a grade there is exact.
            playable = games_of(spec, project)
            game = next((one for one in playable if one in SOLVED), playable[0])
            notice(f"Grading it at {game}. --game chooses another.")
    seats = [seat] if seat else None
    terms = terms.overridden(game=game, adapter=adapter, seats=seats, timeout=timeout, games=games)
    sheet_to_fill = _gradebook(gradebook, sheet, column, terms, out)
    adopt_orphans()
    if is_one:
        _grade_one(_spec(agents[0], terms, project), terms, project, json)
    else:
        _grade_all(agents, terms, project, out, sheet_to_fill, force=force, json=json)


def assignment(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where.", show_default=False)],
    game: Annotated[GameName | None, typer.Option(help="For a new assignment.")] = None,
    adapter: Adapter = None,
) -> None:
    """Write an assignment, with starter code, a handout and a Gradescope autograder.

    Run it again after you edit assignment.yaml. Files that you have edited are kept.
    """
    from noughts.classroom.kit import write_kit

    for sentence in write_kit(folder, game, adapter):
        print(for_a_terminal(sentence))


def is_a_class(text: str, project: "Project | None") -> bool:
    """Says whether an argument is a class's folder or zip file, and not one agent."""
    from noughts.agents.store import is_stored

    if not _is_a_path(text, project):
        return False
    path = Path(text)
    return path.suffix.lower() == ".zip" or (path.is_dir() and not is_stored(path))


def _is_a_path(text: str, project: "Project | None") -> bool:
    from noughts.experiment.lookup import names

    # A program's command may be too long for a path, and `Path.exists` would raise an error.
    return text not in names(project) and os.path.exists(text)  # noqa: PTH110


def _spec(text: str, terms: "Assignment", project: "Project | None") -> "Spec":
    from noughts.agents.names import Spec

    read = Spec.of_file if _is_a_path(text, project) else Spec.parse
    return read(text, adapter=terms.adapter, timeout=terms.timeout, member=terms.member)


def _gradebook(
    platform: Literal["canvas", "moodle", "blackboard"] | None,
    sheet: Path | None,
    column: str | None,
    terms: "Assignment",
    out: Path | None,
) -> "Gradebook | None":
    """Reads the sheet to fill in. It is checked before any grading, which may take long."""
    from noughts.classroom.gradebook import Gradebook

    if platform is None:
        if sheet or column:
            raise NoughtsError(
                "--sheet and --column need --gradebook canvas, moodle or blackboard."
            )
        return None
    if sheet is None or out is None:
        raise NoughtsError(
            f"--gradebook needs --sheet, the file that {platform.title()} exported, and --out, the "
            "folder for the filled copy."
        )
    if not terms.rubric:
        raise NoughtsError("--gradebook needs points. Give an --assignment that has a rubric.")
    gradebook = Gradebook(platform, sheet, column)
    # This refuses to fill in the teacher's original.
    gradebook.destination(out)
    return gradebook


def _grade_one(spec: "Spec", terms: "Assignment", project: "Project | None", json: bool) -> None:
    from noughts.classroom.marking import mark_agent
    from noughts.classroom.terminal import as_text
    from noughts.experiment.lookup import load

    # The mark tells what is in doubt, so that the loader need not.
    agent = load(replace(spec, tells_doubts=False), terms.game, project)
    try:
        mark = replace(mark_agent(agent, terms), file=spec.text)
    finally:
        agent.unload()
    row = mark.row
    has_a_grade = row["status"] != "error"
    if has_a_grade and json:
        blank = [key for key in ("note", "points") if row[key] in ("", None)]
        print_json({"agent": spec.text} | {key: row[key] for key in row if key not in blank})
    elif has_a_grade:
        print(as_text(mark, terms, with_error=False))
    if "error" in row:
        message = f"{spec.text} {row['error'].removeprefix('It ')}"
        # With an adapter it is a student's work that is marked, and its faults are the result.
        # So are forfeits, where a grade comes from matches.
        faults_are_the_result = spec.adapter or terms.game not in SOLVED
        if not (has_a_grade and faults_are_the_result):
            raise NoughtsError(message)
        notice(message)


def _grade_all(
    agents: list[str],
    terms: "Assignment",
    project: "Project | None",
    out: Path | None,
    gradebook: "Gradebook | None",
    *,
    force: bool,
    json: bool,
) -> None:
    from noughts.classroom.batch import Batch, Job
    from noughts.classroom.entries import class_entries

    batch = Batch(terms, out)
    with tempfile.TemporaryDirectory() as scratch:
        jobs: list[Job] = []
        for text in agents:
            if is_a_class(text, project):
                entries = class_entries(Path(text), Path(scratch), terms, out)
                jobs += map(Job.of_entry, entries)
            else:
                spec = replace(_spec(text, terms, project), quiet=True)
                jobs.append(Job.of_spec(spec, terms, project))
        if len(jobs) > MAX_AGENTS:
            raise NoughtsError(
                f"One run grades at most {MAX_AGENTS:,} agents, and these are {len(jobs):,}. "
                "Check the folder, or split the class."
            )
        batch.protect_users_files(jobs, gradebook, force=force)
        try:
            batch.mark(jobs)
        finally:
            _report(batch, terms, out, json)
    if gradebook:
        for sentence in batch.fill_in(gradebook):
            notice(for_a_terminal(sentence))


def _report(batch: "Batch", terms: "Assignment", out: Path | None, json: bool) -> None:
    from noughts.classroom.grades_file import as_csv
    from noughts.classroom.marking import columns

    if json:
        print_json(batch.rows)
    else:
        print(as_csv(batch.rows, columns(terms)), end="")
    for row in batch.rows:
        if row["status"] != "ok":
            error_headline = row.get("error", "").partition("\n")[0]
            reason = f"{row['note']} {error_headline}".strip()
            notice(for_a_terminal(f"{row['student']}: {row['status']}. {reason}"))
    if out and batch.rows:
        notice(for_a_terminal(f"Wrote grades.csv and a page for each agent to {out}."))
