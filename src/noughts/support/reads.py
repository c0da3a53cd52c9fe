"""Notes which files of a project a user's code reads, in this process and in those that it starts.

A stage uses this to refuse a result that depends on a file which DVC does not watch.
"""

import functools
import importlib.util
import json
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType
from typing import Any

from noughts.support.errors import NoughtsError
from noughts.support.versions import PACKAGE

_VARIABLE = "NOUGHTS_READS"
_OPENING = ("open", "sqlite3.connect", "ctypes.dlopen")
_LISTING = ("os.listdir", "os.scandir")
# These read on behalf of Noughts itself, even when a user's code has called it.
_OUR_READERS = ("read_params", "read_cached")


@contextmanager
def only_reading(root: Path, allowed: list[str], deps: list[str]) -> Iterator[None]:
    """Inside this, users' code may read only those paths of the project.

    `deps` is what the entry has declared so far, for the message.
    """
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "reads")
        log.touch()
        rules = {"root": str(root.resolve()), "allowed": allowed, "deps": deps, "log": str(log)}
        os.environ[_VARIABLE] = json.dumps(rules)
        try:
            yield
            require_declared()
        finally:
            del os.environ[_VARIABLE]


def require_declared() -> None:
    """Raises an error, with the line to add, if anything else has been read so far."""
    if _VARIABLE not in os.environ:
        return
    rules = json.loads(os.environ[_VARIABLE])
    read = sorted(set(map(json.loads, Path(rules["log"]).read_text().splitlines())))
    if read:
        line = f"deps: {json.dumps([*rules['deps'], *read], ensure_ascii=False)}"
        raise NoughtsError(
            f"it reads {', '.join(read)}, which DVC would not watch. Add this to the entry: {line}"
        )


@functools.cache
def watch_reads() -> None:
    """Call this before a user's code runs. It does nothing outside `only_reading`."""
    if _VARIABLE in os.environ:
        rules = json.loads(os.environ[_VARIABLE])
        sys.addaudithook(_Watcher(Path(rules["root"]), rules["allowed"], Path(rules["log"])))


class _Watcher:
    def __init__(self, root: Path, allowed: list[str], log: Path) -> None:
        self._root = root
        # These need no declaring: what the entry has named, Noughts, and Python itself.
        self._known = {Path(os.path.normpath(root / path)) for path in allowed}
        self._known |= {PACKAGE, root / "pipeline.py"}
        self._known |= {Path(prefix) for prefix in (sys.prefix, sys.base_prefix)} - {root}
        self._known -= set(root.parents)
        self._log = os.open(log, os.O_WRONLY | os.O_APPEND)

    def __call__(self, event: str, details: tuple[Any, ...]) -> None:
        if event == "subprocess.Popen":
            for word in details[1]:
                self._note(event, word)
        elif event == "open" and (details[2] & os.O_WRONLY):
            name, _mode, flags = details[:3]
            # What it has written afresh is no input when it reads that back.
            if (flags & os.O_TRUNC) and (path := _path_of(name)):
                self._known.add(path)
        elif event in _OPENING or event in _LISTING:
            self._note(event, details[0])

    def _note(self, event: str, name: Any) -> None:
        path = _path_of(name)
        if path is None or not path.is_relative_to(self._root) or "-packages" in str(path):
            return
        if path.parent.name == "__pycache__":
            path = _source_of(path)
        is_there = path.is_dir() if event in _LISTING else path.is_file()
        if is_there and self._known.isdisjoint([path, *path.parents]) and self._counts(event, path):
            self._known.add(path)
            line = json.dumps(path.relative_to(self._root).as_posix())
            os.write(self._log, f"{line}\n".encode())

    def _counts(self, event: str, path: Path) -> bool:
        """Whether the user's code is reading it, or it is a module that is being imported."""
        for frame in _stack():
            file = frame.f_code.co_filename
            if frame.f_code.co_name in _OUR_READERS:
                return False
            if "importlib" in file:
                # Looking for a module lists every folder on the path.
                return path.suffix in (".py", ".so", ".pyd")
            if self._is_the_users(file):
                return True
        return False

    def _is_the_users(self, file: str) -> bool:
        path = Path(file)
        is_ours = path.is_relative_to(PACKAGE) or path == self._root / "pipeline.py"
        return path.is_relative_to(self._root) and not is_ours and "-packages" not in file


def _stack() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe()
    while frame:
        yield frame
        frame = frame.f_back


def _path_of(name: Any) -> Path | None:
    if name is None:
        return Path.cwd()
    if not isinstance(name, str | bytes | os.PathLike) or "\0" in os.fsdecode(name):
        return None
    return Path(os.path.normpath(Path.cwd() / os.fsdecode(name)))


def _source_of(compiled: Path) -> Path:
    try:
        return Path(importlib.util.source_from_cache(compiled))
    except ValueError:
        return compiled
