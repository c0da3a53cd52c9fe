"""Games that an agent plays against itself."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from noughts.agents.agent import Agent
from noughts.agents.terms import Terms
from noughts.datasets.dataset import Dataset, Teacher
from noughts.games.registry import GameName
from noughts.support.metrics import Metrics
from noughts.support.settings import Share, Simulations


class GamesDataset(Dataset):
    """Games that any agent plays against itself, with a row for each move."""

    kind: Literal["games"] = "games"
    game: GameName = "tictactoe"
    source: Teacher
    """The agent that plays, such as `models/perfect` or `models/champion`."""
    games: int = Field(default=5000, ge=1, le=10**7)
    """How many games to play."""
    simulations: Simulations | None = None
    """Simulations for each move, in place of a searching agent's own setting."""
    strengths: list[Share] = Field(default_factory=list, max_length=1000)
    """In Ultimate, shares of `simulations`. Each side draws one a game, as if many bots played."""
    opening_plies: int = Field(default=0, ge=0, le=16)
    """Random moves at the start of each game, for variety. Learners don't see them."""
    noise: Share = 0.0
    """The chance that a move is random instead. Such rows are flagged, and learners skip them."""

    @model_validator(mode="after")
    def _fits_in_memory(self) -> Self:
        if self.game == "tictactoe" and self.games > 10**6:
            raise ValueError("`games` can be at most 1,000,000 in tic-tac-toe")
        if self.strengths and (not self.simulations or self.game == "tictactoe"):
            raise ValueError("`strengths` is for Ultimate, and needs `simulations` too")
        return self

    def build(self, source: Agent, seed: int, folder: Path) -> tuple[Metrics, dict[str, Any]]:
        agent = source.under(Terms(simulations=self.simulations))
        from noughts.datasets import played_games, table_games

        writer = table_games if self.game == "tictactoe" else played_games
        with agent.blamed():
            return writer.write(agent, self, seed, folder), {}
