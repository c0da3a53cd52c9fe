"""Atomic writes: a reader sees the old content or the new, never a part."""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TextIO


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yields a spare path at which to build a file or folder, which then replaces `path`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    spare = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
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
