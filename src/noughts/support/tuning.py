"""An entry's `tune`: which settings to search, in what ranges, and for which metric."""

from fnmatch import fnmatchcase
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, JsonValue, field_validator, model_validator

from noughts.support.errors import NoughtsError
from noughts.support.grid import MAX_TRIALS, text_of
from noughts.support.settings import Settings, validate

Direction = Literal["maximize", "minimize"]

# The metrics whose better end is known, by their names without the group.
_DIRECTIONS: dict[Direction, tuple[str, ...]] = {
    "maximize": (
        "area_under_curve",
        "optimal_move_rate",
        "held_out_optimal_move_rate",
        "held_out_accuracy",
        "unbeatable",
        "win_rate_[xo]",
        "worst_case_[xo]",
        "score",
        "elo",
    ),
    "minimize": ("steps_to_unbeatable", "loss_rate_[xo]"),
}
_FORMS = "write `{low: 0.1, high: 0.5}` for a range, or `{choices: [0.1, 0.5]}` for a few values"


class Range(Settings):
    """Each of the `ranges` has either `low` and `high`, or `choices`."""

    low: int | float | None = None
    """The least value to try."""
    high: int | float | None = None
    """The greatest value to try."""
    log: bool = False
    """Search evenly in the logarithm, as suits a step size."""
    choices: list[JsonValue] | None = None
    """The only values to try, of any kind."""

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        if self.choices is not None:
            if self.low is not None or self.high is not None or self.log:
                raise ValueError("`choices` takes no `low`, `high` or `log`")
            if len(self.choices) < 2 or len(set(map(text_of, self.choices))) < len(self.choices):
                raise ValueError("list at least two `choices`, and each only once")
        elif self.low is None or self.high is None:
            raise ValueError(_FORMS)
        elif self.low >= self.high:
            raise ValueError("`low` must be below `high`")
        elif self.log and self.low <= 0:
            raise ValueError("with `log`, `low` must be above 0")
        return self

    @property
    def extremes(self) -> list[JsonValue]:
        """The values to check beforehand: every choice, or both ends."""
        return self.choices or [self.low, self.high]


class Tuning(Settings):
    """A learner's `tune` takes these. [Tuning](tuning.md) has an example."""

    metric: str
    """What to judge a trial by, such as `area_under_curve`."""
    ranges: dict[str, Range] = Field(min_length=1)
    """The settings to search, each with its range."""
    trials: int = Field(default=20, ge=2)
    """How many combinations to try."""
    seeds: int = Field(default=3, ge=1)
    """How many times to train each trial. Its value is their mean."""
    direction: Direction | None = None
    """Whether more or less of the metric is better. It is known for the usual metrics."""

    @field_validator("ranges", mode="before")
    @classmethod
    def _read_ranges(cls, ranges: object) -> object:
        if not isinstance(ranges, dict):
            return ranges
        for key, given in ranges.items():
            # A bare pair could be the ends of a range or two choices.
            if not isinstance(given, dict):
                raise ValueError(f"{key}: {_FORMS}")
        return {key: _nested(given, str(key), Range) for key, given in ranges.items()}

    @model_validator(mode="after")
    def _can_run(self) -> Self:
        if self.direction is None and _usual_direction(self.metric) is None:
            raise ValueError(
                f"it is not known whether more '{self.metric}' is better. Check the name, or add "
                "`direction: maximize` or `direction: minimize`"
            )
        runs = self.trials * self.seeds
        if runs > MAX_TRIALS:
            raise ValueError(f"its trials and their seeds make {runs:,} runs, over {MAX_TRIALS:,}")
        return self

    @property
    def maximizes(self) -> bool:
        return (self.direction or _usual_direction(self.metric)) == "maximize"


def _usual_direction(metric: str) -> Direction | None:
    # A learner's own metrics may mean anything.
    if metric.startswith("train/"):
        return None
    name = metric.rpartition("/")[2]
    for direction, patterns in _DIRECTIONS.items():
        if any(fnmatchcase(name, pattern) for pattern in patterns):
            return direction
    return None


def _nested(given: dict[str, Any], key: str, model: type[Settings]) -> Settings:
    """Checks settings inside a setting, so that the message names the inner key at fault."""
    try:
        return validate(given, key, model)
    except NoughtsError as error:
        raise ValueError(str(error).lstrip(".: ")) from None


def _read_tuning(given: object) -> object:
    if given is None:
        return None
    if not isinstance(given, dict):
        raise ValueError("expected `metric`, `ranges` and `trials` as `key: value` lines")
    return _nested(given, "", Tuning)


Tune = Annotated[Tuning | None, BeforeValidator(_read_tuning)]
