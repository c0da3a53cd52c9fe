"""How soon each tic-tac-toe learner became unbeatable, by the statistics of `noughts compare`."""

from dataclasses import dataclass

from noughts.evaluate.learning import UNBEATABLE
from noughts.experiment.censored import Times, times_of
from noughts.experiment.steps import unit_of
from noughts.report.result import Result
from noughts.report.wording import DASH, counted
from noughts.support.intervals import ALPHA


@dataclass(frozen=True)
class Speed:
    agent: Result
    earliest: Times
    """The first step at which each seed can have become unbeatable."""
    seen: Times
    """The snapshot from which it was seen to be so."""

    @property
    def unit(self) -> str:
        return unit_of(self.agent.record)

    @property
    def trained_for(self) -> str:
        return counted(self.seen.horizon, self.unit)

    @property
    def is_sampled(self) -> bool:
        """Whether some seed only lost none of a sample of games, which proves nothing."""
        return self.agent.unbeatable_seeds + self.agent.beatable_seeds < self.agent.seeds

    @property
    def got_there(self) -> bool:
        """Whether any seed is known to have become unbeatable."""
        return any(self.seen.reached) and not self.is_sampled

    @property
    def text(self) -> str:
        """Say after how much training it was unbeatable, with the interval of that."""
        if self.is_sampled:
            return "not known, as its grade is sampled"
        if not self.got_there:
            return f"not within {self.trained_for}"

        mean = self.seen.restricted_mean()
        steps = counted(mean, self.unit)
        seeds = len(self.seen.steps)
        if seeds == 1:
            # One seed has no spread. All that is known is between which snapshots it got there.
            earliest = max(self.earliest.steps[0], 1)
            if earliest < mean:
                steps = f"{earliest:,.0f} to {steps}"
            return steps if self.agent.is_exact else f"{steps} (one seed)"

        low, high = self.seen.interval(ALPHA)
        text = f"{steps} ({low:,.0f}{DASH}{high:,.0f})"
        if all(self.seen.reached):
            return text
        return f"at least {text}, as only {sum(self.seen.reached)} of {seeds} seeds got there"


def speed_of(agent: Result) -> Speed | None:
    """Return an agent's speed of learning, if each of its seeds was graded as it learned."""
    curves = [seed.record.curves.get(UNBEATABLE, []) for seed in agent.by_seed]
    if not all(curve and curve[-1][0] > 0 for curve in curves):
        return None
    horizon = min(curve[-1][0] for curve in curves)
    return Speed(agent, *times_of(curves, horizon))


def speeds_by_unit(agents: list[Result]) -> dict[str, list[Speed]]:
    """Group the learners by what their steps count. In each group, the soonest comes first."""
    speeds = [speed for agent in agents if (speed := speed_of(agent))]
    speeds.sort(key=lambda speed: (not speed.got_there, speed.seen.restricted_mean()))
    groups: dict[str, list[Speed]] = {}
    for speed in speeds:
        groups.setdefault(speed.unit, []).append(speed)
    return dict(sorted(groups.items(), key=lambda group: (-len(group[1]), group[0])))
