"""`assignment.yaml`: what a teacher asks for, and how a grade becomes points."""

from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from noughts.evaluate.method import seats_to_grade
from noughts.experiment.params_file import read_params
from noughts.games.game import SEATS, Seat
from noughts.games.registry import GAMES, GameName
from noughts.guests.finding import METHODS
from noughts.guests.sources import ADAPTERS, adapter_file, names_used_by
from noughts.support.errors import NoughtsError, suggest
from noughts.support.settings import Settings, validate

ASSIGNMENT_FILE = "assignment.yaml"

EXACT_METRICS = {
    "optimal_move_rate": "The share of positions in which it plays an optimal move",
    "unbeatable": "No game beats it",
    "worst_case_x": "No game beats it as X",
    "worst_case_o": "No game beats it as O",
    "win_rate_x": "The share of games that it wins against random play as X",
    "win_rate_o": "The share of games that it wins against random play as O",
    "loss_rate_x": "The share of games that it does not lose to random play as X",
    "loss_rate_o": "The share of games that it does not lose to random play as O",
    "answered_rate": "The share of positions in which it plays a legal move",
    "missed_win_rate": "The share of wins in one that it takes",
    "thrown_win_rate": "The share of wins in one that it does not throw away",
    "missed_block_rate": "The share of single threats that it blocks",
    "costly_missed_block_rate": "The share of single threats that it blocks, where that matters",
}
SAMPLED_METRICS = {
    "vs_random/score": "Its score against random play",
    "vs_uniform_100/score": "Its score against a plain tree search of 100 simulations",
    "vs_uniform_2000/score": "Its score against a plain tree search of 2,000 simulations",
    "vs_mcts/score": "Its score against a tuned tree search",
    "endgames/optimal_move_rate": "The share of solved endgames in which it plays an optimal move",
}
_LESS_IS_BETTER = ("loss_", "missed_", "thrown_", "costly_")


class Assignment(Settings):
    game: GameName = "tictactoe"
    file: str | None = None
    """The name of the file to grade. `agent.py:Player` also names the agent in it."""
    adapter: str | None = None
    """`cs50`, or a file beside `assignment.yaml`."""
    seats: tuple[Seat, ...] = SEATS
    timeout: float | None = Field(default=None, ge=0.1, le=86_400)
    """The seconds that each student's code may take."""
    games: int = Field(default=20, ge=1, le=10_000)
    """In Ultimate, against each baseline."""
    due: datetime | None = None
    rubric: dict[str, Annotated[float, Field(ge=0, le=10**6)]] = Field(default_factory=dict)
    """The points that each metric is worth in full."""
    starter: str | None = None
    """The code that students were given. By default it is `file`, beside `assignment.yaml`."""

    @classmethod
    def read(cls, path: Path) -> Self:
        path = path / ASSIGNMENT_FILE if path.is_dir() else path
        given = read_params(path, first_line="game: tictactoe", may_be_empty=True)
        # A key with nothing after it says nothing.
        given = {key: value for key, value in given.items() if value is not None}
        assignment = validate(given, path.name, cls)
        paths = {}
        if assignment.adapter not in (None, *ADAPTERS):
            paths["adapter"] = str(adapter_file(str(assignment.adapter), path.parent))
        starter = path.parent / (assignment.starter or assignment.file_name or "")
        return assignment.model_copy(update={**paths, "starter": str(starter)})

    @field_validator("seats", mode="before")
    @classmethod
    def _seats_in_any_case(cls, given: Any) -> Any:
        seats = [given] if isinstance(given, str) else given
        return [str(seat).lower() for seat in seats] if isinstance(seats, list | tuple) else seats

    @field_validator("due", mode="before")
    @classmethod
    def _a_day_is_due_at_its_end(cls, given: Any) -> Any:
        is_a_day = len(str(given)) == len("2026-03-01")
        return f"{given}T23:59:59" if is_a_day else given

    @model_validator(mode="after")
    def _the_rubric_fits(self) -> Self:
        try:
            seats_to_grade(self.game, self.seats)
        except NoughtsError as error:
            raise ValueError(f"seats: {error}") from None
        for metric in self.rubric:
            if metric not in self.metrics:
                hint = suggest(metric, self.metrics)
                raise ValueError(f"rubric: {metric!r} is not measured in these seats. {hint}")
        return self

    def overridden(self, **options: Any) -> Self:
        """Gives the assignment with the options of the command line, where they are given."""
        given = {key: value for key, value in options.items() if value is not None}
        return validate(self.model_dump() | given, "grade", type(self))

    @property
    def metrics(self) -> dict[str, str]:
        """The metrics that a rubric can name, and what earns their points."""
        if not GAMES[self.game].solved:
            return SAMPLED_METRICS
        others = tuple(f"_{seat}" for seat in SEATS if seat not in self.seats)
        return {key: text for key, text in EXACT_METRICS.items() if not key.endswith(others)}

    @property
    def file_name(self) -> str | None:
        return self.file.partition(":")[0] if self.file else None

    @property
    def member(self) -> str | None:
        return (self.file or "").partition(":")[2] or None

    @property
    def wanted(self) -> list[str]:
        """The names that a student's file defines, if it is the hand-in."""
        return names_used_by(adapter_file(self.adapter)) if self.adapter else list(METHODS)

    @property
    def full_points(self) -> float:
        return sum(self.rubric.values())

    def earned(self, card: Mapping[str, Any]) -> dict[str, float]:
        """The points for each metric. A card with no figures earns none."""
        return {
            metric: _points(worth, _share(metric, card)) for metric, worth in self.rubric.items()
        }

    def points(self, card: Mapping[str, Any]) -> float | None:
        return round(sum(self.earned(card).values()), 2) if self.rubric else None


def _share(metric: str, card: Mapping[str, Any]) -> float:
    if metric not in card:
        return 0.0
    if metric == "unbeatable":
        # An agent that picks at random among optimal moves can't be shown never to lose, yet has
        # done all that was asked. So the points are for losing none of the games played.
        return float(card[metric] != 0)
    if metric.startswith("worst_case"):
        return float(card[metric] >= 0)
    return 1 - card[metric] if metric.startswith(_LESS_IS_BETTER) else float(card[metric])


def _points(worth: float, share: float) -> float:
    """Rounds the points earned to the hundredth, but never up to full marks."""
    points = round(worth * share, 2)
    is_flawed = share < 1 - 1e-9
    if is_flawed and points >= worth:
        return max(round(worth - 0.01, 2), 0)
    return points
