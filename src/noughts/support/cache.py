"""Work that is kept between runs, and can always be redone."""

import functools
import hashlib
import os
import tempfile
from contextlib import suppress
from pathlib import Path

import platformdirs

from noughts.support.files import atomic


@functools.cache
def cache_folder() -> Path | None:
    """None if there is nowhere to write."""
    folder = Path(os.environ.get("NOUGHTS_CACHE_DIR") or platformdirs.user_cache_path("noughts"))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return None
    return folder


def read_cached(file: Path) -> bytes | None:
    """None if it is missing or damaged. Damaged machine code would abort the process."""
    with suppress(OSError):
        stored = file.read_bytes()
        if hashlib.sha256(stored[32:]).digest() == stored[:32]:
            return stored[32:]
    return None


def write_cached(file: Path, content: bytes) -> None:
    with suppress(OSError), atomic(file) as spare:
        spare.write_bytes(hashlib.sha256(content).digest() + content)
