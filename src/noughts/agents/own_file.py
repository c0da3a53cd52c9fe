"""A user's `.py` file, run in a process of its own so that a crash or a hang is only an error."""

import json
import os
import subprocess
import sys
import time
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any

from noughts.agents import own_process
from noughts.agents.agent import Agent
from noughts.agents.names import Spec
from noughts.agents.own import AskedAgent, table_of
from noughts.agents.table import TableAgent
from noughts.games.game import Position, get_game
from noughts.games.registry import GameName
from noughts.runtime.errors import NoughtsError
from noughts.runtime.imports import SOURCE
from noughts.runtime.metrics import Metrics
from noughts.runtime.processes import NoAnswerError, Process, ProcessError
from noughts.runtime.text import for_a_terminal

TIMEOUT = 30.0
MAX_ANSWER_BYTES = 10**7
_STANDARD_ERROR = 2


class OwnFile:
    """The running file. `timeout` covers all its work, and starts anew for each single position."""

    def __init__(
        self, path: Path, game: GameName, timeout: float, *, quiet: bool, **job: Any
    ) -> None:
        self._path, self._game, self._timeout, self._left = path, game, timeout, timeout
        job |= {"path": str(path.resolve()), "game": game, "timeout": timeout}
        # It must import this very copy of Noughts, and its sets must come out in the same order.
        paths = os.pathsep.join([str(SOURCE), *filter(None, [os.environ.get("PYTHONPATH")])])
        self._process = Process(
            [sys.executable, "-P", "-m", own_process.__name__, json.dumps(job)],
            variables={"PYTHONPATH": paths, "PYTHONHASHSEED": "0"},
            stderr=subprocess.DEVNULL if quiet else _STANDARD_ERROR,
            max_output=MAX_ANSWER_BYTES,
        )
        self.close: Callable[[], object] = weakref.finalize(self, self._process.close)

    def learn(self) -> tuple[int, Metrics] | None:
        """Runs its `learn` to the next `yield`. None means that it has finished."""
        report = self._request("learn")
        return None if report is None else (report[0], report[1])

    def table(self) -> TableAgent:
        return table_of(self._game, self._request("table"))

    def ask(self, position: Position) -> list[float]:
        self._left = self._timeout
        return list(self._request(position.board))

    def _request(self, line: str) -> Any:
        asked, name = time.monotonic(), self._path.name
        try:
            error, answer = json.loads(self._process.ask([line], self._left))
        except NoAnswerError:
            error = f"{name} timed out: it ran for over {self._timeout:g} s."
        except ProcessError as fault:
            error = f"{name} {fault}."
        if error:
            self.close()
            raise NoughtsError(for_a_terminal(error))
        self._left -= time.monotonic() - asked
        return answer


def load(spec: Spec, game: GameName, timeout: float = TIMEOUT, quiet: bool = False) -> Agent:
    assert spec.file is not None
    file = OwnFile(
        spec.file, game, timeout, quiet=quiet, class_name=spec.class_name, settings={}, seed=1
    )
    while file.learn():
        pass
    return file.table() if get_game(game).solved else AskedAgent(file.ask, game=game)
