"""The one number by which a search judges a trial."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean

from noughts.evaluate.learning import AREA, STEPS, UNBEATABLE
from noughts.experiment.groups import full_name
from noughts.experiment.results import Record
from noughts.support.errors import NoughtsError
from noughts.support.metrics import Metrics

# A learner that rounds its steps up to whole rounds may end a little later in some trials.
MOST_LENGTH_RATIO = 1.1


@dataclass
class Objective:
    metric: str
    """Its full name, or the part after the slash."""
    _lengths: list[int] = field(default_factory=list)

    def value_of(self, seeds: Sequence[Record]) -> float:
        """Returns the mean of the metric over the seeds."""
        figures = [_figures_of(seed) for seed in seeds]
        try:
            key = full_name(self.metric, set.intersection(*map(set, figures)))
        except NoughtsError as error:
            raise NoughtsError(f"tune.metric: {error}") from None
        return fmean(seed[key] for seed in figures)

    def require_equal_lengths(self, trial: Record) -> None:
        """Refuses to compare steps to unbeatable when a trial could win by stopping early."""
        if self.metric not in (STEPS, STEPS.partition("/")[2]):
            return
        self._lengths.append(_last_step(trial))
        shortest = min(self._lengths)
        longest = max(self._lengths)
        if longest > MOST_LENGTH_RATIO * shortest:
            raise NoughtsError(
                f"tune.metric: its trials train for {shortest:,} to {longest:,} steps, and one "
                f"that stops sooner would seem faster. Keep the length fixed, or use {AREA}."
            )


def _figures_of(seed: Record) -> Metrics:
    """Counts a seed that never became unbeatable with all of its steps, as a restricted mean does.

    If it were left out, one lucky seed could win the search.
    """
    has_learned = UNBEATABLE in seed.curves and _last_step(seed) > 0
    if has_learned and STEPS not in seed.metrics:
        return seed.metrics | {STEPS: _last_step(seed)}
    return seed.metrics


def _last_step(record: Record) -> int:
    step, _ = record.curves[UNBEATABLE][-1]
    return step
