"""Hashes of code, by which all that was made from it is known to be out of date."""

import functools
import hashlib
from collections.abc import Iterator
from pathlib import Path

RELEASE = "0.3.0"
PACKAGE = Path(__file__).parents[1]
# A wheel has a copy of the checkout's project files here, which a checkout has not.
_PACKED = PACKAGE / "scaffold" / "checkout"


@functools.cache
def library_version() -> str:
    """The release's number and a hash of the code, so that it changes with every edit."""
    return f"{RELEASE}+{hash_of(PACKAGE)[:12]}"


def hash_of(*paths: Path) -> str:
    """Hashes the names and the contents of those files, and of all the files in those folders."""
    total = hashlib.sha256()
    for path in paths:
        for file in files_in(path):
            total.update(file.relative_to(path).as_posix().encode(errors="replace"))
            with file.open("rb") as content:
                total.update(hashlib.file_digest(content, "sha256").digest())
    return total.hexdigest()


def files_in(path: Path) -> Iterator[Path]:
    """Yields the files in a fixed order, without those that Python and the system leave behind."""
    if not path.is_dir():
        if path.is_file():
            yield path
        return
    for child in sorted(path.iterdir(), key=lambda child: child.name):
        if child.name not in ("__pycache__", ".DS_Store") and child != _PACKED:
            yield from files_in(child)
