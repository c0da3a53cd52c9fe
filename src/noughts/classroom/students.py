"""Finds each student's hand-in among all that a course platform hands over."""

import itertools
import os
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path, PurePosixPath

from noughts.classroom import archives
from noughts.classroom.class_folder import class_in
from noughts.classroom.downloads import Entry, entries_in, printable
from noughts.classroom.loose_files import loose_attempts
from noughts.classroom.platforms import Attempt, take_attempts
from noughts.support.errors import NoughtsError

LISTED = 3


@dataclass(frozen=True)
class HandIn:
    """One student's latest attempt. It holds no open file, so it can go to another process."""

    student: str
    """Printable, and unique in the class."""
    id: str
    """The platform's id for the student, or nothing."""
    label: str
    """Where it is in what the teacher gave."""
    late: bool | None
    """None where neither the platform nor the due time tells."""
    submitted: str
    """The attempt's time in ISO format, or nothing."""
    notes: tuple[str, ...]
    _files: archives.Files = field(repr=False, compare=False)
    _class_folder: Path = field(repr=False)
    _scratch: Path = field(repr=False)
    _problem: str = field(repr=False)

    def copy_to(self, folder: Path) -> None:
        """Writes the student's files into an empty folder, under their own names and unzipped."""
        if self._problem:
            raise NoughtsError(self._problem)
        folder.mkdir(parents=True, exist_ok=True)
        archives.copy(self._files, folder, self._scratch)

    def contents(self) -> AbstractContextManager[list[archives.Item]]:
        """What `copy_to` would write, to be read where it lies."""
        return archives.contents(self._files, self._scratch)

    def label_of(self, file: Path) -> str:
        """The place, in what was handed over, of a file given relative to the copy."""
        path = PurePosixPath(file.as_posix())
        if archive := archives.only_zip(self._files):
            return printable(self._class_folder / archive.path / path)
        for handed in (path, *path.parents):
            if handed in self._files:
                place = self._files[handed].path / path.relative_to(handed)
                return printable(self._class_folder / place)
        return f"{self.label}{os.sep}{printable(file)}"


def hand_ins(
    handed: Path,
    scratch: Path,
    wanted: Sequence[str],
    *,
    out: Path | None = None,
    due: datetime | None = None,
    file_name: str | None = None,
) -> list[HandIn]:
    """The students in a folder or a zip file. Nothing is copied or unpacked yet.

    `wanted` has the names that an agent's file defines, and `out` is where the results go.
    `scratch` holds a zip from inside another while it is read.
    """
    folder, tops = class_in(handed, wanted, out, file_name)
    folder_name = folder.resolve().name.removesuffix(".zip")
    attempts = take_attempts(tops, folder_name, file_name)
    attempts += loose_attempts(tops, wanted)
    if not attempts:
        raise NoughtsError(f"{printable(handed)} has no .py, .ipynb or .zip file, and no table.")

    latest = sorted(_latest(attempts), key=lambda attempt: attempt.place)
    return [
        _hand_in(name, attempt, folder, scratch, due)
        for name, attempt in zip(_unique_names(latest), latest, strict=True)
    ]


def sole_hand_in(folder: Path, scratch: Path) -> HandIn:
    """All that is in a folder, as one student's."""
    files = {entry.path: entry for entry in entries_in(folder)}
    return _hand_in(folder.name, Attempt(folder.name, "", "", files), folder, scratch, None)


def _latest(attempts: list[Attempt]) -> list[Attempt]:
    """Each student's last attempt. Only those with an id and a time can be told to be earlier."""
    latest = []
    timed = defaultdict(list)
    for attempt in attempts:
        if attempt.id and attempt.time:
            timed[attempt.id].append((attempt.time.timestamp(), attempt))
        else:
            latest.append(attempt)
    for own in timed.values():
        _, last = max(own, key=lambda pair: pair[0])
        if len(own) > 1:
            last.notes.insert(0, f"This is the latest of {len(own)} attempts.")
        latest.append(last)
    return latest


def _unique_names(attempts: list[Attempt]) -> list[str]:
    # macOS keeps an accent apart from its letter, where the platforms' sheets do not.
    names = [unicodedata.normalize("NFC", printable(attempt.student)) for attempt in attempts]
    namesakes = Counter(names)
    unique: dict[str, None] = {}
    for name, attempt in zip(names, attempts, strict=True):
        if namesakes[name] > 1 and attempt.id:
            name = f"{name} ({printable(attempt.id)})"
        numbered = (f"{name} ({number})" for number in itertools.count(2))
        free = next(one for one in itertools.chain([name], numbered) if one not in unique)
        unique[free] = None
    return list(unique)


def _hand_in(
    name: str, attempt: Attempt, folder: Path, scratch: Path, due: datetime | None
) -> HandIn:
    files, left_out = _without_strays(attempt)
    notes = list(attempt.notes)
    problem = ""
    if left_out:
        listed = ", ".join(printable(entry.path) for entry in left_out[:LISTED])
        if len(left_out) > LISTED:
            listed += f", and {len(left_out) - LISTED:,} more"
        notes.append(f"Links and special files are left out: {listed}.")
        if not any(entry.kind == "file" for entry in files.values()):
            problem = (
                f"There are only links or special files: {listed}. Put the files in their place."
            )
    return HandIn(
        student=name,
        id=printable(attempt.id),
        label=printable(folder / attempt.place),
        late=_is_late(attempt, due),
        submitted=attempt.time.isoformat(timespec="seconds") if attempt.time else "",
        notes=tuple(notes),
        _files=files,
        _class_folder=folder,
        _scratch=scratch,
        _problem=problem,
    )


def _without_strays(attempt: Attempt) -> tuple[dict[PurePosixPath, Entry], list[Entry]]:
    """The files to copy, and what is left out. A link to a file of the student's own is kept."""
    own = {}
    if any(entry.kind == "link" for entry in attempt.files.values()):
        on_disk = [one for one in attempt.files.values() if one.member is None]
        own = {os.path.realpath(one.source): one for one in on_disk if one.kind == "file"}
    files = {}
    left_out = []
    for path, entry in attempt.files.items():
        if entry.kind == "link" and (target := own.get(os.path.realpath(entry.source))):
            files[path] = replace(target, path=entry.path)
        elif entry.kind in ("link", "special"):
            left_out.append(entry)
        elif entry.kind == "unreadable" or (path.parts and entry.kind != "repository"):
            files[path if path.parts else entry.path] = entry
    return files, left_out


def _is_late(attempt: Attempt, due: datetime | None) -> bool | None:
    if attempt.time is None or due is None:
        return attempt.late
    if attempt.time.tzinfo is None:
        # Blackboard's times have no zone, and are taken to be in that of the due time.
        return attempt.time > due.replace(tzinfo=None)
    return attempt.time > due.astimezone()
