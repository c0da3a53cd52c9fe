"""Reads a params file, and refuses one that is too big or too deep before it costs anything."""

from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.constructor import DuplicateKeyError
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from noughts.support.errors import NoughtsError

MAX_BYTES = 1_000_000
MAX_DEPTH = 20
MAX_VALUES = 200_000


def read_params(
    path: Path, first_line: str = "seed: 1", *, may_be_empty: bool = False
) -> dict[str, Any]:
    """Reads a YAML map. `first_line` is the example that is given if the file holds none."""
    if path.stat().st_size > MAX_BYTES:
        raise NoughtsError(f"{path.name} is larger than {MAX_BYTES:,} bytes. Remove some entries.")
    try:
        text = path.read_text(encoding="utf-8-sig")
        _check_size(text, path.name)
        params = YAML(typ="safe").load(text)
    except UnicodeDecodeError:
        raise NoughtsError(f"{path.name} must be saved as UTF-8.") from None
    except MarkedYAMLError as error:
        raise NoughtsError(f"{path.name}, {_explained(error, text)}.") from None
    except (YAMLError, ValueError, TypeError) as error:
        raise NoughtsError(
            f"{path.name} is not valid YAML: {str(error).splitlines()[0]}. Save it as UTF-8 text."
        ) from None
    if params is None and may_be_empty:
        return {}
    if not isinstance(params, dict):
        raise NoughtsError(f"{path.name} should hold `key: value` lines, such as `{first_line}`.")
    return params


def _explained(error: MarkedYAMLError, text: str) -> str:
    problem = str(error.problem)
    if isinstance(error, DuplicateKeyError):
        problem = f"{problem.split(' with value')[0]}: that name is taken"
    lines = text.splitlines()
    index = error.problem_mark.line
    # A file that ends too soon is at fault just after its last line.
    if index < len(lines) and "\t" in lines[index]:
        problem += ". Indent with spaces, not tabs"
    return f"line {index + 1}: {problem}"


def _check_size(text: str, name: str) -> None:
    """Counts an alias as all that it stands for, since a few of them can stand for billions."""
    values = 0
    # This has the number of values in the list or map that each anchor names.
    sizes: dict[str | None, int] = {}
    # Each list or map that is still open has its anchor here, and the count at its start.
    inside: list[tuple[str | None, int]] = []
    for event in YAML(typ="safe").parse(text):
        values += sizes.get(event.anchor, 1) if isinstance(event, events.AliasEvent) else 1
        if isinstance(event, events.CollectionStartEvent):
            inside.append((event.anchor, values))
            # An alias to a list or map from inside it would never end.
            sizes[event.anchor] = MAX_VALUES
        elif isinstance(event, events.CollectionEndEvent):
            anchor, before = inside.pop()
            sizes[anchor] = values - before
        if len(inside) > MAX_DEPTH or values > MAX_VALUES:
            raise NoughtsError(
                f"{name}, line {event.start_mark.line + 1}: the limits are {MAX_DEPTH} levels of "
                f"nesting and {MAX_VALUES:,} values, counting those behind aliases."
            )
