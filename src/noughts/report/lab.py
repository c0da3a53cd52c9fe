"""Everything that the report may speak of: the results on disk, and the benchmark summaries."""

import functools
import json
from dataclasses import dataclass

from noughts.agents.names import Spec
from noughts.experiment.lookup import names
from noughts.experiment.project import Project
from noughts.experiment.results import SETUP, built_results
from noughts.experiment.setups import setup_of
from noughts.experiment.tournament_entry import read_tournament
from noughts.report.result import Result
from noughts.support.errors import NoughtsError
from noughts.support.metrics import Metrics
from noughts.support.settings import NOTHING

# The benchmarks of these families are trained against a clock, and their results are committed.
TIMED_FAMILIES = ("selfplay", "deep_rl")


@dataclass(frozen=True)
class TimedMatch:
    """A benchmark in which two agents played with the same time for each move."""

    a: str
    b: str
    game: str
    clock: str
    figures: Metrics


class Lab:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.results: dict[str, Result] = {}
        """The results of the default pipeline, by name."""
        self.timed_learners: list[Result] = []
        """The benchmarks' agents that learned from nothing, against a clock."""
        for folder in built_results(project):
            result = Result.load(folder)
            if not folder.is_relative_to(project.benchmarks().report()):
                self.results[result.name] = result
            elif _is_a_timed_learner(result):
                self.timed_learners.append(result)

    def of_kind(self, kind: str, *, ultimate: bool) -> list[Result]:
        """The results of that kind, for Ultimate or else for tic-tac-toe."""
        found = [result for result in self.results.values() if result.record.kind == kind]
        if ultimate:
            return [result for result in found if result.record.game != "tictactoe"]
        return [result for result in found if result.record.game == "tictactoe"]

    @property
    def has_ultimate(self) -> bool:
        games = {result.record.game for result in self.results.values()}
        return bool(games - {"tictactoe"} or self.timed_matches)

    @functools.cached_property
    def agents(self) -> list[Result]:
        """The tic-tac-toe agents, best first."""
        agents = self.of_kind("agent", ultimate=False)
        return sorted(agents, key=lambda agent: agent.ranking_key, reverse=True)

    @functools.cached_property
    def trained_agents(self) -> list[Result]:
        return [agent for agent in self.agents if agent.record.family != "builtin"]

    @functools.cached_property
    def timed_matches(self) -> list[TimedMatch]:
        benchmarks = self.project.benchmarks()
        if not (benchmarks.root / benchmarks.params_file).is_file():
            return []
        matches = [self._timed_match(name) for name in benchmarks.names("tournaments")]
        return [match for match in matches if match is not None]

    def against_mcts(self, agent: str) -> list[TimedMatch]:
        return [match for match in self.timed_matches if (match.a, match.b) == (agent, "mcts")]

    def _timed_match(self, name: str) -> TimedMatch | None:
        """Read a benchmark's summary, if it is a timed match between today's agents."""
        benchmarks = self.project.benchmarks()
        try:
            settings = read_tournament(benchmarks, name).settings
            players = [Spec.parse(player) for player in settings.players]
        except NoughtsError:
            return None  # `make bench` reports it, and the default pipeline must not depend on it.
        if len(players) != 2 or settings.move_time is None:
            return None
        if not all(player.name in names(self.project) or player.file for player in players):
            return None
        file = benchmarks.report("metrics", f"{name}.json")
        summary = json.loads(file.read_bytes()) if file.is_file() else {}
        if summary.get(SETUP) != setup_of(settings, self.project):
            return None  # It was not played, or was played by agents that have changed since.
        clock = f"{settings.move_time:g} ms a move"
        if settings.time_bank:
            clock += f" with a bank of {settings.time_bank / 1000:g} s"
        return TimedMatch(players[0].text, players[1].text, settings.game, clock, summary["match"])


def _is_a_timed_learner(benchmark: Result) -> bool:
    record = benchmark.record
    starts_from_nothing = record.params.get("start", NOTHING) == NOTHING
    return record.kind == "agent" and record.family in TIMED_FAMILIES and starts_from_nothing
