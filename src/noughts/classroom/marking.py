"""Grades one student. One whose code fails gets a row that says why, and stops no other."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from noughts.agents.agent import Agent
from noughts.agents.names import Spec
from noughts.agents.table import TableAgent
from noughts.classroom.assignment import SAMPLED_METRICS, Assignment
from noughts.classroom.entries import Work
from noughts.evaluate.method import method
from noughts.experiment.lookup import load
from noughts.experiment.project import Project
from noughts.games.registry import GAMES
from noughts.support.errors import NoughtsError
from noughts.support.text import share

MAX_RIVALS = 5
_PRIVATE_FOLDER = r"[^\s'\"]*noughts-\w{8}[/\\](files[/\\])?"
_FIRST_COLUMNS = ("student", "id", "points", "status", "note", "late", "submitted", "agent")
_EXACT_COLUMNS = (
    *("optimal_move_rate", "exact", "unbeatable", "games", "worst_case_x", "worst_case_o"),
    *("win_rate_x", "win_rate_o", "loss_rate_x", "loss_rate_o"),
    *("missed_win_rate", "missed_block_rate", "illegal_pick_rate"),
    *("worst_game_x", "worst_game_o", "error"),
    *("answered_rate", "thrown_win_rate", "costly_missed_block_rate"),
)


@dataclass(frozen=True)
class Mark:
    row: dict[str, Any]
    """The report card, with `status`, `note` and `points`, and who it is for."""
    table: TableAgent | None = None
    """None if it answered nothing, or if the game is not solved."""
    file: str = ""
    """What names the agent in a command that is run in the student's own folder."""

    def with_note(self, *sentences: str) -> "Mark":
        note = " ".join(filter(None, [*sentences, self.row["note"]]))
        return replace(self, row=self.row | {"note": note})


def columns(assignment: Assignment) -> tuple[str, ...]:
    if GAMES[assignment.game].solved:
        return (*_FIRST_COLUMNS, *_EXACT_COLUMNS)
    return (*_FIRST_COLUMNS, *SAMPLED_METRICS, "error")


def mark_agent(agent: Agent, assignment: Assignment) -> Mark:
    table = agent.table(assignment.seats) if GAMES[agent.game].solved else None
    if table and not table.probabilities.any():
        return Mark(_failure(f"It {table.fault}", assignment, " ".join(agent.doubts)).row, table)
    measures = method(agent.game, "measures")
    card = measures.report_card(table or agent, assignment.games, assignment.seats)
    return Mark({"note": "", **card, "points": assignment.points(card)}, table)


def mark_spec(spec: Spec, assignment: Assignment, project: Project | None) -> Mark:
    """Marks an agent that the user has named, whose code is not confined."""
    try:
        agent = load(spec, assignment.game, project)
        try:
            mark = mark_agent(agent, assignment)
        finally:
            agent.unload()
    except (NoughtsError, OSError) as error:
        mark = _failure(str(error), assignment)
    student = Path(spec.name).stem if spec.file else spec.text
    return Mark(
        {"student": student, "id": "", "agent": spec.text} | mark.row, mark.table, spec.text
    )


def mark_entry(entry: Work) -> Mark:
    hand_in, assignment = entry.hand_in, entry.assignment
    try:
        files = entry.files()
    except (NoughtsError, OSError) as error:
        mark = _failure(str(error), assignment)
        label = hand_in.label
    else:
        marks = {file: _mark_file(entry, file) for file in files[:MAX_RIVALS]}
        chosen = next((file for file in marks if marks[file].row["status"] != "error"), files[0])
        mark = _among_rivals(marks, chosen, len(files))
        label = hand_in.label_of(chosen)
        name = assignment.file_name
        if name and chosen.name.casefold() != Path(name).name.casefold():
            mark = mark.with_note(f"There is no {name}, so {chosen.as_posix()} was graded.")
    notes = list(hand_in.notes)
    if hand_in.late:
        notes.insert(0, "It was handed in late.")
    mark = mark.with_note(*notes)
    who = {"student": hand_in.student, "id": hand_in.id, "agent": label}
    when = {"late": hand_in.late, "submitted": hand_in.submitted}
    return replace(mark, row=who | when | mark.row)


def _mark_file(entry: Work, file: Path) -> Mark:
    assignment = entry.assignment
    try:
        with entry.agent_in(file) as agent:
            mark = mark_agent(agent, assignment)
    except (NoughtsError, OSError) as error:
        mark = _failure(str(error), assignment)
    if "error" in mark.row:
        # The private copy's place means nothing to the reader, and differs from run to run.
        mark.row["error"] = re.sub(_PRIVATE_FOLDER, "", mark.row["error"])
    member = f":{assignment.member}" if assignment.member else ""
    return replace(mark, file=file.as_posix() + member)


def _among_rivals(marks: dict[Path, Mark], chosen: Path, count: int) -> Mark:
    """The chosen file's mark, which is in doubt unless all the others play as it does."""
    mark = marks[chosen]
    name = chosen.as_posix()
    others = {file.as_posix(): other for file, other in marks.items() if file != chosen}
    if not others:
        return mark
    if count == len(marks) and all(_play_alike(mark, other) for other in others.values()):
        return mark.with_note(f"{name} was graded, and plays just as {' and '.join(others)}.")
    listed = ", ".join(f"{file} ({_headline(other)})" for file, other in others.items())
    if count > len(marks):
        listed += f" or {count - len(marks)} more"
    mark = mark.with_note(
        f"Several files could be the hand-in, and they differ. {name} was graded, and not "
        f"{listed}. `file` in the assignment says which one counts."
    )
    if mark.row["status"] != "error":
        mark.row["status"] = "ambiguous"
    return mark


def _play_alike(one: Mark, other: Mark) -> bool:
    if one.table and other.table:
        same_moves = np.array_equal(one.table.probabilities, other.table.probabilities)
        return same_moves and one.table.played == other.table.played
    return one.row["status"] != "error" and one.row == other.row


def _headline(mark: Mark) -> str:
    if mark.row["status"] == "error":
        return "which fails"
    if "optimal_move_rate" in mark.row:
        return f"{share(mark.row['optimal_move_rate'])} optimal"
    return f"{share(mark.row['vs_random/score'])} against random play"


def _failure(message: str, assignment: Assignment, note: str = "") -> Mark:
    return Mark(
        {"status": "error", "error": message, "note": note, "points": assignment.points({})}
    )
