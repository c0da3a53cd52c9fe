"""Compares two results, or each point of a grid with a baseline, as `noughts compare` does."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from statistics import mean
from typing import Any

from noughts.evaluate.learning import AREA, STEPS, UNBEATABLE, learning_speed
from noughts.experiment.groups import Group, full_name
from noughts.support.errors import NoughtsError
from noughts.support.intervals import ALPHA
from noughts.support.metrics import Curves, Metrics
from noughts.tracking.difference import Difference, difference
from noughts.tracking.sooner import Sooner, sooner

# With no --metric, the first of these lists that all the sides have in full is compared.
_HEADLINES = (
    [
        "grade/optimal_move_rate",
        "grade/win_rate_x",
        "grade/win_rate_o",
        "grade/worst_case_x",
        "grade/worst_case_o",
    ],
    ["vs_mcts/score", "vs_uniform_2000/score"],
    ["rating/score"],
    ["fit/held_out_accuracy"],
)
_NONE_GOT_THERE = (
    "No seed became unbeatable in that time, so neither side can be called sooner. "
    "Follow them for longer, or compare `--metric area_under_curve`."
)


@dataclass(frozen=True)
class Comparison:
    """Two sides, and how they differ in each metric."""

    a: Group
    b: Group
    differences: list[Difference]
    at: dict[str, int]
    """The step of the snapshot at which each side was taken, if it was not taken at its end."""

    @property
    def differ(self) -> bool | None:
        """Whether the sides differ, or None if that can't be told."""
        if any(found.is_found for found in self.differences):
            return True
        is_unsure = any(found.verdict == "needs more seeds" for found in self.differences)
        return None if is_unsure else False

    @property
    def more_seeds(self) -> int | None:
        """The further seeds a side that would show a difference in some metric, if it is open."""
        counts = [found.more_seeds for found in self.differences if found.more_seeds]
        return None if self.differ else min(counts, default=None)

    @property
    def has_one_seed(self) -> bool:
        return any(len(side.seeds) == 1 and not side.exact for side in (self.a, self.b))

    @property
    def none_got_there(self) -> bool:
        """Whether all that was asked is which is sooner, and no seed became unbeatable."""
        return all(
            isinstance(found, Sooner) and found.reached_a + found.reached_b == 0
            for found in self.differences
        )

    @property
    def verdict(self) -> str:
        if self.none_got_there:
            return _NONE_GOT_THERE
        if self.differ is None and not self.more_seeds:
            seeds = max(10, 2 * min(len(self.a.seeds), len(self.b.seeds)))
            return (
                f"Too few seeds to tell. Give both entries `seeds: {seeds}`, and run `dvc repro`."
            )
        sentences = {
            True: "They differ by more than noise.",
            False: "No difference beyond noise was found.",
            None: "Too few seeds to tell.",
        }
        text = sentences[self.differ]
        if self.has_one_seed:
            text += " With one seed, that counts the luck of the games but not that of training."
        if self.more_seeds:
            seeds_text = "1 more seed" if self.more_seeds == 1 else f"{self.more_seeds} more seeds"
            text += f" If the gap seen is real, about {seeds_text} a side would show it."
        return text

    def as_dict(self) -> dict[str, Any]:
        answer = {
            "a": self.a.name,
            "b": self.b.name,
            "seeds_a": len(self.a.seeds),
            "seeds_b": len(self.b.seeds),
            "differ": self.differ,
            "verdict": self.verdict,
            "more_seeds": self.more_seeds,
            "metrics": [asdict(found) for found in self.differences],
            "learning_a": learning_of(self.a),
            "learning_b": learning_of(self.b),
        }
        if self.at:
            answer["at"] = self.at
        return answer


@dataclass(frozen=True)
class GridComparison:
    """Each point of a grid as side A, against one baseline as side B."""

    entry: str
    comparisons: list[Comparison]

    @property
    def baseline(self) -> Group:
        return self.comparisons[0].b

    @property
    def tests(self) -> int:
        return sum(len(comparison.differences) for comparison in self.comparisons)

    @property
    def differ(self) -> bool | None:
        answers = [comparison.differ for comparison in self.comparisons]
        if True in answers:
            return True
        return None if None in answers else False

    @property
    def verdict(self) -> str:
        if all(one.none_got_there for one in self.comparisons):
            return _NONE_GOT_THERE
        if self.differ is None and any(one.has_one_seed for one in self.comparisons):
            return "Too few seeds to tell. Give each entry `seeds: 10`, and run `dvc repro`."
        differing = sum(bool(comparison.differ) for comparison in self.comparisons)
        count = f"{differing} of {len(self.comparisons)}"
        return f"Points that were found to differ from the baseline by more than noise: {count}."

    def as_dict(self) -> dict[str, Any]:
        return {
            "entry": self.entry,
            "baseline": self.baseline.name,
            "tests": self.tests,
            "correction": "bonferroni",
            "alpha_of_each_test": ALPHA / self.tests,
            "differ": self.differ,
            "verdict": self.verdict,
            "comparisons": [{"point": one.a.point, **one.as_dict()} for one in self.comparisons],
        }


