"""The settings of a dataset of games, which both ways of playing those games read."""

from typing import Literal, Self

from pydantic import Field, model_validator

from noughts.datasets.dataset import Dataset, Teacher
from noughts.games.registry import GameName
from noughts.support.settings import Share, Simulations


class GamesSettings(Dataset):
    """Which agent plays against itself, how many games, and with how much variety."""

    kind: Literal["games"] = "games"
    game: GameName = "tictactoe"
    source: Teacher
    """The agent that plays, such as `models/perfect` or `models/champion`."""
    games: int = Field(default=5000, ge=1, le=10**7)
    """How many games to play."""
    simulations: Simulations | None = None
    """Simulations for each move, in place of a searching agent's own setting."""
    strengths: list[Share] = Field(default_factory=list, max_length=1000)
    """Shares of `simulations`. Each side draws one a game, as if many bots played."""
    opening_plies: int = Field(default=0, ge=0, le=16)
    """Random moves at the start of each game, for variety. Learners don't see them."""
    noise: Share = 0.0
    """The chance that a move is random instead. Such rows are flagged, and learners skip them."""

    @model_validator(mode="after")
    def _learners_can_hold_the_rows(self) -> Self:
        if self.game == "tictactoe" and self.games > 10**6:
            raise ValueError("`games` can be at most 1,000,000 in tic-tac-toe")
        return self

    @model_validator(mode="after")
    def _strengths_have_simulations_to_share(self) -> Self:
        if self.strengths and self.game == "tictactoe":
            raise ValueError("`strengths` is not for tic-tac-toe, whose agents play as one table")
        if self.strengths and not self.simulations:
            raise ValueError("`strengths` needs `simulations` too")
        return self
