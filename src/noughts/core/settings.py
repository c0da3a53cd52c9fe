"""Typed settings, and error messages that name the key and the nearest valid choice."""

from typing import Any, ClassVar, Literal, TypeVar, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, field_validator
from pydantic_core import ErrorDetails

from noughts.core.errors import NoughtsError, suggest


class Settings(BaseModel):
    """The base of every entry in `params.yaml`. A field's docstring is its help text."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        defer_build=True,
        use_attribute_docstrings=True,
    )
    chosen_by: ClassVar[str] = "kind"

    @field_validator("*", mode="before")
    @classmethod
    def _refuse_true_as_one(cls, value: object, info: ValidationInfo) -> object:
        if (
            isinstance(value, bool)
            and cls.model_fields[str(info.field_name)].annotation is not bool
        ):
            raise ValueError(f"this is not an on/off setting, so it can't be {str(value).lower()}")
        return value


Model = TypeVar("Model", bound=Settings)


def validate(given: object, path: str, *models: type[Model]) -> Model:
    """Checks one entry. `path` is where it stands, such as `tabular.q_learning`.

    Of several models, the one that the entry asks for in their `chosen_by` key applies.
    """
    if not isinstance(given, dict):
        raise NoughtsError(f"{path}: expected settings as `key: value` lines, not {given!r}.")
    model = models[0] if len(models) == 1 else _choose(models, given, path)
    try:
        return model.model_validate(given)
    except ValidationError as error:
        # A misspelt key is also a missing one, and the misspelling is the better clue.
        faults = sorted(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        key, tag = next(iter(faults[0]["loc"]), None), model.chosen_by
        for other in models:
            if key in other.model_fields.keys() - model.model_fields.keys():
                choices = " or ".join(get_args(other.model_fields[tag].annotation))
                raise NoughtsError(
                    f"{path}.{key}: it applies only with {tag}: {choices}."
                ) from None
        raise NoughtsError(_explain(model, faults[0], path)) from None


def _choose(models: tuple[type[Model], ...], given: dict[Any, Any], path: str) -> type[Model]:
    key = models[0].chosen_by
    choices = {
        choice: model for model in models for choice in get_args(model.model_fields[key].annotation)
    }
    chosen = given.get(key, models[0].model_fields[key].default)
    if isinstance(chosen, str) and chosen in choices:
        return choices[chosen]
    if key in given:
        raise NoughtsError(f"{path}.{key}: {chosen!r} is not a choice. {suggest(chosen, choices)}")
    known = {name for model in models for name in model.model_fields}
    for name in given:
        if name not in known:
            raise NoughtsError(f"{path}.{name}: unknown setting. {suggest(name, known)}")
    raise NoughtsError(f"{path}.{key}: this setting is required. {suggest('', choices)}")


def _explain(model: type[Settings], fault: ErrorDetails, path: str) -> str:
    if not fault["loc"]:
        return f"{path}: {fault['ctx']['error']}."
    key = str(fault["loc"][0])
    where = f"{path}.{key}"
    if key not in model.model_fields:
        return f"{where}: unknown setting. {suggest(key, model.model_fields)}"
    if fault["type"] == "missing":
        return f"{where}: this setting is required."
    if fault["type"] == "value_error":
        message = str(fault["ctx"]["error"])
        return f"{where}: {message}{'' if message.endswith(('.', '?')) else '.'}"
    annotation: Any = model.model_fields[key].annotation
    if get_origin(annotation) is Literal:
        choices = [str(choice) for choice in get_args(annotation)]
        return f"{where}: {fault['input']!r} is not a choice. {suggest(fault['input'], choices)}"
    problem = fault["msg"].replace("Input should", "should")
    return f"{where}: {problem}, but is {fault['input']!r}."
