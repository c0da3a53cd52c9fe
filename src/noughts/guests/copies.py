"""The caller's handle on one copy of a user's agent. `desk.py` is the other end."""

import json
import math
import os
import signal
import socket
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import Any

from noughts.guests.desk import CHUNK, ORIGINAL
from noughts.parallel.processes import POLL_SECONDS, usage
from noughts.parallel.threads import checkpoint
from noughts.support.errors import NoughtsError
from noughts.support.text import lines_for_a_terminal

MAX_REPLY_BYTES = 10**7
SECONDS_TO_STOP = 5.0
SECONDS_TO_COPY = 60.0


class CodeError(NoughtsError):
    """The user's code failed in some other way than by a wrong answer."""


class LostError(CodeError):
    """Its process has ended."""

    def __init__(self, message: str, *, was_stopped: bool) -> None:
        super().__init__(message)
        self.was_stopped = was_stopped


@dataclass
class Allowance:
    """Seconds on a CPU or asleep. Waiting for a busy machine costs nothing."""

    total: float = math.inf
    one_request: float = math.inf
    spent: float = 0.0

    @property
    def left(self) -> float:
        return self.total - self.spent

    @property
    def limit(self) -> float:
        """The seconds that the next request may take."""
        return min(self.left, self.one_request)

    def explain(self, message: str) -> str:
        """Adds the limit to a message that says that it timed out."""
        if not message.endswith("timed out"):
            return message
        allowed = self.total if self.left <= 0 else min(self.one_request, self.total)
        return f"{message}, after the {allowed:.4g} s that it may take"


class Copy(ABC):
    """One copy of a user's agent, with a memory of its own."""

    @property
    def is_open(self) -> bool:
        return True

    @abstractmethod
    def call(self, allowance: Allowance, method: str, *arguments: Any) -> Any:
        """Runs a method of its `Desk`."""

    def copy(self, *, prefer_turns: bool = False) -> "Copy":
        """Makes another copy, as this one now stands. One that takes turns shares its process."""
        if self.call_in_turn(Allowance(SECONDS_TO_COPY), "get_ready_to_copy", prefer_turns):
            return self.fork()
        return self.turn_taker()

    def call_in_turn(self, allowance: Allowance, method: str, *arguments: Any) -> Any:
        """Runs a method with this copy's memory in place, even if another took the last turn."""
        return self.call(allowance, "in_copy", ORIGINAL, method, *arguments)

    def turn_taker(self) -> "Copy":
        return TurnTaker(self, ORIGINAL)

    @abstractmethod
    def fork(self) -> "Copy": ...

    @abstractmethod
    def close(self) -> None: ...


class TurnTaker(Copy):
    """A copy that shares its process with others."""

    def __init__(self, process: Copy, of: int) -> None:
        self._process = process
        self._number: int = process.call(Allowance(SECONDS_TO_COPY), "new_copy", of)

    @property
    def is_open(self) -> bool:
        return self._process.is_open

    def call(self, allowance: Allowance, method: str, *arguments: Any) -> Any:
        return self._process.call(allowance, "in_copy", self._number, method, *arguments)

    def call_in_turn(self, allowance: Allowance, method: str, *arguments: Any) -> Any:
        return self.call(allowance, method, *arguments)

    def turn_taker(self) -> Copy:
        return TurnTaker(self._process, self._number)

    def fork(self) -> Copy:
        """The last request was this copy's, so the process has its memory."""
        return self._process.fork()

    def close(self) -> None:
        with suppress(CodeError):
            self._process.call(Allowance(SECONDS_TO_COPY), "drop_copy", self._number)


