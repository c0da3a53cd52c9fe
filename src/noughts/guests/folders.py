"""Lets a user's file find its data, and notes which data it reads."""

import os
import sys
from collections.abc import Collection
from pathlib import Path
from typing import Any

from noughts.guests.blame import is_the_users


class Folders:
    """A file runs in its own folder, unless it names data that is only where it was started."""

    def __init__(self, file: Path, texts: Collection[str]) -> None:
        """`texts` are the strings in the file and in its settings, some of which may be paths."""
        self._own = file.parent
        self._start = Path.cwd()
        self.read = set[Path]()
        in_own = _paths_in(self._own, texts)
        in_start = _paths_in(self._start, texts)
        only_in_own = in_own - in_start
        only_in_start = in_start - in_own
        if only_in_own or not only_in_start:
            os.chdir(self._own)
        sys.addaudithook(self._before_opening)

    def has_read_data(self) -> bool:
        data = [file for file in self.read if file.suffix not in (".py", ".pyc", ".ipynb")]
        folders = self._own, self._start
        near = [file for file in data if any(map(file.is_relative_to, folders))]
        return any(os.path.isfile(file) for file in near)  # noqa: PTH113

    def _before_opening(self, event: str, details: tuple[Any, ...]) -> None:
        if event != "open" or not isinstance(details[0], str | Path):
            return
        # The details of an "open" event are the path, the mode and the flags.
        name = os.fspath(details[0])
        is_for_writing = details[2] & (os.O_WRONLY | os.O_RDWR)
        if is_for_writing:
            return
        # A name that it computes may lead to the other of the two folders.
        if not os.path.lexists(name):
            for folder in (self._own, self._start):
                if _paths_in(folder, [name]):
                    os.chdir(folder)
        path = os.path.abspath(name)  # noqa: PTH100
        if is_the_users(path):
            self.read.add(Path(path))


def _paths_in(folder: Path, texts: Collection[str]) -> set[str]:
    return {text for text in texts if text.strip("./") and os.path.lexists(folder / text)}
