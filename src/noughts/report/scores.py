"""The scores of Ultimate matches, in groups that share their opponent, rules and budget."""

from collections.abc import Iterable
from dataclasses import dataclass

from noughts.experiment.drawing import Estimate
from noughts.report.descriptions import describe
from noughts.report.lab import Lab, TimedMatch
from noughts.report.result import Result
from noughts.report.wording import counted, estimated, rules_of

WIDEST_INTERVAL = 0.3
"""A score is left out if its interval is wider than this, and also leaves the winner open."""
FEWEST_GAMES = 20
"""A cross table has no room for intervals, so it is left out if each pair played fewer games."""
TOO_FEW_GAMES = "too few games"


@dataclass(frozen=True)
class Score:
    agent: str
    opponent: str
    """The opponent with its budget and the rules. Only scores that share this can be compared."""
    estimate: Estimate
    games: int
    """The games of one seed."""
    seeds: int = 1
    description: str = ""

    @classmethod
    def untimed(cls, agent: Result, baseline: str) -> "Score":
        """Return the score from the match that measured the finished agent."""
        budget = f" with {counted(agent.simulations, 'simulations')} a move"
        opponent = baseline + budget if baseline == "mcts" else baseline
        return cls(
            agent.name,
            f"{opponent}, under {rules_of(agent.record.game)}",
            agent.estimate(f"vs_{baseline}/score"),
            int(agent.metrics[f"vs_{baseline}/games"]),
            agent.seeds,
            describe(agent),
        )

    @classmethod
    def timed(cls, match: TimedMatch) -> "Score":
        opponent = f"{match.b} at {match.clock}, under {rules_of(match.game)}"
        estimate = Estimate.of("score", [match.figures])
        return cls(match.a, opponent, estimate, int(match.figures["games"]))

    @property
    def says_something(self) -> bool:
        """Whether the games show who is stronger, or else that the two are fairly close."""
        low, high = self.estimate.interval or (self.estimate.mean, self.estimate.mean)
        return not low <= 0.5 <= high or high - low <= WIDEST_INTERVAL

    @property
    def text(self) -> str:
        return estimated(self.estimate) if self.says_something else TOO_FEW_GAMES

    @property
    def games_text(self) -> str:
        return f"{self.games:,}" + (f" for each of {self.seeds} seeds" if self.seeds > 1 else "")


def untimed_scores(lab: Lab) -> list[Score]:
    """List each Ultimate agent's score against `mcts`, and then against the textbook search."""
    points = [point for agent in lab.of_kind("agent", ultimate=True) for point in agent.points]
    return [
        Score.untimed(point, baseline)
        for baseline in ("mcts", "uniform_2000")
        for point in points
        if f"vs_{baseline}/score" in point.metrics
    ]


def by_opponent(scores: Iterable[Score]) -> dict[str, list[Score]]:
    """Group the scores by their opponent. In each group, the highest comes first."""
    groups: dict[str, list[Score]] = {}
    for score in scores:
        groups.setdefault(score.opponent, []).append(score)
    for group in groups.values():
        group.sort(key=lambda score: -score.estimate.mean)
    return groups
