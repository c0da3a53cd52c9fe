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
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import psutil

from noughts.parallel.threads import checkpoint

CHUNK = 64 * 1024
KEPT_STANDARD_ERROR = 4 * 1024
MAX_LOG_BYTES = 10**7
POLL_SECONDS = 0.1
# Everything that the program starts inherits this variable, even if it leaves the process group.
FAMILY_VARIABLE = "NOUGHTS_BOT_FAMILY"
PR_SET_CHILD_SUBREAPER = 36
_END_OF_INPUT = b""

_lock = threading.Lock()
_adopting = threading.Event()
_running: set["Process"] = set()


class ProcessError(Exception):
    """The message says what the process did, as in "crashed"."""


class NoAnswerError(ProcessError):
    """The process is still running, but its time is up."""


def adopt_orphans() -> None:
    """Makes a descendant whose parent dies our own child, on Linux, so that we can kill it.

    This is only for our commands. A user's program may have other children, which would die too.
    """
    if sys.platform == "linux":
        _adopting.set()
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def usage(pid: int) -> tuple[float, bool]:
    """Gives the CPU seconds of a process and its children, and whether any waits for a CPU."""
    seconds = 0.0
    busy = False
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        for member in (process, *process.children(recursive=True)):
            times = member.cpu_times()
            seconds += times.user + times.system + times.children_user + times.children_system
            busy |= member.status() in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
    # The other systems call every process running.
    return seconds, busy and sys.platform == "linux"


def _kill_orphans() -> None:
    """Kills the adopted processes. Nothing says whose they were, so no program may be running."""
    # Killing one makes orphans of its children.
    while orphans := _children_in_other_sessions():
        for orphan in orphans:
            orphan.kill()
            orphan.wait()


def _children_in_other_sessions() -> list[psutil.Process]:
    try:
        # This reaps nothing. It spares a look at every process of the machine in the usual case.
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return []
    our_session = os.getsid(0)
    return [child for child in psutil.Process().children() if os.getsid(child.pid) != our_session]


def _chunks(pipe: IO[bytes] | None) -> Iterator[bytes]:
    if pipe:
        with pipe:
            yield from iter(lambda: os.read(pipe.fileno(), CHUNK), b"")


def _inheriting(handles: Sequence[int]) -> dict[str, Any]:
    """Gives the options of `Popen` that pass open files and sockets on to the child."""
    if sys.platform == "win32":
        for handle in handles:
            os.set_handle_inheritable(handle, True)
        return {"startupinfo": subprocess.STARTUPINFO(lpAttributeList={"handle_list": [*handles]})}
    return {"pass_fds": handles}


