"""Reads every entry of `params.yaml`, and refuses names that could not be stages."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from noughts.config.sections import FIXED_RESULTS, SECTIONS, Section
from noughts.core.errors import NoughtsError, suggest
from noughts.core.experiments.grid import Experiment, points
from noughts.core.project import Project
from noughts.core.settings import Settings

# A name is also a DVC stage, a folder and part of an MLflow key, each with limits of its own.
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,63}")
_RESERVED = ("none", "self", "all", "mcts", "report", "codingame", "theaigames", "riddles")


@dataclass(frozen=True)
class Entry:
    section: str
    name: str
    folder: str
    settings: Settings

    @property
    def key(self) -> str:
        return f"{self.section}.{self.name}"

    @property
    def variants(self) -> list[Settings]:
        """Its settings at each point of its grid."""
        if not isinstance(self.settings, Experiment):
            return [self.settings]
        return [point.settings for point in points(self.settings)]


def read_entries(
    project: Project, sections: dict[str, Section] = SECTIONS, other_keys: Sequence[str] = ()
) -> list[Entry]:
    _check_top_level(project, list(sections), ["seed", *other_keys])
    taken = dict.fromkeys([*FIXED_RESULTS, *_RESERVED], "Noughts itself")
    entries = []
    for section, about in sections.items():
        for name in project.params[section]:
            _claim(section, name, taken)
            settings = project.entry(section, name, *about.models)
            entries.append(Entry(section, name, f"{about.folder}/{name}", settings))
    return entries


def _check_top_level(project: Project, sections: list[str], others: list[str]) -> None:
    params = project.params
    for key in params:
        if key not in others + sections:
            raise NoughtsError(f"{key}: unknown key. {suggest(key, others + sections)}")
    seed = params.get("seed")
    if type(seed) is not int or seed < 0:
        raise NoughtsError(f"seed: should be a whole number from 0 up, but is {seed!r}.")
    for section in sections:
        if not isinstance(params.get(section), dict):
            raise NoughtsError(
                f"{section}: should be a map of named entries. For none, write `{section}: {{}}`."
            )


def _claim(section: str, name: object, taken: dict[str, str]) -> None:
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        tidied = re.sub(r"[^A-Za-z0-9_-]", "_", str(name))
        tidied = (tidied if tidied[:1].isalpha() else f"entry_{tidied}")[:64]
        raise NoughtsError(
            f"{section}.{name}: a name is a letter and then up to 63 letters, digits, `_` or `-`. "
            f"Try '{tidied}'."
        )
    # Some file systems ignore case.
    if name.lower() in taken:
        raise NoughtsError(
            f"{section}.{name}: that name is taken by {taken[name.lower()]}. Try '{name}_2'."
        )
    taken[name.lower()] = f"{section}.{name}"
