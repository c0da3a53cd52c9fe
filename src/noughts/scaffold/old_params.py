"""Brings a `params.yaml` of an earlier release up to date, keeping its comments and its order."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

from noughts.experiment.params_file import read_params
from noughts.experiment.sections import SECTIONS
from noughts.learn.choices import FAMILIES
from noughts.search.migration import upgrade_entry
from noughts.support.choices import PARAMS
from noughts.support.files import write_text

ImportPaths = Mapping[tuple[str, str], str]
"""The import path of each of the user's classes, by the key and the name that used to choose it."""


def migrate_params(
    root: Path, import_paths: ImportPaths | None = None, moved: Sequence[str] = ()
) -> list[str]:
    """Updates the file, and says so if it changed. `moved` has the user's files that moved."""
    before = read_params(root / PARAMS)
    yaml = YAML()
    yaml.width = 200
    yaml.preserve_quotes = True
    params = yaml.load((root / PARAMS).read_text("utf-8-sig"))
    for section in SECTIONS:
        params.setdefault(section, {})
    for section in SECTIONS:
        entries = params[section] if isinstance(params[section], dict) else {}
        for name, entry in list(entries.items()):
            if isinstance(entry, dict):
                _rename_yardstick_games(entry)
                _name_own_classes(entry, import_paths or {}, moved)
                upgrade_entry(section, entry, params)
                _move_to_its_family(params, section, name)
    for name, entry in (params["custom"] or {}).items():
        _declare_what_it_used(root, name, entry)
    if params == before:
        return []
    text = io.StringIO()
    yaml.dump(params, text)
    write_text(root / PARAMS, text.getvalue())
    return [f"Brought {PARAMS} up to date."]


def _rename_yardstick_games(entry: dict[str, Any]) -> None:
    """Where an entry has both names, the old one was the one that counted."""
    for settings in (entry, entry.get("grid")):
        if isinstance(settings, dict) and "yardstick_games" in settings:
            settings["baseline_games"] = settings.pop("yardstick_games")


def _name_own_classes(
    entry: dict[str, Any], import_paths: ImportPaths, moved: Sequence[str]
) -> None:
    for (key, name), import_path in import_paths.items():
        if entry.get(key) != name:
            continue
        entry[key] = DoubleQuotedScalarString(import_path)
        # It may import any of the files that stood beside it.
        own = import_path.partition(":")[0].replace(".", "/") + ".py"
        if others := [path for path in moved if path != own]:
            entry["deps"] = others


def _move_to_its_family(params: dict[str, Any], section: str, name: str) -> None:
    """A stage depends on one family of learners, so its map must be that family's."""
    about = SECTIONS[section]
    algorithm = params[section][name].get("algorithm")
    family = next((key for key, names in FAMILIES.items() if algorithm in names), about.family)
    if family == about.family:
        return
    for other_section, other in SECTIONS.items():
        is_alike = (other.needs, other.makes) == (about.needs, about.makes)
        if other.family == family and is_alike:
            params[other_section][name] = params[section].pop(name)
            return


def _declare_what_it_used(root: Path, name: str, entry: Any) -> None:
    """Gives a `custom` entry `deps`: the files that it read, of which its result has copies."""
    code = root / "models" / str(name) / "code"
    if not isinstance(entry, dict) or "deps" in entry or not isinstance(entry.get("source"), str):
        return
    source = PurePosixPath(entry["source"])
    used = [source.parent / file.relative_to(code).as_posix() for file in sorted(code.rglob("*"))]
    if deps := [str(path) for path in used if path != source and (root / path).is_file()]:
        entry["deps"] = deps
