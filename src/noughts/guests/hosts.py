"""Where a user's agent lives once it has loaded and learned, and from where it is copied."""

import base64
import os
import pickle
import socket
import subprocess
import sys
import threading
import weakref
from abc import ABC, abstractmethod
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from noughts.games.registry import GameName
from noughts.guests.confinement.cell import Cell
from noughts.guests.copies import Allowance, Copy, Link
from noughts.guests.desk import Desk
from noughts.guests.submission import Submission
from noughts.parallel.processes import Process, ProcessError
from noughts.support.errors import NoughtsError
from noughts.support.versions import PACKAGE

TIMEOUT = 300.0
ONE_MOVE = 60.0
_STANDARD_ERROR = 2
_WORKER = "noughts.guests.worker"
_VARIABLES = {
    # Its sets must come out in the same order each time, and its sums the same.
    "PYTHONHASHSEED": "0",
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    # It must open no window.
    "MPLBACKEND": "Agg",
    "SDL_VIDEODRIVER": "dummy",
    "QT_QPA_PLATFORM": "offscreen",
    "PYTHONIOENCODING": "utf-8:replace",
}


class Host(ABC):
    """Holds the original of a user's agent, and makes copies of it."""

    allowance: Allowance
    """The time for loading, learning and grading."""
    one_move: float
    """The seconds for a move in a game."""

    @abstractmethod
    def original(self) -> Copy:
        """The agent as it stands after loading and learning."""

    @abstractmethod
    def lasting(self, seed: int) -> Copy:
        """The copy that answers a caller who asks for moves outside any match."""

    def call(self, method: str, *arguments: Any) -> Any:
        return self.original().call(self.allowance, method, *arguments)

    def copy(self) -> Copy:
        return self.original().copy()

    def close(self) -> None:
        """Ends its processes."""

    def error_in(self, fault: dict[str, Any], about: str) -> BaseException | None:
        """The exception behind a fault. Nothing that a file's process sends is unpickled."""
        return None


class Local(Host):
    """An object in the caller's own process. It has no time limit."""

    def __init__(self, agent: Any, game: GameName, name: str) -> None:
        self.allowance = Allowance()
        self.one_move = float("inf")
        self._name = name
        self._desk = Desk(name)
        self._desk.submission = Submission(agent, game, name, keep_errors=True)
        self._made_from = agent, game, name

    def __reduce__(self) -> tuple[Any, ...]:
        return Local, self._made_from

    def original(self) -> Copy:
        return _InThisProcess(self._desk, self._name)

    def lasting(self, seed: int) -> Copy:
        """Gives the object itself, unseeded, since the caller's generators are not ours to seed."""
        return self.original()

    def error_in(self, fault: dict[str, Any], about: str) -> BaseException | None:
        with suppress(Exception):
            error: BaseException = pickle.loads(base64.b64decode(fault["error"]))
            error.add_note(f"on {about}, here:\n{fault['traceback']}")
            return error
        return None


class _InThisProcess(Copy):
    def __init__(self, desk: Desk, name: str) -> None:
        self._desk, self._name = desk, name

    def call(self, allowance: Allowance, method: str, *arguments: Any) -> Any:
        return self._desk.call(method, *arguments)

    def fork(self) -> Copy:
        # Apple's libraries do not survive a fork, and the caller may be using any of them.
        if sys.platform == "darwin":
            return self.turn_taker()
        ours, theirs = socket.socketpair()
        pid = self._desk.fork(theirs, ours)
        threading.Thread(target=_reap, args=[pid], daemon=True).start()
        return Link(ours, pid, self._name, lambda: None)

    def close(self) -> None:
        pass


def _reap(pid: int) -> None:
    with suppress(ChildProcessError):
        os.waitpid(pid, 0)


