"""The user's own files that an entry depends on, beyond the one that dvc.yaml can name."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from noughts.agents.own_evaluators import GUIDE_IN_A_PLAYER
from noughts.experiment.project import Project
from noughts.experiment.sections import SECTIONS
from noughts.support.errors import NoughtsError
from noughts.support.versions import PACKAGE, hash_of

# These keys may name a class of the user's.
_IMPORTING_KEYS = ("algorithm", "guide", "kind", "estimator")


@dataclass(frozen=True)
class OwnFiles:
    """The files that one entry declares. It is read unchecked, since checking may import torch."""

    project: Project
    section: str
    name: str

    @property
    def declared(self) -> list[str]:
        """Files and folders from the project's folder: its own, and those of agents it plays."""
        # A stored agent names a user's evaluator and does not hold it, so whoever plays that agent
        # runs the evaluator's files too.
        inherited = [
            path
            for entry in self._sources_of_agents()
            if any(map(entry._module_file, entry._values("guide")))
            for path in entry._own
        ]
        return sorted({*self._own, *inherited})

    def _sources_of_agents(self) -> list["OwnFiles"]:
        if self.section != "tournaments":
            return self._upstream()
        # A tournament may take all the project's agents.
        home = Project(self.project.root) if self.project.is_benchmarks else self.project
        return [OwnFiles(home, section, name) for name, section in home.section_of.items()]

    @property
    def _own(self) -> list[str]:
        """Its `deps`, its adapter and the modules that it names."""
        paths = [*self.deps, *self._values("adapter")]
        if self.section == "custom":
            paths += self._values("dataset")
        paths += filter(None, map(self._module_file, self.import_paths))
        return sorted({PurePosixPath(path).as_posix() for path in paths if path != "cs50"})

    @property
    def named(self) -> list[str]:
        """The paths that dvc.yaml takes from the entry itself."""
        return [path for key in SECTIONS[self.section].needs for path in self._values(key)]

    @property
    def deps(self) -> list[str]:
        return list(self._values("deps"))

    @property
    def import_paths(self) -> list[str]:
        named = [text for key in _IMPORTING_KEYS for text in self._values(key)]
        # A tournament's player may have a setting, as in mcts:guide=agents.mine:Guide.
        for player in self._values("players"):
            named += GUIDE_IN_A_PLAYER.findall(player)
        return [text for text in named if ":" in text or "." in text]

    def hashes(self) -> dict[str, str]:
        """Hashes each declared path. Another entry's result is hashed by its recipe."""
        hashes = {}
        for path in self.declared:
            if maker := self._maker_of(path):
                hashes[path] = maker._recipe()
            else:
                self._require_a_source(path)
                hashes[path] = hash_of(self.project.root / path)
        return hashes

    def _require_a_source(self, path: str) -> None:
        root = self.project.root
        where = f"{self.section}.{self.name}"
        if not (root / path).exists():
            kind = "dataset" if path == self._given.get("dataset") else "file or folder"
            raise NoughtsError(f"{where}: there is no {kind} {path}. Paths start at {root}.")
        if (root / self.project.folder(self.section, self.name)).is_relative_to(root / path):
            raise NoughtsError(f"{where}.deps: {path} holds its own result. Name what is in it.")

    def results_needed(self) -> list["OwnFiles"]:
        """The entries whose results it declares, and all that those are made from."""
        needed: list[OwnFiles] = []
        for path in self.declared:
            if maker := self._maker_of(path):
                needed += [maker, *maker._upstream()]
        return list(dict.fromkeys(needed))

    def _recipe(self) -> str:
        """A hash of all that goes into its result, which may not have been built yet."""
        parts: list[Any] = [self.project.seed]
        for entry in (self, *self._upstream()):
            files = [path for path in (*entry.named, *entry.declared) if not self._maker_of(path)]
            own = [path for path in files if not path.startswith("models/")]
            parts += [entry._given, hash_of(*(self.project.root / path for path in own))]
            if family := SECTIONS[entry.section].family:
                parts.append(hash_of(PACKAGE / "learn" / family))
        return hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()

    def _upstream(self) -> list["OwnFiles"]:
        """Lists every entry that this one is made from, directly or not."""
        # A dict serves as a set that keeps its order.
        found: dict[OwnFiles, None] = {}
        waiting = [self]
        while waiting:
            entry = waiting.pop()
            for path in (*entry.named, *entry._own):
                maker = self._maker_of(path)
                if maker is not None and maker not in found:
                    found[maker] = None
                    waiting.append(maker)
        return list(found)

    @property
    def _given(self) -> dict[str, Any]:
        given = self.project.params[self.section][self.name]
        return given if isinstance(given, dict) else {}

    def _values(self, key: str) -> Iterator[str]:
        """The texts under a key, in the entry, in its grid and among the choices that it tunes."""
        for path in ([key], ["grid", key], ["tune", "ranges", key, "choices"]):
            value: Any = self._given
            for part in path:
                value = value.get(part) if isinstance(value, dict) else None
            items = value if isinstance(value, list) else [value]
            yield from (item for item in items if isinstance(item, str))

    def _module_file(self, import_path: str) -> str | None:
        """Finds the module that an import path names, or None if it is outside the project."""
        separator = ":" if ":" in import_path else "."
        module = import_path.rpartition(separator)[0]
        path = module.replace(".", "/")
        if (self.project.root / f"{path}.py").is_file():
            return f"{path}.py"
        return path if (self.project.root / path / "__init__.py").is_file() else None

    def _maker_of(self, path: str) -> "OwnFiles | None":
        """The entry whose result is, or holds, that path."""
        place = PurePosixPath(path)
        for name in place.parts:
            section = self.project.section_of.get(name)
            if section and place.is_relative_to(self.project.folder(section, name)):
                return OwnFiles(self.project, section, name)
        return None
