"""Everything that the report may speak of: the results on disk, and the benchmark summaries."""

import functools
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from noughts.agents.names import Spec
from noughts.agents.store import MODEL_FILE, load_agent
from noughts.agents.table import TableAgent
from noughts.evaluate.exact.grading import GRADE_FILE
from noughts.experiment.lookup import names
from noughts.experiment.project import Project
from noughts.experiment.results import SETUP, Record, built_results, children
from noughts.experiment.setups import setup_of
from noughts.experiment.summary import interval_of
from noughts.experiment.tournament_entry import read_tournament
from noughts.runtime.errors import NoughtsError
from noughts.runtime.metrics import Metrics
from noughts.runtime.text import share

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
        """The exact grades of the seed that plays."""
        return dict(json.loads((self.folder / GRADE_FILE).read_bytes()))

    @property
    def lost_games(self) -> dict[str, list[str]]:
        """For each seat in which it can lose, a shortest such game."""
        seats = [seat for seat in "xo" if self.card[f"worst_case_{seat}"] < 0]
        return {seat: self.card[f"worst_game_{seat}"].split() for seat in seats}

    @property
    def shortest_loss(self) -> tuple[str, list[str]]:
        return min(self.lost_games.items(), key=lambda loss: len(loss[1]))

    @functools.cached_property
    def policy(self) -> TableAgent:
        return load_agent(self.folder, "tictactoe").table()

    @property
    def points(self) -> list["Result"]:
        """The points of its grid, or else itself."""
        if "grid" not in self.record.params:
            return [self]
        return [Result(Record.load(child), child) for child in children(self.folder)]

    @property
    def by_seed(self) -> list[Metrics]:
        """The metrics of each seed, at the point of its grid that plays."""
        if "grid" in self.record.params:
            playing = self.record.files[MODEL_FILE]
            return next(p for p in self.points if p.record.files[MODEL_FILE] == playing).by_seed
        return [Record.load(child).metrics for child in children(self.folder)] or [self.metrics]

    def table(self, file: str) -> pd.DataFrame:
        return pd.read_csv(self.folder / file, index_col=0, keep_default_na=False, na_values=[""])


@dataclass(frozen=True)
class TimedMatch:
    a: str
    b: str
    game: str
    clock: str
    figures: Metrics
    """Empty if it was not played, or was played by agents that have changed since."""


class Lab:
    def __init__(self, project: Project) -> None:
        self.project = project
        every = [Result(Record.load(folder), folder) for folder in built_results(project)]
        benchmarks = project.benchmarks().report()
        self.results = {r.name: r for r in every if not r.folder.is_relative_to(benchmarks)}
        self.training_runs = [r for r in every if r.folder.is_relative_to(benchmarks / "selfplay")]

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
        """Those of tic-tac-toe, best first: by the worst case, and then by wins against random."""

        def merit(agent: Result) -> tuple[float, ...]:
            card = agent.card
            safe = card["worst_case_x"] + card["worst_case_o"]
            return safe, round(card["win_rate_x"] + card["win_rate_o"], 12)

        return sorted(self.of_kind("agent", ultimate=False), key=merit, reverse=True)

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
            current = summary.get(SETUP) == setup_of(entry, self.project)
            bank = f", bank {entry.time_bank:g} ms" if entry.time_bank else ""
            facts = specs[0].text, specs[1].text, entry.game, f"{entry.move_time:g} ms{bank}"
            found.append(TimedMatch(*facts, summary["match"] if current else {}))
        return found

    def against_mcts(self, agent: str) -> list[TimedMatch]:
        return [m for m in self.timed_matches if (m.a, m.b) == (agent, "mcts") and m.figures]