class Link(Copy):
    """A copy in a process of its own."""

    def __init__(
        self, channel: socket.socket, pid: int, name: str, breach: Callable[[], str | None]
    ) -> None:
        """`breach` says which limit its processes were stopped for, if they were."""
        self._channel = channel
        self._pid = pid
        self._name = name
        self._breach = breach
        self._lock = threading.RLock()
        self._is_busy = False
        channel.settimeout(POLL_SECONDS)

    @property
    def is_open(self) -> bool:
        return self._channel.fileno() >= 0

    def call(self, allowance: Allowance, method: str, *arguments: Any) -> Any:
        return self._request(allowance, [method, *arguments])

    def fork(self) -> "Link":
        ours, theirs = socket.socketpair()
        with ExitStack() as on_failure, theirs:
            on_failure.enter_context(ours)
            pid = self._request(Allowance(SECONDS_TO_COPY), ["fork"], theirs)
            # We will send signals to that number, so it must not be a stranger's.
            if not _are_in_one_group(pid, self._pid):
                raise self._lost()
            on_failure.pop_all()
        return Link(ours, pid, self._name, self._breach)

    def close(self) -> None:
        if self._is_busy and self.is_open:
            self._signal(getattr(signal, "SIGKILL", signal.SIGTERM))
        # Later forks may hold this end too, so closing it alone would not be noticed.
        with suppress(OSError):
            self._channel.shutdown(socket.SHUT_RDWR)
        self._channel.close()

    def _request(
        self, allowance: Allowance, request: list[Any], passed: socket.socket | None = None
    ) -> Any:
        with self._lock:
            line = json.dumps(request).encode() + b"\n"
            limit = allowance.limit
            before = allowance.spent
            if limit <= 0:
                raise CodeError(allowance.explain(f"{self._name} timed out"))
            try:
                self._is_busy = True
                if passed:
                    socket.send_fds(self._channel, [line], [passed.fileno()])
                else:
                    self._send(line)
                error, value, seconds = json.loads(self._receive(allowance, limit))
                allowance.spent = max(allowance.spent, before + seconds)
                self._is_busy = False
            except (OSError, ValueError, TypeError):
                raise self._lost() from None
        if error is not None:
            raise CodeError(lines_for_a_terminal(allowance.explain(str(error))))
        return value

    def _send(self, line: bytes) -> None:
        if len(line) < 4096:
            self._channel.sendall(line)
            return
        # A long request does not fit into the channel at once, and the machine may be busy.
        self._channel.settimeout(SECONDS_TO_COPY)
        self._channel.sendall(line)
        self._channel.settimeout(POLL_SECONDS)

    def _receive(self, allowance: Allowance, limit: float) -> bytearray:
        """Reads one line. Past the limit the process is interrupted, and a little later killed."""
        reply = bytearray()
        waited = 0.0
        was_interrupted = False
        cpu_before: float | None = None
        while not reply.endswith(b"\n"):
            try:
                chunk = self._channel.recv(CHUNK)
            except TimeoutError:
                checkpoint()
                cpu, is_queued = usage(self._pid)
                used = 0.0 if cpu_before is None else max(cpu - cpu_before, 0)
                if not used and not is_queued:
                    # It is asleep, which counts as its own time.
                    used = POLL_SECONDS
                cpu_before = cpu
                waited += used
                allowance.spent += used
                if waited >= limit + SECONDS_TO_STOP:
                    message = allowance.explain(f"{self._name} timed out")
                    self.close()
                    raise LostError(message, was_stopped=True) from None
                if waited >= limit and not was_interrupted:
                    # It then tells us which line it is on.
                    self._signal(getattr(signal, "CTRL_BREAK_EVENT", signal.SIGINT))
                    was_interrupted = True
                continue
            reply += chunk
            if not chunk or len(reply) > MAX_REPLY_BYTES:
                self._is_busy = bool(chunk)
                raise self._lost()
        return reply

    def _signal(self, number: int) -> None:
        with suppress(OSError):
            os.kill(self._pid, number)

    def _lost(self) -> LostError:
        self.close()
        breach = self._breach()
        return LostError(f"{self._name} {breach or 'crashed'}", was_stopped=bool(breach))


def _are_in_one_group(pid: Any, other: int) -> bool:
    with suppress(OSError, TypeError, OverflowError):
        return bool(pid > 0 and os.getpgid(pid) == os.getpgid(other))
    return False
