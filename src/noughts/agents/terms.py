"""The terms of a match."""

from typing import Self

from pydantic import Field, model_validator

from noughts.support.errors import NoughtsError
from noughts.support.settings import MAX_GAMES, Games, Settings, Simulations

MAX_MILLISECONDS = 86_400_000
MAX_PLAYERS = 500


class Terms(Settings):
    """How two players meet."""

    games: Games = 100
    """Games in each match. An odd number is rounded up, since they come in pairs."""
    openings: str = "random"
    """Or `balanced`, for a set of openings that leave neither side ahead."""
    opening_plies: int | None = Field(default=None, ge=0, le=16)
    """Random moves that start each pair: by default 3, and 2 in tic-tac-toe."""
    simulations: Simulations | None = None
    """Simulations a move for every searching agent that does not spell out its own."""
    move_time: float | None = Field(default=None, gt=0, le=MAX_MILLISECONDS)
    """Milliseconds a move. Clocks belong in `benchmarks/`, since their games can't be repeated."""
    time_bank: float | None = Field(default=None, gt=0, le=MAX_MILLISECONDS)
    """Milliseconds that a player starts with, and can save up to."""
    start_up: float = Field(default=5000, ge=0, le=MAX_MILLISECONDS)
    """Extra milliseconds for an outside program's first answer."""
    margin: float = Field(default=100, ge=0, le=MAX_MILLISECONDS)
    """Milliseconds by which an outside program may be late before it forfeits."""

    @model_validator(mode="after")
    def _a_bank_holds_at_least_a_move(self) -> Self:
        if self.time_bank is None:
            return self
        if self.move_time is None or self.move_time > self.time_bank:
            raise ValueError("a time bank needs a move time too, which is no more than the bank")
        return self

    @model_validator(mode="after")
    def _listed_openings_have_their_own_length(self) -> Self:
        if self.openings != "random" and self.opening_plies is not None:
            raise ValueError("a number of opening plies applies only to random openings")
        return self


def require_few_enough(players: int, games: int = 0) -> None:
    """Refuses a round robin that would never end. `games` are played between every two players."""
    if players > MAX_PLAYERS:
        raise NoughtsError(
            f"A tournament has at most {MAX_PLAYERS} players, and this has {players:,}. Split it."
        )
    total = players * (players - 1) // 2 * games
    if total > MAX_GAMES:
        raise NoughtsError(
            f"{games:,} games between every two of {players} players make {total:,}, and a "
            f"tournament has at most {MAX_GAMES:,}. Ask for fewer games or fewer players."
        )
