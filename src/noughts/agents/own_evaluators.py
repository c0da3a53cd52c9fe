"""Which of a user's own evaluators a stored agent may import.

A stored agent may come from anybody, and importing a module runs it. So the file's own word is not
enough: the nearest project's `params.yaml` must name the same import path.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from noughts.agents.store import CodeError
from noughts.support.choices import PARAMS, project_folder

# A player of a tournament names one as in `mcts:guide=agents.mine:Guide,simulations=100`.
GUIDE_IN_A_PLAYER = re.compile(r"[:,]\s*guide\s*=\s*([^,\s]+)")


def require_declared(import_path: str) -> None:
    """Raise an error unless the nearest project has this import path as a `guide`."""
    folder = project_folder()
    if folder is None or import_path not in _declared_in(folder / PARAMS):
        raise CodeError(
            f"needs the evaluator {import_path!r}, which is imported only if the nearest "
            f"project's {PARAMS} has it as a `guide`. If you trust that code, add an entry with "
            "it there, and run this in that project's folder."
        )


def _declared_in(params: Path) -> list[object]:
    try:
        return list(_guides_in(YAML(typ="safe").load(params)))
    except (OSError, ValueError, YAMLError):
        raise CodeError(
            f"needs an evaluator that {params} must name, but that file can't be read. "
            "`dvc repro` says what is wrong with it."
        ) from None


def _guides_in(part: object, key: object = None) -> Iterator[object]:
    """Yield each guide in a part of the file, which stands under `key`."""
    if isinstance(part, dict):
        for inner_key, inner in part.items():
            yield from _guides_in(inner, inner_key)
    elif isinstance(part, list):
        for item in part:
            yield from _guides_in(item, key)
    elif key == "guide":
        yield part
    elif isinstance(part, str):
        yield from GUIDE_IN_A_PLAYER.findall(part)
