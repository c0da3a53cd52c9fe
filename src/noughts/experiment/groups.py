"""The seeds of one setting, which is what a table lists, a figure draws and a test compares."""

import itertools
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from noughts.agents.names import is_code
from noughts.experiment.results import Record, children
from noughts.experiment.steps import unit_in
from noughts.experiment.summary import ANY_SCALE, Scale
from noughts.support.errors import NoughtsError, suggest
from noughts.support.metrics import Curves, Metrics


@dataclass(frozen=True)
class Group:
    """An entry, a point of its grid, or a single seed."""

    name: str
    game: str
    seeds: list[Metrics]
    """The final figures of each seed."""
    exact: bool
    """Whether nothing in it is random, so that one seed says all."""
    curves: Callable[[], list[Curves]] = list
    """Fetches each seed's curves, which may be slow, and is done only if they are wanted."""
    seed_numbers: Sequence[int | None] = ()
    unit: str = "steps"
    """What its steps count, such as games or epochs."""
    point: dict[str, Any] = field(default_factory=dict)
    """Its value of each setting of the grid, if it is a point of one."""
    plays: bool = True
    """Whether it stands for its entry."""
    scale: Scale = ANY_SCALE

    @classmethod
    def of(cls, name: str, seeds: Sequence[Record]) -> "Group":
        first = seeds[0]
        return cls(
            name,
            first.game,
            [seed.metrics for seed in seeds],
            is_exact(first.family, first.params),
            lambda: [seed.curves for seed in seeds],
            [seed.params.get("seed") for seed in seeds],
            unit_in(first.family, first.params),
            scale=Scale.of(first.params),
        )

    @property
    def entry(self) -> str:
        """Its name without the point of the grid."""
        return re.sub(":[^@]*", "", self.name, count=1) if self.point else self.name

    def values(self, metric: str) -> list[float]:
        return [seed[metric] for seed in self.seeds]


def groups_in(folder: Path, record: Record | None = None) -> list[Group]:
    """Return a group for each point of a result's grid, or else the one group of its seeds.

    `record` is the result's own, for a folder in which that is not written yet.
    """
    record = record or Record.load(folder)
    if "grid" not in record.params:
        seeds = [Record.load(child) for child in children(folder)]
        return [Group.of(record.name, seeds or [record])]
    groups = []
    for child, point in zip(children(folder), grid_points(record.params["grid"]), strict=True):
        (group,) = groups_in(child)
        groups.append(replace(group, point=point, plays=point == record.params["plays"]))
    return groups


def grid_points(grid: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    """List the combinations of a grid's values, in the order in which they are run."""
    return [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]


def is_exact(family: str, params: Mapping[str, Any]) -> bool:
    """Whether nothing random went into the result, so that one seed says all."""
    is_a_table_file = family == "custom" and not is_code(params["source"])
    return is_a_table_file or family == "builtin" or params.get("algorithm") == "value_iteration"


def full_name(metric: str, shared: set[str]) -> str:
    """Complete a name such as `win_rate_x` to `grade/win_rate_x`."""
    matches = [key for key in sorted(shared) if metric in (key, key.partition("/")[2])]
    # MLflow has copies of some metrics under `0_main/`.
    originals = [key for key in matches if not key.startswith("0_main/")]
    matches = originals or matches
    # A grade is what is meant, where the training data or a fit has a figure of the same name.
    if f"grade/{metric}" in matches:
        return f"grade/{metric}"
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise NoughtsError(f"'{metric}' could be {' or '.join(matches)}. Give the whole name.")
    raise NoughtsError(f"No metric '{metric}' is there for every seed. {suggest(metric, shared)}")
