"""The supervisor of child processes: bounded in time and output, and never left running."""

import ctypes
import os
import queue
import signal
import subprocess
import sys
import threading
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import psutil

from noughts.parallel.threads import checkpoint

CHUNK = 64 * 1024
KEPT_STANDARD_ERROR = 4 * 1024
POLL_SECONDS = 0.1
# Everything that the program starts inherits this variable, even if it leaves the process group.
FAMILY_VARIABLE = "NOUGHTS_BOT_FAMILY"
PR_SET_CHILD_SUBREAPER = 36

_lock, _adopting = threading.Lock(), threading.Event()
_running: set["Process"] = set()


class ProcessError(Exception):
    """The message says what the process did, as in "crashed"."""


class NoAnswerError(ProcessError):
    """It is still running, but its time is up."""


def adopt_orphans() -> None:
    """On Linux, a process whose parent dies then becomes our child, so that we can find it.

    Only for our own commands: a user's program may have other children, which would be killed too.
    """
    if sys.platform == "linux":
        _adopting.set()
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def usage(pid: int) -> tuple[float, bool]:
    """The CPU seconds of a process and its children, and whether any of them waits for a CPU."""
    seconds, busy = 0.0, False
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        for member in (process, *process.children(recursive=True)):
            seconds += sum(member.cpu_times()[:4])
            busy |= member.status() in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
    # The other systems call every process running.
    return seconds, busy and sys.platform == "linux"


def _kill_orphans() -> None:
    """Nothing says whose they were, so this waits until no program is running."""
    while orphans := [p for p in psutil.Process().children() if os.getsid(p.pid) != os.getsid(0)]:
        for orphan in orphans:
            orphan.kill()
            orphan.wait()


def _chunks(pipe: IO[bytes] | None) -> Iterator[bytes]:
    if pipe:
        with pipe:
            yield from iter(lambda: os.read(pipe.fileno(), CHUNK), b"")


def _inheriting(handles: Sequence[int]) -> dict[str, Any]:
    if sys.platform == "win32":
        for handle in handles:
            os.set_handle_inheritable(handle, True)
        return {"startupinfo": subprocess.STARTUPINFO(lpAttributeList={"handle_list": [*handles]})}
    return {"pass_fds": handles}


class Process:
    """A child that answers lines with lines. This contains accidents, not malice."""

    def __init__(
        self,
        command: Sequence[str],
        *,
        environment: Mapping[str, str] = os.environ,
        folder: Path | None = None,
        stderr: int = subprocess.PIPE,
        inherits: Sequence[int] = (),
    ) -> None:
        """`inherits` has the numbers of the open files and sockets that it is to keep."""
        self._family = uuid.uuid4().hex
        self._others = set(psutil.pids())
        self._output = self._errors = b""
        with _lock:
            _running.add(self)
        try:
            self._child = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr,
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
                env={**environment, FAMILY_VARIABLE: self._family},
                cwd=folder,
                **_inheriting(inherits),
            )
        except OSError as error:
            _running.discard(self)
            raise ProcessError(f"could not be started: {error.strerror}") from None
        # Threads, because Windows can't wait on a pipe with a time limit.
        self._input = queue.SimpleQueue[bytes]()
        self._news, self._has_output = threading.Condition(), True
        jobs = self._write_input, self._read_output, self._read_errors
        self._threads = [threading.Thread(target=job, daemon=True) for job in jobs]
        for thread in self._threads:
            thread.start()

    def ask(self, lines: Sequence[str], seconds: float) -> str:
        """Sends lines, and returns the next line of output that is not blank."""
        deadline = time.perf_counter() + seconds
        if lines:
            self._input.put("".join(f"{line}\n" for line in lines).encode())
        with self._news:
            while True:
                checkpoint()
                if len(self._output) > CHUNK:
                    raise ProcessError(f"flooded its output with over {CHUNK // 1024} KB")
                line, newline, rest = self._output.lstrip().partition(b"\n")
                if newline:
                    self._output = rest
                    return line.decode(errors="replace").strip()
                if (left := deadline - time.perf_counter()) <= 0 and self._has_output:
                    raise NoAnswerError(
                        f"ran out of time: no answer within {seconds * 1000:.0f} ms"
                    )
                # What it started may keep its output open after it has died.
                had_died = self._child.poll() is not None
                if not self._has_output or (
                    not self._news.wait(min(left, POLL_SECONDS)) and had_died
                ):
                    raise ProcessError(self._how_it_ended())

    def was_waiting_for_input(self) -> bool:
        """Ends its input, and sees whether that alone makes it speak or stop."""

        def has_reacted() -> bool:
            return bool(self._output) or not self._has_output

        with self._news:
            if self._news.wait_for(has_reacted, POLL_SECONDS * 2):
                return b"\n" not in self._output
            self._input.put(b"")
            return self._news.wait_for(has_reacted, POLL_SECONDS * 5)

    @property
    def pid(self) -> int:
        return self._child.pid

    def wait(self, seconds: float) -> None:
        """Gives it that long to end of its own accord."""
        with self._news:
            self._news.wait_for(lambda: not self._has_output, seconds)

    def standard_error(self) -> str:
        """The end of what the program wrote there."""
        self._threads[-1].join(POLL_SECONDS / 2)
        return self._errors.decode(errors="replace")

    def close(self) -> None:
        family = self._family_members()
        if hasattr(os, "killpg"):
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._child.pid, signal.SIGKILL)
        self._child.kill()
        self._child.wait()
        while family:
            for member in family:
                with suppress(psutil.Error):
                    member.kill()
            # One of them may have started another in the meantime.
            family = [member for member in self._family_members() if member not in family]
        self._input.put(b"")
        with _lock:
            _running.discard(self)
            if _adopting.is_set() and not _running:
                _kill_orphans()

    def _write_input(self) -> None:
        """A program that has died, or never reads, shows itself by what it answers."""
        assert self._child.stdin is not None
        with suppress(OSError), self._child.stdin as pipe:
            for data in iter(self._input.get, b""):
                pipe.write(data)
                pipe.flush()

    def _read_output(self) -> None:
        for chunk in _chunks(self._child.stdout):
            with self._news:
                self._output = (self._output + chunk)[: CHUNK + 1]
                self._news.notify()
        with self._news:
            self._has_output = False
            self._news.notify()

    def _read_errors(self) -> None:
        for chunk in _chunks(self._child.stderr):
            self._errors = (self._errors + chunk)[-KEPT_STANDARD_ERROR:]

    def _how_it_ended(self) -> str:
        try:
            status = self._child.wait(POLL_SECONDS * 5)
        except subprocess.TimeoutExpired:
            return "closed its output without answering"
        return f"crashed: it exited with status {status} without answering"

    def _family_members(self) -> list[psutil.Process]:
        members = []
        for pid in set(psutil.pids()) - self._others:
            with suppress(psutil.Error):
                process = psutil.Process(pid)
                if process.environ().get(FAMILY_VARIABLE) == self._family:
                    members += [process, *process.children(recursive=True)]
        return members
