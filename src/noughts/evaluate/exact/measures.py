"""What the training stage measures of an agent: its exact grade."""

from collections.abc import Sequence
from pathlib import Path

from noughts.agents.agent import Agent
from noughts.evaluate.exact.grading import GRADE_FILE, grade
from noughts.games.game import Seat
from noughts.learn.learner import Evaluation
from noughts.support.files import write_json
from noughts.support.metrics import Metrics

HEADLINES = (
    "grade/optimal_move_rate",
    "grade/win_rate_?",
)


def of_snapshot(agent: Agent, evaluation: Evaluation, seed: int) -> Metrics:
    return {f"grade/{key}": value for key, value in grade(agent).figures.items()}


def of_result(agent: Agent, evaluation: Evaluation, seed: int, folder: Path) -> Metrics:
    card = grade(agent)
    write_json(folder / GRADE_FILE, card.as_dict())
    rates = enumerate(card.optimal_by_ply)
    by_ply = {f"optimal_move_rate/ply_{ply}": rate for ply, rate in rates if rate is not None}
    figures = card.figures | {"exact": int(card.table.exact)}
    return {f"grade/{key}": value for key, value in figures.items()} | by_ply


def report_card(agent: Agent, games: int, seats: Sequence[Seat]) -> dict[str, object]:
    return grade(agent.table(seats)).as_dict()
