"""The supervisor of child processes: bounded in time and output, and never left running."""

import ctypes
import os
import selectors
import signal
import subprocess
import sys
import threading
import time
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress

import psutil

from noughts.runtime.parallel import checkpoint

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


def _kill_orphans() -> None:
    """Nothing says whose they were, so this waits until no program is running."""
    while orphans := [p for p in psutil.Process().children() if os.getsid(p.pid) != os.getsid(0)]:
        for orphan in orphans:
            orphan.kill()
            orphan.wait()


class Process:
    """A child that answers lines with lines. This contains accidents, not malice."""

    def __init__(
        self,
        command: Sequence[str],
        *,
        variables: Mapping[str, str] = {},
        stderr: int = subprocess.PIPE,
        max_output: int = CHUNK,
    ) -> None:
        self._family, self._max_output = uuid.uuid4().hex, max_output
        self._others = set(psutil.pids())
        self._output = self._errors = b""
        with _lock:
            _running.add(self)
        try:
            self._child = subprocess.Popen(
                command,
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr,
                start_new_session=True,
                env={**os.environ, **variables, FAMILY_VARIABLE: self._family},
            )
        except OSError as error:
            _running.discard(self)
            raise ProcessError(f"could not be started: {error.strerror}") from None
        self._pipes = [p for p in (self._child.stdin, self._child.stdout, self._child.stderr) if p]
        self._stdin, self._stdout = (pipe.fileno() for pipe in self._pipes[:2])
        os.set_blocking(self._stdin, False)
        self._selector = selectors.DefaultSelector()
        for pipe in self._pipes[1:]:
            self._selector.register(pipe.fileno(), selectors.EVENT_READ)

    def ask(self, lines: Sequence[str], seconds: float) -> str:
        """Sends lines, and returns the next line of output that is not blank."""
        deadline = time.perf_counter() + seconds
        # A program that has died, or never reads, shows itself by what it answers.
        with suppress(BrokenPipeError, BlockingIOError):
            os.write(self._stdin, "".join(f"{line}\n" for line in lines).encode())
        while True:
            checkpoint()
            if len(self._output) > self._max_output:
                raise ProcessError(f"flooded its output with over {self._max_output // 1024} KB")
            line, newline, rest = self._output.lstrip().partition(b"\n")
            if newline:
                self._output = rest
                return line.decode(errors="replace").strip()
            if self._stdout not in self._selector.get_map():
                raise ProcessError(self._how_it_ended())
            left = deadline - time.perf_counter()
            if left <= 0:
                raise NoAnswerError(f"ran out of time: no answer within {seconds * 1000:.0f} ms")
            if not self._read(min(left, POLL_SECONDS)) and self._child.poll() is not None:
                raise ProcessError(self._how_it_ended())

    def was_waiting_for_input(self) -> bool:
        """Ends its input, and sees whether that alone makes it speak or stop."""
        if self._read_output(POLL_SECONDS * 2):
            return b"\n" not in self._output
        self._pipes[0].close()
        return self._read_output(POLL_SECONDS * 5)

    def _read_output(self, seconds: float) -> bool:
        deadline = time.perf_counter() + seconds
        while not self._output and self._stdout in self._selector.get_map():
            if (left := deadline - time.perf_counter()) <= 0:
                return False
            self._read(left)
        return True

    def usage(self) -> tuple[float, bool]:
        """The CPU seconds that it and its children have used, and whether any wants the CPU."""
        seconds, busy = 0.0, False
        with suppress(psutil.Error):
            process = psutil.Process(self._child.pid)
            for member in (process, *process.children(recursive=True)):
                seconds += sum(member.cpu_times()[:4])
                busy |= member.status() in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
        return seconds, busy

    def interrupt(self) -> None:
        self._child.send_signal(signal.SIGINT)

    def standard_error(self) -> str:
        """The end of what the program wrote there."""
        self._read(0)
        return self._errors.decode(errors="replace")

    def close(self) -> None:
        family = self._family_members()
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._child.pid, signal.SIGKILL)
        self._child.wait()
        while family:
            for member in family:
                with suppress(psutil.Error):
                    member.kill()
            # One of them may have started another in the meantime.
            family = [member for member in self._family_members() if member not in family]
        self._selector.close()
        for pipe in self._pipes:
            pipe.close()
        with _lock:
            _running.discard(self)
            if _adopting.is_set() and not _running:
                _kill_orphans()

    def _read(self, seconds: float) -> bool:
        ready = self._selector.select(seconds)
        for key, _ in ready:
            chunk = os.read(key.fd, CHUNK)
            if not chunk:
                self._selector.unregister(key.fd)
            elif key.fd == self._stdout:
                self._output += chunk
            else:
                self._errors = (self._errors + chunk)[-KEPT_STANDARD_ERROR:]
        return bool(ready)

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
