"""The seeds and the grid that an entry can ask for, and the trials that they stand for."""

import itertools
import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Generic, Self, TypeVar

from pydantic import Field, JsonValue, StrictInt, field_validator, model_validator

from noughts.support.errors import NoughtsError, suggest
from noughts.support.settings import Settings, validate

MAX_TRIALS = 1000
CARRIED = "dataset."
"""The prefix of a dataset's settings in the grid and the params of a learner that uses it."""


class Grid(Settings):
    """Every entry but a tournament takes these."""

    grid: dict[str, JsonValue] = Field(default_factory=dict)
    """Values to try in every combination, as in `{alpha: [0.1, 0.2], settings.max_depth: [4]}`."""
    plays: dict[str, JsonValue] = Field(default_factory=dict)
    """The point that stands for the entry, as in `{alpha: 0.2}`. By default it is the one with the
    entry's own values, or else the first."""

    @field_validator("grid")
    @classmethod
    def _lists_of_settings(cls, grid: dict[str, JsonValue]) -> dict[str, JsonValue]:
        for key, values in grid.items():
            cls.require_variable(key, "a grid")
            if not isinstance(values, list) or not values:
                raise ValueError(f"`{key}` needs a list of values, as in `{key}: [1, 2]`")
            if len(set(map(text_of, values))) < len(values):
                raise ValueError(f"`{key}` lists a value twice")
        return grid

    @classmethod
    def require_variable(cls, key: str, where: str) -> None:
        """Refuses a key that can't take several values in one entry."""
        is_nested = key.startswith("settings.") and "settings" in cls.model_fields
        takes_any_key = cls.model_config["extra"] == "allow"
        if not (key in cls.model_fields or is_nested or takes_any_key):
            raise ValueError(f"'{key}' is no setting. {suggest(key, cls.model_fields)}")
        # DVC reads the inputs from the entry, so they can't vary within it.
        if key in (*cls.input_fields(), "game", "seeds", "grid", "plays"):
            raise ValueError(f"`{key}` can't be part of {where}. Copy the entry instead")

    @model_validator(mode="after")
    def _can_run(self) -> Self:
        chosen = list(self.plays)
        if "dataset" in self.input_fields():
            # The dataset's grid is not known yet, so `carrying` checks its keys.
            chosen = [key for key in chosen if not key.startswith(CARRIED)]
        self._check(chosen)
        return self

    def _check(self, chosen: Iterable[str]) -> None:
        """Checks those keys of `plays` against the grid, and the number of runs."""
        for key in chosen:
            if key not in self.axes:
                raise ValueError(
                    f"`plays` names '{key}', which the grid lacks. {suggest(key, self.axes)}"
                )
            if self.plays[key] not in self.axes[key]:
                raise ValueError(f"`plays` has a value of `{key}` that the grid lacks")
        trials = self.seed_count * math.prod(len(values) for values in self.axes.values())
        if trials > MAX_TRIALS:
            raise ValueError(f"its seeds and grid make {trials:,} runs, over {MAX_TRIALS:,}")

    def carrying(self, grid: Mapping[str, JsonValue], plays: Mapping[str, JsonValue]) -> Self:
        """Returns a copy whose grid starts with the axes of its dataset's grid."""
        whole = {CARRIED + key: values for key, values in grid.items()} | self.grid
        chosen = {CARRIED + key: value for key, value in plays.items()} | self.plays
        carrying = self.model_copy(update={"grid": whole, "plays": chosen})
        try:
            carrying._check(chosen)
        except ValueError as error:
            raise NoughtsError(f"grid: {str(error).removesuffix('.')}.") from None
        return carrying

    @property
    def axes(self) -> dict[str, list[JsonValue]]:
        return {key: values for key, values in self.grid.items() if isinstance(values, list)}

    @property
    def seed_count(self) -> int:
        return 1

    def seed_list(self, first: int) -> list[int]:
        return [first]


class Experiment(Grid):
    """Every entry that makes an agent, a net or a book takes this too."""

    seeds: Annotated[int, Field(ge=1)] | list[Annotated[StrictInt, Field(ge=0)]] = 1
    """How many times to train, with seeds counting up from `seed`. Or a list of seeds."""

    @field_validator("seeds")
    @classmethod
    def _distinct_seeds(cls, seeds: int | list[int]) -> int | list[int]:
        if isinstance(seeds, list) and (not seeds or len(set(seeds)) < len(seeds)):
            raise ValueError("list at least one seed, and each only once")
        return seeds

    @model_validator(mode="after")
    def _seeds_differ(self) -> Self:
        for key in ("seed", "random_state"):
            if key in getattr(self, "settings", ()) and self.seed_count > 1:
                raise ValueError(f"`settings.{key}` would make all its seeds the same. Remove it")
        return self

    @property
    def seed_count(self) -> int:
        return self.seeds if isinstance(self.seeds, int) else len(self.seeds)

    def seed_list(self, first: int) -> list[int]:
        if isinstance(self.seeds, int):
            return list(range(first, first + self.seeds))
        return self.seeds


Model = TypeVar("Model", bound=Grid)


@dataclass(frozen=True)
class Point(Generic[Model]):
    """One combination of a grid's values, and the settings that it gives."""

    changes: dict[str, JsonValue]
    settings: Model


def points(settings: Model) -> list[Point[Model]]:
    """Lists and checks each combination in the grid. An entry with no grid is its one point."""
    found = []
    for values in itertools.product(*settings.axes.values()):
        changes = dict(zip(settings.axes, values, strict=True))
        found.append(Point(changes, changed(settings, changes, "grid")))
    return found


def changed(settings: Model, changes: Mapping[str, JsonValue], path: str) -> Model:
    """Checks and returns the settings with those changes and no grid. Errors start with `path`."""
    given: dict[str, Any] = settings.model_dump() | {"grid": {}, "plays": {}}
    for key, value in changes.items():
        if key.startswith(CARRIED):
            continue
        outer, _, inner = key.partition(".")
        if inner:
            given[outer] = given[outer] | {inner: value}
        else:
            given[key] = value
    return validate(given, path, type(settings))


def playing_point(settings: Model) -> int:
    """Returns the index of the point that stands for the entry.

    It is one that `plays` allows, and if possible the one with the entry's own values. It is never
    simply the best, since picking that would flatter the entry.
    """
    own = settings.model_dump(exclude={"grid", "plays"})
    every = points(settings)

    def preference(index: int) -> tuple[bool, bool]:
        point = every[index]
        is_allowed = all(
            point.changes.get(key, value) == value for key, value in settings.plays.items()
        )
        has_own_values = point.settings.model_dump(exclude={"grid", "plays"}) == own
        return is_allowed, has_own_values

    return max(range(len(every)), key=preference)


def label_of(changes: dict[str, JsonValue]) -> str:
    return ",".join(f"{key}={text_of(value)}" for key, value in changes.items())


def text_of(value: JsonValue) -> str:
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
