"""What plays under a name, so that the games of two builds are never rated as those of one."""

import functools
import hashlib
import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from noughts.support.errors import NoughtsError
from noughts.support.files import digest
from noughts.support.text import for_a_terminal

# These are the files that an interpreter runs. Any other file in a command may be the bot's own
# output, which changes as it plays.
_SCRIPTS = {
    *(".py", ".pyc", ".pyz", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".lua", ".php", ".r"),
    *(".jl", ".go", ".hs", ".java", ".jar", ".kts", ".scala", ".swift", ".cs", ".dll", ".exe"),
    *(".sh", ".bash", ".awk", ".bat", ".ps1"),
}
# Some file systems call every file executable, even these.
_OUTPUTS = {".txt", ".log", ".csv", ".json"}
_HASH_DIGITS = 8


@dataclass(frozen=True)
class Build:
    """A player's code and settings, as they were when a run began."""

    hash: str
    programs: Mapping[Path, str] = field(default_factory=dict)
    """The digest of each file that is started afresh for every game."""

    @classmethod
    def of(cls, parts: Sequence[str], programs: Mapping[Path, str] | None = None) -> "Build":
        text = repr(list(parts)).encode()
        return cls(hashlib.sha256(text).hexdigest()[:_HASH_DIGITS], programs or {})

    @classmethod
    def of_command(cls, protocol: str, words: Sequence[str]) -> "Build":
        """Hashes an outside program and its arguments. Moving its file changes nothing."""
        files = {word: Path(word) for word in words if _is_a_program(word)}
        # With no file in the command, the bot itself may be installed on the PATH.
        if not files and (installed := shutil.which(words[0])):
            files = {words[0]: Path(installed)}
        programs = {file: digest(file) for file in files.values()}
        parts = [programs[files[word]] if word in files else word for word in words]
        return cls.of([protocol, *parts], programs)

    def require_unchanged(self) -> None:
        """Stops a run whose program was rebuilt, since its next games would be another bot's."""
        for file, first_digest in self.programs.items():
            if _current_digest(file) != first_digest:
                raise NoughtsError(
                    for_a_terminal(
                        f"{file} changed during the games, so they were stopped, and none since "
                        "the change is saved. To build while a bot plays, play a copy of it."
                    )
                )


def is_a_file(word: str) -> bool:
    # A word may be too long for a path, and `Path.is_file` would raise an error.
    return os.path.isfile(word)  # noqa: PTH113


def _is_a_program(word: str) -> bool:
    suffix = Path(word).suffix.lower()
    if not is_a_file(word) or suffix in _OUTPUTS:
        return False
    return suffix in _SCRIPTS or os.access(word, os.X_OK)


def _current_digest(file: Path) -> str | None:
    """Returns None for a file that is gone, as it is while a linker replaces it."""
    try:
        status = file.stat()
        return _digest_of_version(file.absolute(), (status.st_mtime_ns, status.st_size))
    except OSError:
        return None


@functools.lru_cache(maxsize=1024)
def _digest_of_version(file: Path, version: tuple[int, int]) -> str:
    """Reads a file only once for each time and size that it has had."""
    return digest(file)
