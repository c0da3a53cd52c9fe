"""What the tic-tac-toe stages share: reading earlier outputs, and grading an agent."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from noughts.core.errors import NoughtsError
from noughts.core.experiments.grid import Entry
from noughts.core.experiments.trials import Trial, run_trials
from noughts.core.files import write_json
from noughts.core.project import Project
from noughts.core.results import ROWS_FILE, Record
from noughts.core.store import MODEL_FILE
from noughts.tictactoe.enumeration import solution_from
from noughts.tictactoe.grading import GRADE_FILE, Grader
from noughts.tictactoe.learners.training import Snapshot
from noughts.tictactoe.policy import Policy
from noughts.tictactoe.solver import Solution

GAME = "tictactoe"
HEADLINES = (
    "grade/optimal_move_rate",
    "grade/win_rate_?",
    "grade/worst_case_?",
    "grade/optimal_move_rate_ci_*",
    "fit/held_out_optimal_move_rate",
    "train/loss",
    "train/exploring_return_?",
)


def read_solution(project: Project) -> Solution:
    return solution_from(pd.read_parquet(project.dataset("positions") / "reachable.parquet"))


def read_rows(project: Project, dataset: str, record: Record) -> pd.DataFrame:
    record.uses("dataset", project.root / dataset)
    game = Record.load(project.root / dataset).game
    if game != GAME:
        raise NoughtsError(
            f"{record.family}.{record.name}: {dataset} holds games of {game}. "
            "Use it in `ultimate_nets`."
        )
    return pd.read_parquet(project.root / dataset / ROWS_FILE)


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
        write_json(self.folder / GRADE_FILE, card.as_dict())
        policy.stored().save(self.folder / MODEL_FILE)


def train_agents(
    project: Project,
    record: Record,
    settings: Entry,
    solution: Solution,
    train: Callable[[Entry, int, AgentWriter], None],
    *,
    threads: int = 1,
) -> None:
    """Calls `train` with the settings and the seed of each of the entry's trials."""
    grader = Grader(solution)

    def run(trial: Trial[Entry]) -> None:
        train(trial.settings, trial.seed, AgentWriter(trial.folder, trial.record, grader))

    output = project.model(record.name)
    run_trials(project, output, record, settings, run, HEADLINES, threads=threads)
