"""Everything that the report may speak of: the results on disk, and the benchmark summaries."""

import functools
import json
import math
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from noughts.agents.names import Spec
from noughts.agents.store import load_agent
from noughts.agents.table import TableAgent
from noughts.evaluate.exact.grading import GRADE_FILE
from noughts.experiment.lookup import names
from noughts.experiment.project import Project
from noughts.experiment.results import SETUP, Record, built_results, children
from noughts.experiment.setups import setup_of
from noughts.experiment.summary import interval_of
from noughts.experiment.tournament_entry import read_tournament
from noughts.games.game import new_game
from noughts.support.errors import NoughtsError
from noughts.support.metrics import Metrics
from noughts.support.settings import NOTHING
from noughts.support.text import share

NOT_MEASURED = "not measured"


def percent(metrics: Metrics, key: str) -> str:
    """A share, with its interval if it has one."""
    if key not in metrics:
        return NOT_MEASURED
    interval = interval_of(metrics, key)
    spread = f" ({100 * interval[0]:.1f}\N{EN DASH}{100 * interval[1]:.1f})" if interval else ""
    return share(metrics[key]) + spread


@dataclass(frozen=True)
class Result:
    record: Record
    folder: Path

    @property
    def name(self) -> str:
        return self.record.name

    @property
    def metrics(self) -> Metrics:
        """Means, if it has several seeds."""
        return self.record.metrics

    @property
    def seeds(self) -> int:
        return int(self.record.params.get("seeds", 1))

    @functools.cached_property
    def card(self) -> dict[str, Any]:
        """The exact grades of one seed."""
        return dict(json.loads((self.folder / GRADE_FILE).read_bytes()))

    @property
    def loss(self) -> tuple[str, list[str]] | None:
        """The seat and the moves of a shortest game that this seed can lose."""
        seats = [seat for seat in "xo" if self.card[f"worst_case_{seat}"] < 0]
        games = [(seat, (self.card[f"worst_game_{seat}"] or "").split()) for seat in seats]
        return min(games, key=lambda game: len(game[1]), default=None)

    @property
    def worst_cases(self) -> list[int]:
        """As X and as O, over all seeds."""
        return [min(seed.card[f"worst_case_{seat}"] for seed in self.by_seed) for seat in "xo"]

    @property
    def unbeaten_seeds(self) -> int:
        """Those that are known never to lose, which a sample of games can't show."""
        return sum(seed.loss is None and seed.card.get("exact", True) for seed in self.by_seed)

    @property
    def is_unbeatable(self) -> bool:
        return self.unbeaten_seeds == self.seeds

    @property
    def weakest_seed(self) -> "Result":
        """The one that can lose soonest, or else the lowest."""
        return min(self.by_seed, key=lambda seed: len(seed.loss[1]) if seed.loss else math.inf)

    @property
    def wins(self) -> float:
        """Against random play, over both seats and all seeds."""
        return round((self.metrics["grade/win_rate_x"] + self.metrics["grade/win_rate_o"]) / 2, 12)

    @property
    def simulations(self) -> int:
        """Those of `mcts` in their match, which are its own too if it searches."""
        params = self.record.params
        own = None if self.record.family in ("selfplay", "deep_rl") else params.get("simulations")
        return int(own or params.get("play_simulations") or 1000)

    @property
    def forfeits(self) -> bool:
        """Whether its lost game stops where it has no move."""
        return self.loss is not None and new_game(moves=self.loss[1]).result is None

    @property
    def merit(self) -> tuple[float, ...]:
        return self.unbeaten_seeds / self.seeds, sum(self.worst_cases), self.wins

    @functools.cached_property
    def policy(self) -> TableAgent:
        return load_agent(self.folder, "tictactoe").table()

    @property
    def points(self) -> list["Result"]:
        """The points of its grid, or else itself."""
        if "grid" not in self.record.params:
            return [self]
        return [Result(Record.load(child), child) for child in children(self.folder)]

    @functools.cached_property
    def by_seed(self) -> list["Result"]:
        """At the point of its grid that plays. The lowest is first, however they are listed."""
        if grid := self.record.params.get("grid"):
            point = tuple(self.record.params["plays"][key] for key in grid)
            return self.points[list(product(*grid.values())).index(point)].by_seed
        seeds = [Result(Record.load(child), child) for child in children(self.folder)]
        return sorted(seeds, key=lambda seed: seed.record.params["seed"]) or [self]

    def table(self, file: str) -> pd.DataFrame:
        return pd.read_csv(self.folder / file, index_col=0, keep_default_na=False, na_values=[""])


@dataclass(frozen=True)
class TimedMatch:
    a: str
    b: str
    game: str
    clock: str
    figures: Metrics


class Lab:
    def __init__(self, project: Project) -> None:
        self.project = project
        every = [Result(Record.load(folder), folder) for folder in built_results(project)]
        benchmarks = project.benchmarks().report()
        self.results = {r.name: r for r in every if not r.folder.is_relative_to(benchmarks)}
        timed = [
            r for r in every if r.folder.is_relative_to(benchmarks) and r.record.kind == "agent"
        ]
        self.racers = [r for r in timed if r.record.params.get("start", NOTHING) == NOTHING]
        self.racers = [r for r in self.racers if r.record.family in ("selfplay", "deep_rl")]

    def of_kind(self, kind: str, *, ultimate: bool) -> list[Result]:
        return [
            result
            for result in self.results.values()
            if result.record.kind == kind and (result.record.game != "tictactoe") == ultimate
        ]

    @property
    def has_ultimate(self) -> bool:
        games = {result.record.game for result in self.results.values()}
        return bool(games - {"tictactoe"} or self.timed_matches)

    @functools.cached_property
    def agents(self) -> list[Result]:
        """Those of tic-tac-toe, best first."""
        agents = self.of_kind("agent", ultimate=False)
        return sorted(agents, key=lambda agent: agent.merit, reverse=True)

    @functools.cached_property
    def trained(self) -> list[Result]:
        return [agent for agent in self.agents if agent.record.family != "builtin"]

    @functools.cached_property
    def timed_matches(self) -> list[TimedMatch]:
        listing, found = self.project.benchmarks(), []
        if not (listing.root / listing.params_file).is_file():
            return []
        for name in listing.names("tournaments"):
            try:
                entry = read_tournament(listing, name).settings
                specs = [Spec.parse(player) for player in entry.players]
            except NoughtsError:
                continue  # `make bench` reports it, and the default pipeline must not depend on it
            ours = all(spec.name in names(self.project) or spec.file for spec in specs)
            if len(specs) != 2 or not ours or entry.move_time is None:
                continue
            file = listing.report("metrics", f"{name}.json")
            summary = json.loads(file.read_bytes()) if file.is_file() else {}
            if summary.get(SETUP) != setup_of(entry, self.project):
                continue  # it was not played, or was played by agents that have changed since
            bank = f", bank {entry.time_bank:g} ms" if entry.time_bank else ""
            facts = specs[0].text, specs[1].text, entry.game, f"{entry.move_time:g} ms{bank}"
            found.append(TimedMatch(*facts, summary["match"]))
        return found

    def against_mcts(self, agent: str) -> list[TimedMatch]:
        return [m for m in self.timed_matches if (m.a, m.b) == (agent, "mcts")]
