"""Atomic writes: a reader sees the old content or the new, never a part."""

import functools
import hashlib
import json
import os
import platform
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import TextIO

import psutil

# In a shared folder, another machine's process numbers say nothing.
_HOST = hashlib.sha256(platform.node().encode()).hexdigest()[:6]


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yields a spare path at which to build a file or folder, which then replaces `path`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    _remove_abandoned_spares(path.parent)
    spare = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}-{_HOST}-{os.getpid()}.partial")
    try:
        yield spare
        if spare.is_dir() and path.is_dir():
            shutil.rmtree(path)
        spare.replace(path)
    except OSError as error:
        # The user knows the file by its real name.
        if error.filename in (None, os.fspath(spare)):
            error.filename = os.fspath(path)
        raise
    finally:
        _remove(spare)


@functools.cache
def _remove_abandoned_spares(folder: Path) -> None:
    """Removes the spares of writers that were killed. Each process does it once for a folder."""
    for spare in folder.glob(f".*-{_HOST}-[0-9]*.partial"):
        with suppress(OSError, ValueError):
            writer = int(spare.stem.rpartition("-")[2])
            if not psutil.pid_exists(writer):
                _remove(spare)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def writing(path: Path) -> Iterator[TextIO]:
    """Opens a text file to be written atomically. A link, a pipe or a device stays in place."""
    is_a_pipe_or_device = path.exists() and not path.is_file()
    target = path.resolve() if path.is_symlink() else path
    place = nullcontext(path) if is_a_pipe_or_device else atomic(target)
    with place as spare, spare.open("w", encoding="utf-8", newline="\n") as file:
        yield file


def write_text(path: Path, text: str) -> None:
    with writing(path) as file:
        file.write(text)


def to_json(value: object) -> str:
    """Writes strict JSON, in which NaN and Infinity are errors."""
    return json.dumps(value, indent=2, allow_nan=False)


def write_json(path: Path, value: object) -> None:
    write_text(path, to_json(value) + "\n")


def digest(path: Path) -> str:
    """Gives the SHA-256 hash of a file."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
