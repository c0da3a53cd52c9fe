"""A page for each student: the grade, the game that beats the agent, and its first mistakes."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2

from noughts.agents.table import TableAgent
from noughts.apps.classroom.marking import Mark, as_csv
from noughts.evaluate.exact.grading import beating_game
from noughts.games.game import Position, get_game
from noughts.runtime.files import write_text
from noughts.runtime.text import share
from noughts.search.minimax import solve

MISTAKES = 6
RESULTS = {1: "a win", 0: "a draw", -1: "a loss"}


@dataclass(frozen=True)
class Mistake:
    position: Position
    played: list[int]
    """Its moves there that lose value. There are none where it failed to answer."""
    best: list[int]
    before: int
    after: int


def first_mistakes(table: TableAgent) -> list[Mistake]:
    """The earliest, and before all others those that its own play leads to."""
    tree = get_game(table.game).tree
    solution, moves = solve(tree), table.probabilities
    wrong = (moves > 0) & ~solution.optimal
    own = [row for rows in tree.reached(moves) for row in rows]
    rows = dict.fromkeys([*own, *range(tree.decisions)])
    found = []
    for row in [row for row in rows if wrong[row].any() or not moves[row].any()][:MISTAKES]:
        values, best = solution.move_value[row], solution.optimal[row].nonzero()[0].tolist()
        played = wrong[row].nonzero()[0].tolist()
        found.append(
            Mistake(
                tree.positions[row], played, best, values[best[0]], min(values[played], default=-1)
            )
        )
    return found


def write_pages(marks: Sequence[Mark], folder: Path) -> None:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    templates.filters["share"] = share
    taken = set[str]()
    for mark in marks:
        name = stem = re.sub(r"[^\w -]", "_", mark.row["student"])[:80].strip() or "student"
        for number in itertools.count(2):
            # Some file systems ignore case.
            if name.lower() not in taken:
                break
            name = f"{stem}_{number}"
        taken.add(name.lower())
        lost = beating_game(mark.table) if mark.table and not mark.row["unbeatable"] else None
        start = get_game("tictactoe").start
        page = templates.get_template("page.html").render(
            row=mark.row,
            results=RESULTS,
            lost=lost,
            boards=lost
            and list(
                itertools.accumulate(lost.moves, lambda at, move: at.play(move), initial=start)
            )[1:],
            mistakes=first_mistakes(mark.table) if mark.table else [],
        )
        write_text(folder / f"{name}.html", page)
    write_text(folder / "grades.csv", as_csv(marks))
