"""Finds what is left of the entries that `params.yaml` no longer has."""

import hashlib
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from noughts.experiment.dvc_lock import DvcLock
from noughts.experiment.outputs import (
    Outputs,
    files_in,
    is_litter,
    is_our_curves_file,
    is_our_metrics_file,
    own_record,
)
from noughts.experiment.project import Project
from noughts.experiment.results import RECORD_FILE
from noughts.experiment.sections import FIXED_RESULTS, SECTIONS
from noughts.support.files import digest

# A folder of checkpoints has its entry's name, and then a hash.
_CHECKPOINTS = re.compile(r"(?P<entry>.+)-[0-9a-f]{16}")
_NOT_OURS = "Noughts did not write it, or it was edited since"


@dataclass
class Leftover:
    """A file or a folder that a removed entry left."""

    path: Path
    ours: list[Path]
    """The files to remove: itself, or those in it that are as Noughts wrote them."""
    is_all_ours: bool = True


@dataclass
class Leftovers:
    found: list[Leftover] = field(default_factory=list)
    stages: list[str] = field(default_factory=list)
    """Those to take out of `dvc.lock`."""
    kept: dict[Path, str] = field(default_factory=dict)
    """What stays although its entry is gone, and why."""


def find_leftovers(project: Project) -> Leftovers:
    return _Finder(project).find()


class _Finder:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._root = project.root
        self._lock = DvcLock(project)
        self._entries = {
            (section, name) for section in project.sections for name in project.names(section)
        }
        self._leftovers = Leftovers()

    def find(self) -> Leftovers:
        removed = sorted({*self._locked_entries(), *self._built_entries()} - self._entries)
        old_stages = {f"{section}@{name}" for section, name in removed}
        # An entry that moved to another map has a new stage, with the same outputs.
        settled = self._outputs_in_use(old_stages)
        named = self._paths_named_in_params()

        for section, name in removed:
            outputs = Outputs.of(self._project, section, name)
            if outputs.folder in named and outputs.folder not in settled:
                self._leftovers.kept[self._root / outputs.folder] = "an entry still names it"
                continue
            if outputs.folder not in settled:
                self._add_result(outputs.folder)
            if outputs.metrics not in settled:
                self._add_file(outputs.metrics, is_our_metrics_file)
            if outputs.curves not in settled:
                self._add_file(outputs.curves, is_our_curves_file)
            settled |= {outputs.folder, outputs.metrics, outputs.curves}
            if f"{section}@{name}" in self._lock.stages:
                self._leftovers.stages.append(f"{section}@{name}")
        self._add_checkpoints()
        return self._leftovers

    def _locked_entries(self) -> Iterator[tuple[str, str]]:
        """Yields the map and the name of each entry that has a stage in `dvc.lock`."""
        for stage in self._lock.stages:
            section, _, name = stage.partition("@")
            if section in SECTIONS and re.fullmatch(r"[\w-]+", name):
                yield section, name

    def _built_entries(self) -> Iterator[tuple[str, str]]:
        """Yields the map and the name of each entry whose result is on the disk."""
        for parent in {section.folder for section in SECTIONS.values()}:
            for folder in (self._root / parent).glob("*"):
                record = own_record(folder)
                if record and record.family in SECTIONS:
                    yield record.family, record.name

    def _outputs_in_use(self, old_stages: set[str]) -> set[str]:
        paths = set(FIXED_RESULTS.values())
        for section, name in self._entries:
            outputs = Outputs.of(self._project, section, name)
            paths |= {outputs.folder, outputs.metrics, outputs.curves}
        for stage, locked in self._lock.stages.items():
            if stage not in old_stages:
                paths.update(locked)
        return paths

    def _paths_named_in_params(self) -> set[str]:
        """Takes every text in the entries for a path, and adds the folders that hold it."""
        paths = set()
        for listing in self._project.listings():
            for path in map(PurePosixPath, _texts_in(listing.params)):
                paths |= {str(path), *map(str, path.parents)}
        return paths

    def _add_result(self, path: str) -> None:
        folder = self._root / path
        if folder.is_symlink() or folder.is_file():
            self._leftovers.kept[folder] = _NOT_OURS
            return
        if not folder.exists():
            return
        record = own_record(folder)
        recorded = record.files if record else {}
        # DVC's list serves where the record is damaged or gone.
        cached = self._lock.files_in(path)

        def is_ours(name: str) -> bool:
            file = folder / name
            if is_litter(name) or (record and name == RECORD_FILE):
                return True
            if not file.is_file():
                return False
            return recorded.get(name) == digest(file) or cached.get(name) == _md5(file)

        leftover = Leftover(folder, [])
        for name in files_in(folder):
            if is_ours(name):
                leftover.ours.append(folder / name)
            else:
                leftover.is_all_ours = False
                self._leftovers.kept[folder / name] = _NOT_OURS
        if leftover.ours or leftover.is_all_ours:
            self._leftovers.found.append(leftover)

    def _add_file(self, path: str, looks_ours: Callable[[Path], bool]) -> None:
        file = self._root / path
        if not file.is_file():
            return
        locked = self._lock.hashes.get(path)
        is_ours = _md5(file) == locked if locked else looks_ours(file)
        if is_ours:
            self._leftovers.found.append(Leftover(file, [file]))
        else:
            self._leftovers.kept[file] = _NOT_OURS

    def _add_checkpoints(self) -> None:
        """A run that was stopped leaves these, even if it never made a result."""
        names = {
            name
            for listing in self._project.listings()
            for section in listing.sections
            for name in listing.names(section)
        }
        for folder in sorted(self._project.scratch("checkpoints").glob("*")):
            parts = _CHECKPOINTS.fullmatch(folder.name)
            if parts and parts["entry"] not in names and folder.is_dir():
                files = [folder / name for name in files_in(folder)]
                self._leftovers.found.append(Leftover(folder, files))


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from _texts_in(list(value.values()))
    elif isinstance(value, list):
        for item in value:
            yield from _texts_in(item)


def _md5(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