def _start_thread(job: Callable[[], None]) -> threading.Thread:
    thread = threading.Thread(target=job, daemon=True)
    thread.start()
    return thread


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
        log: Path | None = None,
    ) -> None:
        """`inherits` has the numbers of the open files and sockets that it is to keep.

        Its standard error is written to `log` as it comes.
        """
        self._log = log.open("wb", buffering=0) if log else None
        self._asked_at = 0.0
        self._heard_at = 0.0
        self._family = uuid.uuid4().hex
        self._older_pids = set(psutil.pids())
        self._output = b""
        self._errors = b""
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
            if self._log:
                self._log.close()
            raise ProcessError(f"could not be started: {error.strerror}") from None
        self._input = queue.SimpleQueue[bytes]()
        self._output_changed = threading.Condition()
        self._output_is_open = True
        # Each pipe has a thread, because Windows can't wait on a pipe with a time limit.
        _start_thread(self._write_input)
        _start_thread(self._read_output)
        self._error_reader = _start_thread(self._read_errors)

    def ask(self, lines: Sequence[str], seconds: float) -> str:
        """Sends lines, and returns the next line of output that is not blank."""
        self._asked_at = time.perf_counter()
        deadline = self._asked_at + seconds
        if lines:
            self._input.put("".join(f"{line}\n" for line in lines).encode())
        with self._output_changed:
            while True:
                checkpoint()
                if len(self._output) > CHUNK:
                    raise ProcessError(f"flooded its output with over {CHUNK // 1024} KB")
                line, newline, rest = self._output.lstrip().partition(b"\n")
                if newline:
                    self._output = rest
                    return line.decode(errors="replace").strip()
                if not self._output_is_open:
                    raise ProcessError(self._how_it_ended())
                left = deadline - time.perf_counter()
                if left <= 0:
                    raise NoAnswerError(
                        f"ran out of time: no answer within {seconds * 1000:.0f} ms"
                    )
                # What it started may keep its output open after it has died.
                had_died = self._child.poll() is not None
                has_changed = self._output_changed.wait(min(left, POLL_SECONDS))
                if had_died and not has_changed:
                    raise ProcessError(self._how_it_ended())

    @property
    def seconds_to_answer(self) -> float:
        """The time from sending the last question to hearing its answer, with none of our own."""
        return max(self._heard_at - self._asked_at, 0.0)

    def was_waiting_for_input(self) -> bool:
        """Ends its input, and sees whether that alone makes it speak or stop."""

        def has_reacted() -> bool:
            return bool(self._output) or not self._output_is_open

        with self._output_changed:
            if self._output_changed.wait_for(has_reacted, POLL_SECONDS * 2):
                # It reacted unprompted, so it was only slow, unless its line is unfinished.
                return b"\n" not in self._output
            self._input.put(_END_OF_INPUT)
            return self._output_changed.wait_for(has_reacted, POLL_SECONDS * 5)

    @property
    def pid(self) -> int:
        return self._child.pid

    def wait(self, seconds: float) -> None:
        """Gives it that long to end of its own accord."""
        with self._output_changed:
            self._output_changed.wait_for(lambda: not self._output_is_open, seconds)

    def standard_error(self) -> str:
        """Gives the end of what the program wrote to its standard error."""
        self._error_reader.join(POLL_SECONDS / 2)
        return self._errors.decode(errors="replace")

    def close(self) -> None:
        """Kills the program, and all that it started."""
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
        self._input.put(_END_OF_INPUT)
        if self._log:
            # Its last words may still be in the pipe.
            self._error_reader.join(POLL_SECONDS * 10)
        with _lock:
            _running.discard(self)
            if _adopting.is_set() and not _running:
                _kill_orphans()

    def _write_input(self) -> None:
        """Ignores errors, since a program that has died shows that by giving no answer."""
        assert self._child.stdin is not None
        with suppress(OSError), self._child.stdin as pipe:
            for data in iter(self._input.get, _END_OF_INPUT):
                # This thread may have had to wait for its turn, which is not the program's time.
                self._asked_at = time.perf_counter()
                pipe.write(data)
                pipe.flush()

    def _read_output(self) -> None:
        for chunk in _chunks(self._child.stdout):
            self._heard_at = time.perf_counter()
            with self._output_changed:
                self._output = (self._output + chunk)[: CHUNK + 1]
                self._output_changed.notify()
        with self._output_changed:
            self._output_is_open = False
            self._output_changed.notify()

    def _read_errors(self) -> None:
        logged = 0
        for chunk in _chunks(self._child.stderr):
            self._errors = (self._errors + chunk)[-KEPT_STANDARD_ERROR:]
            if self._log and logged < MAX_LOG_BYTES:
                logged += len(chunk)
                ending = b"\n[The log is full.]\n" if logged >= MAX_LOG_BYTES else b""
                # The pipe must be emptied even if the disk is full, or the program would hang.
                with suppress(OSError):
                    self._log.write(chunk + ending)
        if self._log:
            self._log.close()

    def _how_it_ended(self) -> str:
        try:
            status = self._child.wait(POLL_SECONDS * 5)
        except subprocess.TimeoutExpired:
            return "closed its output without answering"
        return f"crashed: it exited with status {status} without answering"

    def _family_members(self) -> list[psutil.Process]:
        """Finds the processes that inherited the program's variable, and their children."""
        members = []
        # They are all younger than the program, so the machine's other processes need no look.
        children: defaultdict[int, list[psutil.Process]] = defaultdict(list)
        for pid in set(psutil.pids()) - self._older_pids:
            with suppress(psutil.Error):
                process = psutil.Process(pid)
                children[process.ppid()].append(process)
                if process.environ().get(FAMILY_VARIABLE) == self._family:
                    members.append(process)
        # The list grows as it is walked, and so takes in the children's children too.
        for member in members:
            members.extend(children.pop(member.pid, []))
        return members
