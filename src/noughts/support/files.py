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
    _clear_what_the_killed_left(path.parent)
    spare = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}-{_HOST}-{os.getpid()}.partial")
    try:
        yield spare
        if spare.is_dir() and path.is_dir():
            shutil.rmtree(path)
        spare.replace(path)
    except OSError as error:
        if error.filename in (None, os.fspath(spare)):
            error.filename = os.fspath(path)
        raise
    finally:
        if spare.is_dir():
            shutil.rmtree(spare)
        spare.unlink(missing_ok=True)


@functools.cache
def _clear_what_the_killed_left(folder: Path) -> None:
    for spare in folder.glob(f".*-{_HOST}-[0-9]*.partial"):
        with suppress(OSError, ValueError):
            if not psutil.pid_exists(int(spare.stem.rpartition("-")[2])):
                shutil.rmtree(spare) if spare.is_dir() else spare.unlink()


@contextmanager
def writing(path: Path) -> Iterator[TextIO]:
    """A pipe or a device is written to and not replaced, and so is the target of a link."""
    special = path.exists() and not path.is_file()
    place = nullcontext(path) if special else atomic(path.resolve() if path.is_symlink() else path)
    with place as spare, spare.open("w", encoding="utf-8", newline="\n") as file:
        yield file


def write_text(path: Path, text: str) -> None:
    with writing(path) as file:
        file.write(text)


def to_json(value: object) -> str:
    """Strict JSON: NaN and Infinity are errors."""
    return json.dumps(value, indent=2, allow_nan=False)


def write_json(path: Path, value: object) -> None:
    write_text(path, to_json(value) + "\n")


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
