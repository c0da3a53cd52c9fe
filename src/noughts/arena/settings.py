"""The settings of matches and tournaments."""

import math
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from noughts.core.settings import Settings
from noughts.ultimate.settings import Games, RuleSet, Simulations

MAX_MILLISECONDS = 86_400_000


class Tournament(Settings):
    chosen_by = "game"

    players: list[str] | Literal["all"] = "all"
    """The agents that take part, or `all` for every agent of the game."""

    @field_validator("players", mode="before")
    @classmethod
    def _two_or_more(cls, players: object) -> object:
        if players != "all":
            if not isinstance(players, list) or len(players) < 2:
                raise ValueError("write `all`, or a list of at least two agents")
            for player in players:
                if players.count(player) > 1:
                    raise ValueError(f"'{player}' is listed twice")
        return players


class ExactTournament(Tournament):
    """A round robin in both seats, computed from the agents' tables."""

    game: Literal["tictactoe"] = "tictactoe"
    """The game."""


class Terms(Settings):
    """How two players meet."""

    games: Games = 100
    """Games in each match. An odd number is rounded up, since they come in pairs."""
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
    """Extra milliseconds for each of an outside program's answers."""

    @model_validator(mode="after")
    def _a_bank_holds_at_least_a_move(self) -> Self:
        if self.time_bank is not None and self.time_bank < (self.move_time or math.inf):
            raise ValueError("a time bank needs a move time too, which is no more than the bank")
        return self


class PlayedTournament(Tournament, Terms):
    """A match between every two players, and ratings fitted to them all."""

    game: RuleSet
    """The rule set."""
    anchor: str = "mcts"
    """The player whose rating is 0."""
