"""One result on disk, with the facts that the report draws from it."""

import functools
import json
import math
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from noughts.agents.table import TableAgent
from noughts.evaluate.exact.grading import GRADE_FILE
from noughts.experiment.drawing import Estimate
from noughts.experiment.groups import is_exact
from noughts.experiment.results import Record, children
from noughts.games.catalog import new_game
from noughts.guests.opening import load_agent
from noughts.support.metrics import Metrics

DEFAULT_SIMULATIONS = 1000


class LostGame(NamedTuple):
    seat: str
    moves: list[str]


@dataclass(frozen=True)
class Result:
    """An entry, a point of its grid, or one seed."""

    record: Record
    folder: Path

    @classmethod
    def load(cls, folder: Path) -> "Result":
        return cls(Record.load(folder), folder)

    @property
    def name(self) -> str:
        return self.record.name

    @property
    def metrics(self) -> Metrics:
        """The result's figures, which are means if it has several seeds."""
        return self.record.metrics

    def table(self, file: str) -> pd.DataFrame:
        """Read one of the result's CSV files. A player called `null` or `NA` keeps its name."""
        return pd.read_csv(self.folder / file, index_col=0, keep_default_na=False, na_values=[""])

    @property
    def points(self) -> list["Result"]:
        """The points of the result's grid, or the result itself if it has none."""
        if "grid" not in self.record.params:
            return [self]
        return [Result.load(child) for child in children(self.folder)]

    @property
    def seeds(self) -> int:
        return int(self.record.params.get("seeds", 1))

    @functools.cached_property
    def by_seed(self) -> list["Result"]:
        """A result for each seed, lowest first. A grid gives those of the point that plays."""
        if grid := self.record.params.get("grid"):
            playing = tuple(self.record.params["plays"][key] for key in grid)
            every_point = list(product(*grid.values()))
            return self.points[every_point.index(playing)].by_seed
        seeds = [Result.load(child) for child in children(self.folder)]
        return sorted(seeds, key=lambda seed: seed.record.params["seed"]) or [self]

    @property
    def is_exact(self) -> bool:
        """Whether nothing random went into it, so that one seed says all."""
        return is_exact(self.record.family, self.record.params)

    def estimate(self, key: str) -> Estimate:
        """Return a metric with its interval, over the seeds or else over the one seed's games."""
        return Estimate.of(key, [seed.metrics for seed in self.by_seed])

    # These are about one seed of a tic-tac-toe agent: of several, the one that plays.

    @functools.cached_property
    def grades(self) -> dict[str, Any]:
        """What `noughts grade --json` gives."""
        return dict(json.loads((self.folder / GRADE_FILE).read_bytes()))

    @functools.cached_property
    def policy(self) -> TableAgent:
        return load_agent(self.folder, "tictactoe").table()

    @property
    def lost_game(self) -> LostGame | None:
        """A shortest game that the agent can lose, if one was found."""
        games = []
        for seat in "xo":
            if self.grades[f"worst_case_{seat}"] < 0:
                moves = self.grades[f"worst_game_{seat}"] or ""
                games.append(LostGame(seat, moves.split()))
        return min(games, key=lambda game: len(game.moves), default=None)

    @property
    def forfeits(self) -> bool:
        """Whether the lost game stops early, where the agent has no move."""
        game = self.lost_game
        return game is not None and new_game(moves=game.moves).result is None

    # These are about all the seeds of a tic-tac-toe agent.

    @property
    def worst_cases(self) -> list[int]:
        """The worst result of any seed as X, and as O."""
        return [min(seed.grades[f"worst_case_{seat}"] for seed in self.by_seed) for seat in "xo"]

    @property
    def unbeatable_seeds(self) -> int:
        """How many seeds are known never to lose, which a sample of games can't show."""
        exact = [seed for seed in self.by_seed if seed.grades.get("exact", True)]
        return sum(seed.lost_game is None for seed in exact)

    @property
    def beatable_seeds(self) -> int:
        return sum(seed.lost_game is not None for seed in self.by_seed)

    @property
    def is_unbeatable(self) -> bool:
        return self.unbeatable_seeds == self.seeds

    @property
    def weakest_seed(self) -> "Result":
        """The seed that can lose soonest, or the lowest if none can lose."""

        def moves_to_lose(seed: Result) -> float:
            return len(seed.lost_game.moves) if seed.lost_game else math.inf

        return min(self.by_seed, key=moves_to_lose)

    @property
    def win_rate(self) -> float:
        """The share of games won against random play, over both seats."""
        both_seats = self.metrics["grade/win_rate_x"] + self.metrics["grade/win_rate_o"]
        # Rounding lets equal agents tie, whatever the order in which their sums were taken.
        return round(both_seats / 2, 12)

    @property
    def wins_against_random(self) -> Estimate:
        """`win_rate`, with its interval over the seeds."""
        return Estimate.of("win_rate", [{"win_rate": seed.win_rate} for seed in self.by_seed])

    @property
    def ranking_key(self) -> tuple[float, ...]:
        """What the leaderboard sorts by. Higher is better."""
        return self.unbeatable_seeds / self.seeds, sum(self.worst_cases), self.win_rate

    # These are about Ultimate.

    @property
    def simulations(self) -> int:
        """The simulations a move of `mcts` in their match, and of the agent if it searches."""
        params = self.record.params
        # In these families, `simulations` is a setting of the training and not of play.
        is_for_play = self.record.family not in ("selfplay", "deep_rl")
        if is_for_play and params.get("simulations"):
            return int(params["simulations"])
        return int(params.get("play_simulations") or DEFAULT_SIMULATIONS)

    @property
    def has_endgames(self) -> bool:
        """Whether it was graded on the solved endgames."""
        return "endgames/optimal_move_rate" in self.metrics

    @property
    def first_move_scores(self) -> "pd.Series[float]":
        """Of an opening book, X's score after each first move that was simulated."""
        lines = pd.read_csv(self.folder / "lines.csv", dtype={"first": str, "reply": str})
        first_moves = lines[lines["reply"].isna()]
        return first_moves.set_index("first")["x_score"]
