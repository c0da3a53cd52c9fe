"""Whether anything has changed since a whole `dvc repro`, going by files' sizes and times."""

import hashlib
import json
import os
from collections.abc import Iterator
from pathlib import Path

from ruamel.yaml import YAML

from noughts.experiment.project import Project
from noughts.runtime.files import write_text

# These matter, though dvc.lock does not list them.
UNLISTED = ("dvc.yaml", "dvc.lock", ".dvcignore", "constraints.txt", "benchmarks")
OUTPUTS = ("data", "models", "reports", "dvc.lock")


def note(project: Project, started: int) -> None:
    """Unless an input was edited after the run had started, or can't be found."""
    root, paths = project.root, _watched(project)
    inputs = [path for path in paths if path.partition("/")[0] not in OUTPUTS]
    if all((root / path).exists() for path in {*inputs} - {*UNLISTED}) and all(
        max(facts.st_mtime_ns, facts.st_ctime_ns) < started for _, facts in _files(root, inputs)
    ):
        write_text(project.scratch("built"), json.dumps([paths, _state(root, paths)]))


def is_unchanged(project: Project) -> bool:
    try:
        paths, state = json.loads(project.scratch("built").read_bytes())
        return bool(state == _state(project.root, paths))
    except (OSError, ValueError):
        return False


def _watched(project: Project) -> list[str]:
    root = project.root
    locked = YAML(typ="safe").load(root / "dvc.lock")["stages"]
    # An entry that was removed stays in that file.
    gone = {name for name in locked if name.partition("@")[0] in project.sections}
    gone -= {f"{section}@{name}" for section in project.sections for name in project.names(section)}
    stages = [locked[name] for name in locked.keys() - gone]
    paths = {
        part["path"] for stage in stages for key in ("deps", "outs") for part in stage.get(key, [])
    }
    for listed in (root / "data/.sources").iterdir():
        # A file has a hash there, and a library has a pin.
        paths |= {name for name, mark in json.loads(listed.read_bytes()).items() if mark.isalnum()}
    return sorted(paths | {*UNLISTED})


def _files(root: Path, paths: list[str]) -> Iterator[tuple[Path, os.stat_result]]:
    for path in paths:
        for file in (root / path, *sorted((root / path).rglob("*"))):
            if "__pycache__" not in file.parts and file.is_file():
                yield file, file.stat()


def _state(root: Path, paths: list[str]) -> str:
    facts = [(at, of.st_size, of.st_mtime_ns, of.st_ctime_ns) for at, of in _files(root, paths)]
    return hashlib.sha256(ascii(facts).encode()).hexdigest()
