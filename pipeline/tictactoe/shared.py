"""What the tic-tac-toe stages share: reading earlier outputs, and grading an agent."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from noughts.core.files import write_json
from noughts.core.project import Project
from noughts.core.results import ROWS_FILE, Record, publishing, write_curves
from noughts.core.store import MODEL_FILE
from noughts.tictactoe.enumeration import solution_from
from noughts.tictactoe.grading import Grader
from noughts.tictactoe.learners.supervised import Examples, choose_examples
from noughts.tictactoe.learners.training import Snapshot
from noughts.tictactoe.policy import Policy
from noughts.tictactoe.settings import Supervised
from noughts.tictactoe.solver import Solution

GAME = "tictactoe"
HEADLINES = (
    "grade/optimal_move_rate",
    "grade/worst_case_?",
    "grade/win_rate_?",
    "fit/held_out_optimal_move_rate",
    "train/*",
)


def read_solution(project: Project) -> Solution:
    return solution_from(pd.read_parquet(project.dataset("positions") / "reachable.parquet"))


def read_examples(project: Project, settings: Supervised, record: Record) -> Examples:
    record.uses("dataset", project.root / settings.dataset)
    return choose_examples(pd.read_parquet(project.root / settings.dataset / ROWS_FILE), settings)


@dataclass(frozen=True)
class AgentWriter:
    folder: Path
    record: Record
    grader: Grader

    def add_snapshot(self, snapshot: Snapshot) -> None:
        figures = self.grader.grade(snapshot.policy).figures
        metrics = {f"grade/{key}": value for key, value in figures.items()} | snapshot.metrics
        self.record.add_point(snapshot.step, metrics)
        self.record.metrics |= metrics

    def finish(self, policy: Policy) -> None:
        card = self.grader.grade(policy)
        self.record.metrics |= {f"grade/{key}": value for key, value in card.figures.items()}
        for ply, rate in enumerate(card.optimal_by_ply):
            self.record.metrics[f"optimal_move_rate/ply_{ply}"] = rate
        write_json(self.folder / "grade.json", card.as_dict())
        policy.stored().save(self.folder / MODEL_FILE)


@contextmanager
def writing_agent(project: Project, record: Record, solution: Solution) -> Iterator[AgentWriter]:
    with publishing(project, project.model(record.name), record, HEADLINES) as folder:
        yield AgentWriter(folder, record, Grader(solution))
    if record.curves:
        write_curves(project, record)
