"""An entry of `tournaments`."""

from typing import Literal, Self

from pydantic import field_validator, model_validator

from noughts.agents.terms import MAX_PLAYERS, Terms
from noughts.experiment import lookup
from noughts.experiment.entries import Entry
from noughts.experiment.project import Project
from noughts.games.registry import GAMES, GameName


class Tournament(Terms):
    """A round robin: exact in a solved game, and otherwise matches with ratings fitted to them."""

    game: GameName = "tictactoe"
    """The game. An exact tournament takes no other setting than this and `players`."""
    openings: Literal["random", "balanced"] = "random"
    """`balanced` is a set of openings that leave neither side ahead."""
    anchor: str = "mcts"
    """The player whose rating is 0."""
    players: list[str] | Literal["all"] = "all"
    """The agents that take part, or `all` for every agent of the game but `champion_v1`."""

    @field_validator("players", mode="before")
    @classmethod
    def _two_or_more(cls, players: object) -> object:
        if players != "all":
            if not isinstance(players, list) or len(players) < 2:
                raise ValueError("write `all`, or a list of at least two agents")
            if len(players) > MAX_PLAYERS:
                raise ValueError(f"at most {MAX_PLAYERS} can play, and these are {len(players):,}")
            for player in players:
                if players.count(player) > 1:
                    raise ValueError(f"'{player}' is listed twice")
        return players

    @model_validator(mode="after")
    def _exact_ones_have_no_terms(self) -> Self:
        terms = self.model_fields_set - {"game", "players"}
        if terms and GAMES[self.game].solved:
            played = " or ".join(name for name in GAMES if not GAMES[name].solved)
            raise ValueError(f"`{min(terms)}` applies only with game: {played}")
        return self

    def as_params(self) -> dict[str, object]:
        return self.model_dump(include={"game", "players"} if GAMES[self.game].solved else None)

    def lineup(self, project: Project) -> list[str]:
        if self.players != "all":
            return self.players
        names = [n for n in lookup.names(project) if self.game in lookup.describe(n, project).games]
        # In a solved game `mcts` is one more perfect player, and a slow one to ask.
        left_out = "mcts" if GAMES[self.game].solved else "champion_v1"
        return [name for name in names if name != left_out]


def read_tournament(listing: Project, name: str) -> Entry[Tournament]:
    return Entry.read(listing, "tournaments", name, lambda *_: Tournament)