@dataclass(eq=False)
class Remote(Host):
    """A file, run in a process of its own so that a crash or a hang is only an error."""

    path: Path
    game: GameName
    member: str | None = None
    adapter: Path | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    seed: int = 1
    timeout: float = TIMEOUT
    one_move: float = ONE_MOVE
    quiet: bool = False
    """Whether to drop what it prints."""
    saved: Path | None = None
    """What its `save` wrote, to load in place of learning."""
    dataset: Path | None = None
    """The rows that it is to learn from."""
    folder: Path | None = None
    """Where its process starts, if not in the working folder."""
    cell: Cell | None = None
    """Other people's code is confined to one."""

    def __post_init__(self) -> None:
        self.allowance = Allowance(self.timeout)
        self.opened: dict[str, Any] = {}
        """What `Worker.open` said of the agent."""
        self._link: Link | None = None
        self._lasting: Copy | None = None
        self._lock = threading.RLock()

    def __reduce__(self) -> tuple[Any, ...]:
        """Once unpickled, perhaps in another folder, it starts a process of its own when asked."""
        if self.cell:
            raise TypeError(f"{self.path.name} is confined to a folder, and can't be pickled.")
        values = [getattr(self, one.name) for one in fields(self)]
        return Remote, tuple(one.resolve() if isinstance(one, Path) else one for one in values)

    def launch(self) -> Link:
        """Starts its process, in which none of the user's code has run yet."""
        self.close()
        ours, theirs = socket.socketpair()
        stack = ExitStack()
        self._finalizer = weakref.finalize(self, stack.close)
        stack.enter_context(ours)
        with theirs:
            process = self._start_worker(theirs)
        stack.callback(process.close)
        watch = stack.enter_context(self.cell.watch(process.pid)) if self.cell else lambda: None
        link = Link(ours, process.pid, self.path.name, watch)
        self._link = link
        stack.callback(process.wait, 1.0)
        stack.callback(link.close)
        # Our own start, which may compile the rules, is not the file's time.
        confinement = self.cell and self.cell.confinement()
        link.call(Allowance(TIMEOUT), "get_ready", self.game, confinement)
        return link

    def _start_worker(self, channel: socket.socket) -> Process:
        environment = self.cell.environment() if self.cell else dict(os.environ)
        # It must import this very copy of Noughts.
        paths = [str(PACKAGE.parent), *environment.get("PYTHONPATH", "").split(os.pathsep)]
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
        arguments = [self.path.resolve(), channel.fileno(), os.getpid()]
        try:
            return Process(
                [sys.executable, "-P", "-m", _WORKER, *map(str, arguments)],
                environment=environment | _VARIABLES,
                folder=self.folder or (self.cell.files if self.cell else None),
                stderr=subprocess.DEVNULL if self.quiet else _STANDARD_ERROR,
                inherits=[channel.fileno()],
            )
        except ProcessError as error:
            raise NoughtsError(f"{self.path.name} {error}") from None

    def start(self, optional: dict[str, Any] | None = None) -> None:
        """Makes the agent. Of the `optional` settings, it keeps those that the agent takes."""
        optional = optional or {}
        adapter = str(self.adapter) if self.adapter else None
        dataset = str(self.dataset.resolve()) if self.dataset else None
        arguments = self.member, adapter, self.seed, self.settings, optional, dataset
        self.opened = self.launch().call(self.allowance, "open", *arguments)
        taken = {key: value for key, value in optional.items() if key in self.opened["taken"]}
        self.settings = self.settings | taken

    @property
    def is_a_stranger(self) -> bool:
        """Whether its agent was picked with no sign that it was written for Noughts."""
        return bool(self.opened.get("is_a_stranger"))

    def catch_up(self) -> None:
        """Has the agent load what it saved or, failing that, learn to the end."""
        if self.saved:
            self.call("load", str(self.saved))
            return
        while self.call("learn"):
            pass

    def original(self) -> Copy:
        with self._lock:
            if self._link is None or not self._link.is_open or (self.cell and self.cell.breach):
                # It died in an earlier game, and may take as long to load as it did before.
                allowance = self.allowance
                self.allowance = Allowance(self.timeout)
                try:
                    self.start()
                    self.catch_up()
                except NoughtsError:
                    self.close()
                    raise
                finally:
                    allowance.spent += self.allowance.spent
                    self.allowance = allowance
            assert self._link is not None
            return self._link

    def lasting(self, seed: int) -> Copy:
        with self._lock:
            if self._lasting is None or not self._lasting.is_open:
                self._lasting = self.copy()
                self._lasting.call(Allowance(self.one_move), "reseed", seed)
            return self._lasting

    def close(self) -> None:
        if self._lasting:
            self._lasting.close()
        if self._link:
            self._finalizer()
        self._link = self._lasting = None
