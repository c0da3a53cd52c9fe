"""Confinement on macOS, by Seatbelt."""

import ctypes
import json
from pathlib import Path

_LIBRARY = "/usr/lib/libSystem.dylib"
_SYSTEM = ("/usr/lib", "/usr/share", "/System/Library", "/opt/homebrew/Cellar", "/usr/local/Cellar")
_PROFILE = """
(version 1)
(deny default)
(allow process-fork sysctl-read file-read-metadata)
(allow signal process-info* (target same-sandbox))
(allow file-read* (literal "/dev/urandom") (literal "/dev/random") (literal "/dev/zero"))
(allow file-read* file-write-data (literal "/dev/null"))
(allow file-read* file-map-executable process-exec {readable})
(allow file-read* file-write* file-map-executable {home})
"""


def why_unavailable() -> str | None:
    return None if hasattr(ctypes.CDLL(_LIBRARY), "sandbox_init") else "this macOS has no Seatbelt"


def confine(home: Path, readable: list[Path]) -> None:
    folders = " ".join(_subpath(path) for path in (*readable, *map(Path, _SYSTEM)))
    profile = _PROFILE.format(readable=folders, home=_subpath(home))
    message = ctypes.c_char_p()
    start = ctypes.CDLL(_LIBRARY).sandbox_init
    if start(profile.encode(), ctypes.c_uint64(0), ctypes.byref(message)):
        raise OSError(f"Seatbelt refused the profile: {message.value!r}")


def _subpath(path: Path) -> str:
    """A profile's strings are quoted as JSON's are."""
    return f"(subpath {json.dumps(str(path), ensure_ascii=False)})"
