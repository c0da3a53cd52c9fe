"""A user's file, run in a process of its own so that a crash or a hang is only an error."""

import json
import os
import subprocess
import sys
import threading
import weakref
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from noughts.agents.agent import ForfeitError, StoppedError
from noughts.guests import worker
from noughts.games.registry import GameName
from noughts.runtime.errors import NoughtsError
from noughts.runtime.imports import SOURCE
from noughts.runtime.processes import POLL_SECONDS, NoAnswerError, Process, ProcessError
from noughts.runtime.text import for_a_terminal

TIMEOUT = 300.0
ONE_MOVE = 60.0
MAX_ANSWER_BYTES = 10**7
SECONDS_TO_STOP = 5.0
_STANDARD_ERROR = 2
# Its sets must come out in the same order each time, and it must open no window.
_VARIABLES = {"PYTHONHASHSEED": "0", "MPLBACKEND": "Agg", "SDL_VIDEODRIVER": "dummy"}
_VARIABLES |= {"PYTHONIOENCODING": "utf-8:replace"}


@dataclass(eq=False)
class Remote:
    """Time is what the file spends on a CPU or asleep, so that a busy machine costs it nothing."""

    path: Path
    game: GameName
    member: str | None = None
    adapter: Path | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    seed: int = 1
    timeout: float = TIMEOUT
    """For loading and learning, or for a whole table."""
    quiet: bool = False
    saved: Path | None = None
    """What its `save` wrote, to load in place of learning."""
    one_answer: float = ONE_MOVE

    _process: Process | None = field(default=None, init=False)
    _lock: threading.RLock = field(default_factory=threading.RLock, init=False)
    spent: float = field(default=0.0, init=False)

    def launch(self) -> None:
        # It must import this very copy of Noughts.
        paths = os.pathsep.join([str(SOURCE), *filter(None, [os.environ.get("PYTHONPATH")])])
        self._process = process = Process(
            [
                sys.executable,
                "-P",
                "-m",
                worker.__name__,
                str(self.path.resolve()),
                str(os.getpid()),
            ],
            variables={"PYTHONPATH": paths, **_VARIABLES},
            stderr=subprocess.DEVNULL if self.quiet else _STANDARD_ERROR,
            max_output=MAX_ANSWER_BYTES,
        )
        self._close = weakref.finalize(self, process.close)
        # Our own start, which may compile the rules, is not the file's time.
        spent = self.spent
        fault, answer, _ = self._request(json.dumps(["get_ready", self.game]), TIMEOUT)
        self.spent = spent
        if fault:
            raise NoughtsError(for_a_terminal(answer))

    def start(self, optional: dict[str, Any] | None = None) -> list[str]:
        """Makes the agent. Of the `optional` settings, it keeps and names those that it takes."""
        self.launch()
        adapter, optional = self.adapter and str(self.adapter), optional or {}
        taken = self.call(
            "open", self.game, self.member, adapter, self.seed, self.settings, optional
        )
        self.settings = self.settings | {key: optional[key] for key in taken}
        return list(taken)

    def catch_up(self) -> None:
        """Gets it to where it is after learning."""
        if self.saved:
            self.call("load", str(self.saved), self.game)
        while not self.saved and self.call("learn"):
            pass

    def close(self) -> None:
        self._close()
        self._process = None

    def call(self, method: str, *arguments: Any) -> Any:
        with self._lock:
            if self._process is None:
                # It died in an earlier game.
                self.start()
                self.catch_up()
            is_a_question = method in ("sample", "values", "evaluate")
            left = self.timeout - self.spent
            limit = min(left, self.one_answer) if is_a_question else left
            fault, answer, stopped = self._request(json.dumps([method, *arguments]), limit)
        if fault is None:
            return answer
        if "timed out" in answer:
            allowed = self.timeout if limit == left else limit
            answer = f"{answer}, after the {allowed:.4g} s of CPU time that it may take"
        if not is_a_question:
            raise NoughtsError(for_a_terminal(answer))
        if fault == "error":
            answer = f"failed{f' on the board {arguments[0]}' * (method != 'evaluate')}: {answer}"
        raise (StoppedError if stopped else ForfeitError)(for_a_terminal(answer))

    def _request(self, line: str, limit: float) -> tuple[str | None, Any, bool]:
        """A kind of fault, the answer or the message, and whether it had to be stopped."""
        assert self._process is not None
        if limit <= 0:
            return "error", f"{self.path.name} timed out", True
        try:
            if (reply := self._wait(self._process, line, limit)) is None:
                self._process.interrupt()
            fault, answer, seconds = json.loads(reply or self._process.ask([], SECONDS_TO_STOP))
        except ProcessError as error:
            self.close()
            what = "timed out" if isinstance(error, NoAnswerError) else error
            return "error", f"{self.path.name} {what}", True
        self.spent += max(seconds - self._counted, 0)
        return fault, answer, reply is None

    def _wait(self, process: Process, line: str, limit: float) -> str | None:
        lines, before, self._counted = [line], None, 0.0
        while self._counted < limit:
            try:
                return process.ask(lines, POLL_SECONDS)
            except NoAnswerError:
                now, busy = process.usage()
                used = max(now - before, 0) if before is not None else 0.0
                used = used or (0 if busy else POLL_SECONDS)
                lines, before, self._counted, self.spent = (
                    [],
                    now,
                    self._counted + used,
                    self.spent + used,
                )
        return None
