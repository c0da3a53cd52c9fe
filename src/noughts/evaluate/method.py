"""A solved game is measured exactly, and any other by sampling. This is where that is decided.

The packages `exact` and `sampled` each have a module `measures` and a module `tournament`. The
protocols here say what those modules offer, and mypy checks that they do.
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Protocol, overload

from noughts.games.catalog import get_game
from noughts.games.game import SEATS, Seat
from noughts.games.registry import GameName
from noughts.support.errors import NoughtsError

if TYPE_CHECKING:
    from noughts.agents.agent import Agent
    from noughts.agents.terms import Terms
    from noughts.evaluate.standings import Standings
    from noughts.learn.learner import Evaluation
    from noughts.support.metrics import Metrics


class Measures(Protocol):
    """How good one agent is."""

    HEADLINES: tuple[str, ...]
    """Patterns for the metrics that a stage prints when it ends."""

    def of_snapshot(self, agent: Agent, evaluation: Evaluation, seed: int) -> Metrics:
        """Measure an agent during its training, for one point of its learning curves."""

    def of_rivalry(
        self, agent: Agent, rival: Agent, rival_metrics: Metrics, games: int, seed: int
    ) -> Metrics:
        """Rate a snapshot against an earlier one, whose own metrics are given."""

    def of_result(self, agent: Agent, evaluation: Evaluation, seed: int, folder: Path) -> Metrics:
        """Measure a finished agent, and write the details into the folder."""

    def report_card(self, agent: Agent, games: int, seats: Sequence[Seat]) -> dict[str, object]:
        """Return what `noughts grade` shows."""


class Tournament(Protocol):
    """How several agents rank."""

    def round_robin(
        self, agents: Sequence[Agent], terms: Terms, anchor: str | None, seed: int, games_file: Path
    ) -> Standings:
        """Let every two of the agents meet in both seats."""


@overload
def method(game: GameName, job: Literal["measures"]) -> Measures: ...
@overload
def method(game: GameName, job: Literal["tournament"]) -> Tournament: ...
def method(game: GameName, job: Literal["measures", "tournament"]) -> Measures | Tournament:
    """Return the module that does the job for this game."""
    # Only the chosen module is imported. The others need numba or pandas, which a student who
    # grades a tic-tac-toe agent may not have.
    is_solved = get_game(game).solved
    if job == "measures" and is_solved:
        from noughts.evaluate.exact import measures as exact_measures

        return exact_measures
    if job == "measures":
        from noughts.evaluate.sampled import measures as sampled_measures

        return sampled_measures
    if is_solved:
        from noughts.evaluate.exact import tournament as exact_tournament

        return exact_tournament
    from noughts.evaluate.sampled import tournament as sampled_tournament

    return sampled_tournament


def seats_to_grade(game: GameName, given: Sequence[str] | None) -> tuple[Seat, ...]:
    """Check the seats that a user asked for, and put them in order. None means both."""
    if given is None:
        return SEATS
    if not given or not set(given) <= set(SEATS):
        raise NoughtsError(f"A seat is x or o, and not {' and '.join(map(repr, given))}.")
    if set(given) != set(SEATS) and not get_game(game).solved:
        raise NoughtsError(f"{game} is graded by pairs of games, so one seat can't be chosen.")
    return tuple(seat for seat in SEATS if seat in given)
