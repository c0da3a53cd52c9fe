"""Work that is kept between runs, and can always be redone."""

import functools
import hashlib
import os
import tempfile
from contextlib import suppress
from pathlib import Path

import platformdirs

from noughts.support.files import atomic

# A cached file starts with the SHA-256 hash of the rest.
_HASH_BYTES = 32


@functools.cache
def cache_folder() -> Path | None:
    """Gives the folder of the cache, or None if it can't be written to."""
    folder = Path(os.environ.get("NOUGHTS_CACHE_DIR") or platformdirs.user_cache_path("noughts"))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return None
    return folder


def read_cached(file: Path) -> bytes | None:
    """Returns None for a missing or damaged file, since bad machine code would abort us."""
    try:
        stored = file.read_bytes()
    except OSError:
        return None
    content = stored[_HASH_BYTES:]
    is_whole = hashlib.sha256(content).digest() == stored[:_HASH_BYTES]
    return content if is_whole else None


def write_cached(file: Path, content: bytes) -> None:
    with suppress(OSError), atomic(file) as spare:
        spare.write_bytes(hashlib.sha256(content).digest() + content)
