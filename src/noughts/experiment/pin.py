"""The file in which a project from `noughts init` names the Noughts that builds it.

Its stages depend on that file, where a checkout's stages depend on the library's folders.
"""

from pathlib import Path

from noughts.support.errors import NoughtsError
from noughts.support.versions import library_version

PIN_FILE = "noughts.version"


def pinned_version(root: Path) -> str | None:
    """Reads the pin. A checkout has none, and nor has a project with its own copy of Noughts."""
    file = root / PIN_FILE
    return file.read_text("utf-8-sig").strip() if file.is_file() else None


def require_pinned_library(root: Path) -> None:
    pinned = pinned_version(root)
    if pinned is not None and pinned != library_version():
        raise NoughtsError(
            f"This project is built with Noughts {pinned}, but {library_version()} is installed. "
            "Run `noughts upgrade` to move it to the installed one, or install the other."
        )
