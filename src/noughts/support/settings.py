"""Typed settings, and error messages that name the key and the nearest valid choice."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
)
from pydantic_core import ErrorDetails

from noughts.support.errors import NoughtsError, suggest

Share = Annotated[float, Field(ge=0, le=1)]
MAX_GAMES = 10**6
Games = Annotated[int, Field(ge=1, le=MAX_GAMES)]
Simulations = Annotated[int, Field(ge=1, le=10**9)]

# DVC wants a real path for each thing that an entry may name, so these have one too.
NOTHING = "models/none"
ITSELF = "models/self"


@dataclass(frozen=True)
class Input:
    """Marks a setting that names another result, or a file, which the stage then loads."""

    kinds: tuple[Literal["agent", "dataset", "net", "book", "file"], ...]
    blank: str | None = None
    """The path that stands for no input."""
    same_rules: bool = True
    """Whether it must be for the entry's own rule set, and not only for the same board."""


class Settings(BaseModel):
    """The base of every entry in `params.yaml`. A field's docstring is its help text."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        defer_build=True,
        use_attribute_docstrings=True,
    )

    @field_validator("*", mode="before")
    @classmethod
    def _refuse_true_as_one(cls, value: object, info: ValidationInfo) -> object:
        wanted = cls.model_fields[str(info.field_name)].annotation
        if isinstance(value, bool) and wanted is not bool:
            raise ValueError(f"this is not an on/off setting, so it can't be {str(value).lower()}")
        return value

    @classmethod
    def input_fields(cls) -> dict[str, Input]:
        """Returns the settings that name another result or a file, each with its mark."""
        return {
            key: mark
            for key, field in cls.model_fields.items()
            for mark in field.metadata
            if isinstance(mark, Input)
        }

    def as_params(self) -> dict[str, Any]:
        """Returns the settings as a result's record holds them, with the defaults spelled out."""
        return self.model_dump(exclude={"seeds", "grid", "plays"})


Model = TypeVar("Model", bound=Settings)


def validate(given: dict[str, Any], path: str, model: type[Model]) -> Model:
    """Checks one entry. `path` is where it stands, such as `tabular.q_learning`."""
    try:
        return model.model_validate(given)
    except ValidationError as error:
        # A misspelt key is also a missing one, and the misspelling is the better clue.
        faults = sorted(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        raise NoughtsError(_explain(model, faults[0], path)) from None


def _explain(model: type[Settings], fault: ErrorDetails, path: str) -> str:
    """Puts one of pydantic's errors into a sentence that starts with the key at fault."""
    if not fault["loc"]:
        return f"{path}: {_sentence(fault)}"
    key = str(fault["loc"][0])
    where = f"{path}.{key}"
    if key not in model.model_fields:
        return f"{where}: unknown setting. {suggest(key, model.model_fields)}"
    if fault["type"] == "missing":
        return f"{where}: this setting is required."
    if fault["type"] == "value_error":
        return f"{where}: {_sentence(fault)}"
    annotation: Any = model.model_fields[key].annotation
    if get_origin(annotation) is Literal:
        choices = [str(choice) for choice in get_args(annotation)]
        return f"{where}: {fault['input']!r} is not a choice. {suggest(fault['input'], choices)}"
    problem = fault["msg"].replace("Input should", "should")
    return f"{where}: {problem}, but is {fault['input']!r}."


def _sentence(fault: ErrorDetails) -> str:
    message = str(fault["ctx"]["error"])
    return message if message.endswith((".", "?")) else f"{message}."
