"""The measures of an agent in a solved game: its exact grade. `method.py` describes each."""

from collections.abc import Sequence
from pathlib import Path

from noughts.agents.agent import Agent
from noughts.evaluate.exact.grading import GRADE_FILE, ReportCard, grade
from noughts.games.game import Seat
from noughts.learn.learner import Evaluation
from noughts.support.files import write_json
from noughts.support.metrics import Metrics

HEADLINES: tuple[str, ...] = ("grade/optimal_move_rate", "grade/win_rate_?")


def of_snapshot(agent: Agent, evaluation: Evaluation, seed: int) -> Metrics:
    return _metrics(grade(agent))


def of_rivalry(
    agent: Agent, rival: Agent, rival_metrics: Metrics, games: int, seed: int
) -> Metrics:
    """Return nothing, since a match against a rival adds nothing to an exact grade."""
    return {}


def of_result(agent: Agent, evaluation: Evaluation, seed: int, folder: Path) -> Metrics:
    card = grade(agent)
    write_json(folder / GRADE_FILE, card.as_dict())
    metrics = _metrics(card)
    metrics["grade/exact"] = int(card.table.exact)
    for ply, rate in enumerate(card.optimal_by_ply):
        if rate is not None:
            metrics[f"optimal_move_rate/ply_{ply}"] = rate
    return metrics


def report_card(agent: Agent, games: int, seats: Sequence[Seat]) -> dict[str, object]:
    return grade(agent.table(seats)).as_dict()


def _metrics(card: ReportCard) -> Metrics:
    return {f"grade/{key}": value for key, value in card.figures.items()}
