"""Takes requests in the process that holds an agent, and makes copies of that agent.

A copy is a fork of the process. Or else copies take turns in one process, and the agent's memory is
put back as each one left it. That serves where a fork is not possible or not safe, and it is the
faster way to branch a game when the memory is small and can all be seen.
"""

import gc
import itertools
import json
import os
import signal
import socket
import sys
import time
import warnings
from contextlib import suppress
from typing import Any, NoReturn

from noughts.guests.blame import TimeUpError, explain
from noughts.guests.memory import Snapshot
from noughts.guests.submission import Submission

INTERRUPTION = getattr(signal, "SIGBREAK", signal.SIGINT)
ORIGINAL = 0
CHUNK = 64 * 1024
# These keep threads or devices of their own, which a fork would lose.
_CANNOT_FORK = ("tensorflow", "jax", "onnxruntime")


class Desk:
    """Serves the requests that a `copies.Copy` sends to one agent."""

    submission: Submission

    def __init__(self, name: str) -> None:
        self._name = name
        self._saved: dict[int, tuple[Snapshot, Any]] = {}
        self._active = ORIGINAL
        self._numbers = itertools.count(ORIGINAL + 1)
        self._forks: list[int] = []
        self._is_busy = False

    def call(self, method: str, *arguments: Any) -> Any:
        """Runs the desk's own method of that name or, if it has none, the submission's."""
        owner = self if hasattr(self, method) else self.submission
        return getattr(owner, method)(*arguments)

    def get_ready_to_copy(self, prefer_turns: bool) -> bool:
        """Brings the record of its memory up to date, and says whether the copy is to be a fork."""
        memory = self.submission.memory
        torch = sys.modules.get("torch")
        memory.update()
        if prefer_turns and memory.is_quick_to_restore:
            return False
        return (
            hasattr(os, "fork")
            and not any(thread.is_alive() for thread in memory.threads)
            and not any(library in sys.modules for library in _CANNOT_FORK)
            and not (torch and (torch.cuda.is_initialized() or torch.backends.mps.is_available()))
        )

    def fork(self, channel: socket.socket, others: socket.socket) -> int:
        """Starts a copy that takes requests on `channel`, and gives its process number.

        The copy closes `others`, which is not its own to use.
        """
        self._forks = [pid for pid in self._forks if not _has_ended(pid)]
        _flush()
        with channel, warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            pid = os.fork()
            if pid == 0:
                others.close()
                self._live_as_a_copy(channel)
        self._forks.append(pid)
        return pid

    def _live_as_a_copy(self, channel: socket.socket) -> NoReturn:
        try:
            self._forks = []
            self._active = ORIGINAL
            signal.set_wakeup_fd(-1)
            self._is_busy = False
            # A collection would touch, and so copy, every page of the parent's memory.
            gc.freeze()
            # OpenMP would wait for ever for threads that only the parent has.
            if torch := sys.modules.get("torch"):
                torch.set_num_threads(1)
            if "sklearn" in sys.modules and os.environ.get("OMP_NUM_THREADS") != "1":
                sys.modules["threadpoolctl"].threadpool_limits(1)
                os.environ["OMP_NUM_THREADS"] = "1"
            self.serve(channel)
        finally:
            os._exit(0)

    def new_copy(self, of: int) -> int:
        """Makes a copy that takes turns in this process, and gives its number."""
        number = next(self._numbers)
        self._saved[number] = self._save() if of == self._active else self._saved[of]
        return number

    def in_copy(self, number: int, method: str, *arguments: Any) -> Any:
        if number != self._active:
            self._saved[self._active] = self._save()
            self._restore(number)
        return self.call(method, *arguments)

    def drop_copy(self, number: int) -> None:
        if number == self._active:
            self._restore(ORIGINAL)
        self._saved.pop(number, None)

    def _save(self) -> tuple[Snapshot, Any]:
        return self.submission.memory.save(), self.submission.chance.saved()

    def _restore(self, number: int) -> None:
        memory, generators = self._saved[number]
        self.submission.memory.restore(memory)
        self.submission.chance.restore(generators)
        self._active = number

    def serve(self, channel: socket.socket) -> None:
        """Answers each line of JSON with one that holds an error, a value and the time taken."""
        signal.signal(INTERRUPTION, self._time_is_up)
        while request := _receive(channel):
            (method, *arguments), channels = request
            stopwatch = _Stopwatch()
            error, value = None, None
            try:
                self._is_busy = True
                if channels:
                    value = self.fork(channels[0], channel)
                else:
                    value = self.call(method, *arguments)
                self._is_busy = False
            except BaseException as problem:
                self._is_busy = False
                error = explain(problem, self._name)
            _flush()
            channel.sendall(json.dumps([error, value, stopwatch.seconds()]).encode() + b"\n")
        # Waiting for them leaves no zombie, and lets `time` count their work.
        for pid in self._forks:
            with suppress(ChildProcessError):
                os.waitpid(pid, 0)

    def _time_is_up(self, *_: object) -> None:
        if self._is_busy:
            raise TimeUpError("it timed out")


class _Stopwatch:
    """Counts time on a CPU or asleep, but not time spent waiting for a busy machine."""

    def __init__(self) -> None:
        self._wall = time.monotonic()
        self._cpu = time.process_time()
        self._sleeps = _sleeps()

    def seconds(self) -> float:
        if self._sleeps is not None and self._sleeps == _sleeps():
            return time.process_time() - self._cpu
        return time.monotonic() - self._wall


def _sleeps() -> int | None:
    """How often this process has given up its CPU of its own accord, if the system says."""
    if sys.platform == "win32":
        return None
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_nvcsw


def _receive(channel: socket.socket) -> tuple[list[Any], list[socket.socket]] | None:
    """The next request, with the channel of a new copy if it asks for one."""
    line = b""
    descriptors: list[int] = []
    while not line.endswith(b"\n"):
        if hasattr(socket, "recv_fds"):
            chunk, passed, *_ = socket.recv_fds(channel, CHUNK, 1)
            descriptors += passed
        else:
            chunk = channel.recv(CHUNK)
        if not chunk:
            return None
        line += chunk
    return json.loads(line), [socket.socket(fileno=number) for number in descriptors]


def _has_ended(pid: int) -> bool:
    with suppress(ChildProcessError):
        return os.waitpid(pid, os.WNOHANG)[0] == pid
    return True


def _flush() -> None:
    for stream in (sys.stdout, sys.stderr):
        with suppress(Exception):
            stream.flush()
