"""Tells an entry's outputs from a user's files of the same name.

DVC deletes a stage's outputs before it runs the stage, whoever wrote them. So the pipeline must
stop before that, if a user's files stand where an entry's will go.
"""

import json
from dataclasses import dataclass
from pathlib import Path

from noughts.experiment.dvc_lock import DvcLock
from noughts.experiment.dvc_plots import BAR_COLUMNS
from noughts.experiment.project import Project
from noughts.experiment.results import RECORD_FILE, SETUP, Record
from noughts.experiment.sections import SECTIONS
from noughts.support.errors import NoughtsError
from noughts.support.files import to_json
from noughts.support.text import for_a_terminal

# Python and file managers leave these in any folder, and nobody misses them.
_LITTER = {"__pycache__", ".DS_Store", "Thumbs.db"}


@dataclass(frozen=True)
class Outputs:
    """Where an entry's stage writes, from the project's folder."""

    folder: str
    metrics: str
    curves: str

    @classmethod
    def of(cls, listing: Project, section: str, name: str) -> "Outputs":
        return cls(
            folder=listing.folder(section, name),
            metrics=f"{listing.reports}/metrics/{name}.json",
            curves=f"{listing.reports}/curves/{name}.csv",
        )


def protect_users_files(listing: Project) -> None:
    """Refuses an entry whose outputs would replace something that Noughts did not write."""
    lock = DvcLock(listing)
    for section in listing.sections:
        for name in listing.names(section):
            if path := _in_the_way(listing, section, name, lock):
                raise NoughtsError(
                    f"{section}.{name}: its result would replace {for_a_terminal(path)}, which "
                    "Noughts did not write. Rename the entry, or move that elsewhere."
                )


def _in_the_way(listing: Project, section: str, name: str, lock: DvcLock) -> str | None:
    """Finds something of the user's among the outputs of an entry."""
    outputs = Outputs.of(listing, section, name)
    if path := _users_file_in(listing.root, outputs.folder, lock):
        return path

    recognisers = {outputs.metrics: is_our_metrics_file}
    if SECTIONS[section].makes not in ("dataset", "tournament"):
        recognisers[outputs.curves] = is_our_curves_file
    for path, is_ours in recognisers.items():
        file = listing.root / path
        if file.exists() and not is_ours(file) and path not in lock.hashes:
            return path
    return None


def _users_file_in(root: Path, folder: str, lock: DvcLock) -> str | None:
    place = root / folder
    if place.is_file():
        return folder
    present = {file for file in files_in(place) if not is_litter(file)}
    record = own_record(place)
    unexplained = present - {RECORD_FILE, *record.files} if record else present
    if not unexplained:
        return None

    if folder in lock.hashes:
        # It is our result, perhaps damaged or half deleted, unless it has none of the files that
        # DVC saw there. Then the user has made another folder since.
        remembered = lock.files_in(folder)
        if not remembered or not present.isdisjoint(remembered):
            return None
    return f"{folder}/{min(unexplained)}" if record else folder


def files_in(folder: Path) -> list[str]:
    """Lists the files and links at any depth, by their paths from the folder."""
    found = (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    return sorted(path.relative_to(folder).as_posix() for path in found)


def is_litter(path: str) -> bool:
    return not _LITTER.isdisjoint(path.split("/"))


def own_record(folder: Path) -> Record | None:
    """Reads a result's record. A copy under another name is the user's, and so has none."""
    try:
        record = Record.load(folder)
    except (NoughtsError, OSError):
        return None
    is_sound = isinstance(record.files, dict) and isinstance(record.family, str)
    return record if is_sound and record.name == folder.name else None


def is_our_metrics_file(file: Path) -> bool:
    """Ours has groups of numbers, laid out as `write_json` does it."""
    try:
        text = file.read_text(encoding="utf-8")
        content = json.loads(text)
        groups = [group for key, group in content.items() if key != SETUP]
        values = [value for group in groups for value in group.values()]
        has_our_layout = text == to_json(content) + "\n"
    except (OSError, AttributeError, ValueError):
        return False
    return has_our_layout and all(isinstance(value, int | float) for value in values)


def is_our_curves_file(file: Path) -> bool:
    """Ours has a column of steps, and then metrics with names such as `train/loss`. Or bars."""
    try:
        with file.open(encoding="utf-8") as lines:
            first, *metrics = lines.readline().strip().split(",")
    except (OSError, ValueError):
        return False
    if [first, *metrics] == BAR_COLUMNS:
        return True
    return first == "step" and any("/" in name or name == "strength" for name in metrics)