def compare(a: Group, b: Group, wanted: Sequence[str] = (), at: int | None = None) -> Comparison:
    """Compare the wanted metrics, or else the headline ones, at the end or at a step."""
    (comparison,) = _against(b, [a], wanted, at, most_headlines=None)
    return comparison


def compare_grid(
    points: Sequence[Group],
    baseline: Group | None = None,
    wanted: Sequence[str] = (),
    at: int | None = None,
) -> GridComparison:
    """Set each point against the baseline, which by default is the point that plays."""
    entry = points[0].entry
    baseline = baseline or next((point for point in points if point.plays), points[0])
    others = [point for point in points if point.name != baseline.name]
    if not others:
        raise NoughtsError(
            f"{baseline.name} has no grid of points to compare. Name a second entry to compare it "
            "with."
        )
    # Every further metric would blunt the test of every point, so only one is taken unasked.
    return GridComparison(entry, _against(baseline, others, wanted, at, most_headlines=1))


def _against(
    baseline: Group,
    sides: Sequence[Group],
    wanted: Sequence[str],
    at: int | None,
    most_headlines: int | None,
) -> list[Comparison]:
    """Compare each side with the baseline. All the tests share one 5% chance of a false alarm."""
    baseline, baselines_step = at_step(baseline, at)
    taken = [at_step(side, at) for side in sides]
    shared = _shared_metrics([*(side for side, _ in taken), baseline])
    if wanted:
        metrics = list(dict.fromkeys(full_name(metric, shared | {STEPS}) for metric in wanted))
    else:
        metrics = _headlines(shared)[:most_headlines]

    if STEPS in metrics and at is not None and 0 in [baselines_step, *(step for _, step in taken)]:
        raise NoughtsError(f"Up to step {at:,} a side has only its untrained snapshot. Raise --at.")

    # This is Bonferroni's correction. Unlike Holm's, it has intervals that agree with its tests.
    alpha = ALPHA / (len(sides) * len(metrics))
    comparisons = []
    for side, step in taken:
        differences = [
            sooner(side, baseline, alpha)
            if metric == STEPS
            else difference(side, baseline, metric, alpha)
            for metric in metrics
        ]
        steps = {} if at is None else {"a": step, "b": baselines_step}
        comparisons.append(Comparison(side, baseline, differences, steps))
    return comparisons


def at_step(side: Group, step: int | None) -> tuple[Group, int]:
    """Take each seed back to its last snapshot up to that step, if one is given.

    Returns the side as it was then, and the step of the latest of those snapshots.
    """
    if step is None:
        return side, 0
    seeds = []
    latest = 0
    for curves in side.curves():
        steps = [at for points in curves.values() for at, _ in points]
        if not steps:
            raise NoughtsError(f"{side.name} has no learning curve, so --at does not apply to it.")
        if min(steps) > step:
            raise NoughtsError(
                f"{side.name} was first measured at step {min(steps):,}. "
                "Raise --at, or its `snapshots`."
            )
        seeds.append({key: [point for point in curves[key] if point[0] <= step] for key in curves})
        last_snapshot = max(at for at in steps if at <= step)
        latest = max(latest, last_snapshot)
    return replace(side, seeds=list(map(_metrics_at_end, seeds)), curves=lambda: seeds), latest


def learning_of(side: Group) -> dict[str, float | None]:
    """How many of a side's seeds end unbeatable, how soon they did, and its curve's area."""

    def mean_of(key: str) -> float | None:
        values = [seed[key] for seed in side.seeds if key in seed]
        return float(mean(values)) if values else None

    return {
        "unbeatable_share": mean_of(UNBEATABLE),
        "steps_to_unbeatable": mean_of(STEPS),
        "area_under_curve": mean_of(AREA),
    }


def _shared_metrics(sides: Sequence[Group]) -> set[str]:
    first = sides[0]
    for side in sides:
        if side.game != first.game:
            raise NoughtsError(f"{first.name} is for {first.game} and {side.name} for {side.game}.")
    return set.intersection(*(set(seed) for side in sides for seed in side.seeds))


def _headlines(shared: set[str]) -> list[str]:
    for metrics in _HEADLINES:
        if shared.issuperset(metrics):
            return list(metrics)
    raise NoughtsError("They share no headline metric. Choose with --metric.")


def _metrics_at_end(curves: Curves) -> Metrics:
    last_values = {key: points[-1][1] for key, points in curves.items() if points}
    return last_values | learning_speed(curves)
