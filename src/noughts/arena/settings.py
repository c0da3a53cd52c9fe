"""The settings of tournaments in `params.yaml`."""

from typing import Literal

from pydantic import field_validator

from noughts.core.settings import Settings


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
