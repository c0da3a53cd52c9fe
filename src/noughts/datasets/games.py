"""Games that an agent plays against itself."""

from pathlib import Path
from typing import Any

from noughts.agents.agent import Agent
from noughts.agents.terms import Terms
from noughts.datasets import played_games, table_games
from noughts.datasets.games_settings import GamesSettings
from noughts.support.metrics import Metrics


class GamesDataset(GamesSettings):
    """Games that any agent plays against itself, with a row for each move."""

    def build(self, source: Agent, seed: int, folder: Path) -> tuple[Metrics, dict[str, Any]]:
        agent = source.under(Terms(simulations=self.simulations))
        # Tic-tac-toe has a faster way to play, and the classic files to write besides.
        write = table_games.write if self.game == "tictactoe" else played_games.write
        with agent.blamed():
            return write(agent, self, seed, folder), {}
