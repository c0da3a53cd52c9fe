"""The seeds and the grid that an entry can ask for, and the trials that they stand for."""

import itertools
import json
import math
from dataclasses import dataclass
from typing import Annotated, Any, Generic, Self, TypeVar

from pydantic import Field, JsonValue, StrictInt, field_validator, model_validator

from noughts.runtime.errors import suggest
from noughts.runtime.settings import Settings, validate

MAX_TRIALS = 1000


class Experiment(Settings):
    """Every entry that makes an agent, a net or a book takes these."""

    seeds: Annotated[int, Field(ge=1)] | list[Annotated[StrictInt, Field(ge=0)]] = 1
    """How many times to train, with seeds counting up from `seed`. Or a list of seeds."""
    grid: dict[str, JsonValue] = Field(default_factory=dict)
    """Values to try in every combination, as in `{alpha: [0.1, 0.2], settings.max_depth: [4]}`."""

    @field_validator("seeds")
    @classmethod
    def _distinct_seeds(cls, seeds: int | list[int]) -> int | list[int]:
        if isinstance(seeds, list) and not 0 < len(seeds) == len(set(seeds)):
            raise ValueError("list at least one seed, and each only once")
        return seeds

    @field_validator("grid")
    @classmethod
    def _lists_of_settings(cls, grid: dict[str, JsonValue]) -> dict[str, JsonValue]:
        for key, values in grid.items():
            inner = key.startswith("settings.") and "settings" in cls.model_fields
            known = key in cls.model_fields or key in cls.renamed
            if not (known or inner or cls.model_config["extra"] == "allow"):
                raise ValueError(f"'{key}' is no setting. {suggest(key, cls.model_fields)}")
            # DVC reads the inputs from the entry, so they can't vary within it.
            if key in (*cls.input_fields(), "game", "seeds", "grid"):
                raise ValueError(f"`{key}` can't be part of a grid. Copy the entry instead")
            if not isinstance(values, list) or not values:
                raise ValueError(f"`{key}` needs a list of values, as in `{key}: [1, 2]`")
            if len(set(map(text_of, values))) < len(values):
                raise ValueError(f"`{key}` lists a value twice")
        return grid

    @model_validator(mode="after")
    def _trials_are_few_and_distinct(self) -> Self:
        seeds = self.seeds if isinstance(self.seeds, int) else len(self.seeds)
        trials = seeds * math.prod(len(values) for values in self.axes.values())
        if trials > MAX_TRIALS:
            raise ValueError(f"its seeds and grid make {trials:,} runs, over {MAX_TRIALS:,}")
        for key in {"seed", "random_state"}.intersection(getattr(self, "settings", ())):
            if seeds > 1:
                raise ValueError(f"`settings.{key}` would make all its seeds the same. Remove it")
        return self

    @property
    def axes(self) -> dict[str, list[JsonValue]]:
        return {key: values for key, values in self.grid.items() if isinstance(values, list)}

    def seed_list(self, first: int) -> list[int]:
        return list(range(first, first + self.seeds)) if isinstance(self.seeds, int) else self.seeds


Model = TypeVar("Model", bound=Experiment)


@dataclass(frozen=True)
class Point(Generic[Model]):
    changes: dict[str, JsonValue]
    settings: Model


def points(settings: Model) -> list[Point[Model]]:
    """Each combination in the grid, checked. With no grid, the entry itself."""
    found = []
    for values in itertools.product(*settings.axes.values()):
        changes = dict(zip(settings.axes, values, strict=True))
        given: dict[str, Any] = settings.model_dump() | {"grid": {}}
        for key, value in changes.items():
            outer, _, inner = key.partition(".")
            given[outer] = given[outer] | {inner: value} if inner else value
        found.append(Point(changes, validate(given, "grid", type(settings))))
    return found


def playing_point(settings: Model) -> int:
    """The point with the entry's own values, or else the first. Picking the best would flatter."""
    own = settings.model_dump(exclude={"grid"})
    others = [point.settings.model_dump(exclude={"grid"}) for point in points(settings)]
    return others.index(own) if own in others else 0


def text_of(value: JsonValue) -> str:
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
