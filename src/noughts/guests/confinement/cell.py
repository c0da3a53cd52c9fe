"""A private folder for somebody else's code, and the limits on what that code may use up."""

import functools
import os
import shutil
import signal
import site
import sys
import tempfile
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

from noughts.guests.confinement.system import why_unavailable
from noughts.support.cache import cache_folder
from noughts.support.errors import NoughtsError

TRUST_VARIABLE = "NOUGHTS_TRUST"
MAX_MEMORY = 2 * 2**30
MAX_DISK = 256 * 2**20
MAX_FILES = 10_000
MAX_PROCESSES = 64
SECONDS_BETWEEN_LOOKS = 0.2
# Python needs these to start on some systems, and they tell nothing of the user.
_KEPT_VARIABLES = ("SYSTEMROOT", "LD_LIBRARY_PATH", "OPENBLAS_CORETYPE")


def is_trusted() -> bool:
    return os.environ.get(TRUST_VARIABLE, "").lower() in ("1", "true", "yes")


def require_confinement() -> None:
    if not is_trusted() and (reason := why_unavailable()):
        raise NoughtsError(
            f"Other people's code can't be confined here: {reason}. To run it with your own "
            f"permissions, add --trust, or set {TRUST_VARIABLE}=1."
        )


class Cell:
    """Put the code and its data into `files` before it runs. The folder goes with this object."""

    def __init__(self) -> None:
        require_confinement()
        self._is_trusted = is_trusted()
        self._home = Path(tempfile.mkdtemp(prefix="noughts-")).resolve()
        self.remove = weakref.finalize(self, shutil.rmtree, self._home, ignore_errors=True)
        self.files, self._scratch = self._home / "files", self._home / "scratch"
        self.files.mkdir()
        self._scratch.mkdir()
        self.breach: str | None = None
        """The limit that its processes were stopped for, as in "used over 2 GB of memory"."""
        self._brought: tuple[int, int] | None = None

    def admit(self, file: Path) -> Path:
        """Gives the code a copy of one of the user's own files, such as an adapter."""
        return Path(shutil.copyfile(file, self._scratch / file.name))

    def environment(self) -> dict[str, str]:
        kept = {name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ}
        homes = dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP"), str(self._scratch))
        return {
            **kept,
            **homes,
            "PATH": os.defpath,
            "PYTHONUTF8": "1",
            # The user's own packages and compiled kernels are found through the real home folder.
            "PYTHONUSERBASE": site.getuserbase(),
            "NOUGHTS_CACHE_DIR": str(cache_folder() or self._scratch),
        }

    def confinement(self) -> dict[str, Any] | None:
        """The arguments of `system.confine`."""
        if self._is_trusted:
            return None
        return {"home": str(self._home), "max_memory": MAX_MEMORY, "max_file": MAX_DISK}

    @contextmanager
    def watch(self, group: int) -> Iterator[Callable[[], str | None]]:
        """Kills a group of processes once they pass a limit together, which the system can't do."""
        self.breach = None
        is_done = threading.Event()
        self._brought = self._brought or _size_of(self._home)

        def look() -> None:
            while not is_done.wait(SECONDS_BETWEEN_LOOKS):
                self.breach = self._breach_by(group)
                if self.breach:
                    with suppress(OSError):
                        os.killpg(group, signal.SIGKILL)
                    return

        if not self._is_trusted:
            threading.Thread(target=look, daemon=True).start()
        try:
            yield lambda: self.breach
        finally:
            is_done.set()

    def _breach_by(self, group: int) -> str | None:
        members = _groups(int(time.monotonic() / SECONDS_BETWEEN_LOOKS)).get(group, [])
        if len(members) > MAX_PROCESSES:
            return f"started over {MAX_PROCESSES} processes, and was stopped"
        if _memory_of(members) > MAX_MEMORY:
            return f"used over {MAX_MEMORY // 2**30} GB of memory, and was stopped"
        size, count = _size_of(self._home)
        brought_size, brought_count = self._brought or (0, 0)
        if size - brought_size > MAX_DISK or count - brought_count > MAX_FILES:
            return f"wrote over {MAX_DISK // 2**20} MB or {MAX_FILES:,} files, and was stopped"
        return None


@functools.lru_cache(1)
def _groups(moment: int) -> dict[int, list[int]]:
    """The processes of each group. One look at a moment serves all the cells of a tournament."""
    groups: dict[int, list[int]] = {}
    for pid in psutil.pids():
        with suppress(OSError):
            groups.setdefault(os.getpgid(pid), []).append(pid)
    return groups


def _memory_of(pids: list[int]) -> int:
    """Estimates the bytes of memory that the processes use together.

    Copies share most of their pages, which only Linux can count once, and only slowly.
    """
    resident = [0]
    for pid in pids:
        with suppress(psutil.Error):
            resident.append(psutil.Process(pid).memory_info().rss)
    if sum(resident) <= MAX_MEMORY or sys.platform != "linux":
        return max(resident)
    shares = 0
    for pid in pids:
        with suppress(psutil.Error):
            shares += psutil.Process(pid).memory_full_info().pss
    return shares


def _size_of(folder: Path) -> tuple[int, int]:
    """Counts the bytes in a folder, and the files and folders in it."""
    size = count = 0
    for parent, folders, files in os.walk(folder):
        count += len(folders) + len(files)
        for name in files:
            with suppress(OSError):
                size += Path(parent, name).lstat().st_size
    return size, count
