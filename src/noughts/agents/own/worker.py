"""The program that runs a user's file, and answers the requests of `remote.py`."""

import builtins
import functools
import inspect
import json
import os
import random
import signal
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import psutil

from noughts.agents.agent import ForfeitError
from noughts.agents.own import modules
from noughts.agents.own.finding import WHAT_COUNTS, find, methods_of, takes
from noughts.agents.own.submission import Submission, TimeUpError, explain, is_the_users
from noughts.games.game import get_game
from noughts.games.registry import GameName
from noughts.runtime.errors import NoughtsError, suggest
from noughts.runtime.processes import INTERRUPTION
from noughts.runtime.progress import notice
from noughts.runtime.seeds import make_reproducible, seed_torch

# A pickle that the script once wrote looks for its classes in `__main__`.
_NAMES = ("own_agent", "__main__")


class Worker:
    """Takes the requests that are about the file, and hands the others to its agent."""

    submission: Submission

    def __init__(self, path: Path) -> None:
        self._path, self._opened = path, set[str]()
        self._is_notebook = path.suffix.lower() == ".ipynb"
        # Last on the path, so that a classmate's `random.py` hides nothing.
        sys.path.append(str(path.parent))

    def get_ready(self, game: GameName) -> None:
        get_game(game).start.play(0).action_mask()

    def mistake_in(self, member: str | None, keys: list[str]) -> str | None:
        """What is wrong with an entry that names this member and these settings."""
        module, passed_over = modules.run(self._path, *_NAMES)
        try:
            found = find(module, member, is_notebook=self._is_notebook)
        except NoughtsError as error:
            return None if passed_over else f"class_name: in {self._path.name}, {error}"
        parameters = inspect.signature(found).parameters if inspect.isclass(found) else {}
        if not any(one.kind is one.VAR_KEYWORD for one in parameters.values()):
            for key in sorted(set(keys) - set(parameters)):
                return f"settings.{key}: unknown setting. {suggest(key, parameters)}"
        return None

    def open(
        self,
        game: GameName,
        member: str | None,
        adapter: str | None,
        seed: int,
        settings: dict[str, Any],
        optional: dict[str, Any],
    ) -> list[str]:
        """Makes the agent, and says which of the `optional` settings it took."""
        # For agents that draw on the shared generators, whether as they load or as they learn.
        make_reproducible(seed)
        sys.addaudithook(self._note_opened)
        module, passed_over = modules.run(self._path, *_NAMES)
        for error in passed_over[:3]:
            notice(f"Passed over: {explain(error, self._path.name)}")
        seed_torch(seed)
        if adapter:
            self.submission = self._adapted(module, Path(adapter), game, passed_over)
            return []
        try:
            found = find(module, member, is_notebook=self._is_notebook)
        except NoughtsError as error:
            raise _reason(passed_over, error) from None
        taken = {}
        if inspect.isclass(found):
            accepted = inspect.signature(found).parameters
            taken = {key: value for key, value in optional.items() if key in accepted}
            given = ({"seed": seed} if "seed" in accepted else {}) | settings | taken
            found = modules.beside_if_need_be(self._path, lambda: _instance(found, given, module))
        elif settings:
            raise NoughtsError("only a class can take `settings`")
        if not methods_of(found):
            raise NoughtsError(
                f"{type(found).__name__} should have {WHAT_COUNTS}, or use --adapter"
            )
        self.submission = Submission(found, game)
        return list(taken)

    def _adapted(
        self, module: Any, file: Path, game: GameName, passed_over: list[BaseException]
    ) -> Submission:
        move: Any = getattr(modules.run(file, "own_adapter")[0], "move", None)
        if not takes(move, 2):
            raise NoughtsError(
                f"its adapter {file.name} has no function `move(submission, position)`"
            )
        wanted = modules.names_used_by(file)
        used = [getattr(module, name) for name in wanted if callable(getattr(module, name, None))]
        if wanted and not any(hasattr(module, name) for name in wanted):
            raise _reason(
                passed_over, NoughtsError(f"it has no `{wanted[0]}`, which the adapter needs")
            )
        agent = SimpleNamespace(move=functools.partial(move, module))
        return Submission(agent, game, used[0] if used else move)

    def reseed(self, seed: int) -> None:
        random.seed(seed)
        np.random.seed(seed % 2**32)
        seed_torch(seed)

    def save(self, folder: str) -> None:
        self.submission.agent.save(Path(folder))

    def load(self, folder: str, game: GameName) -> None:
        """`load` may be a class method, which gives a new agent."""
        loaded = self.submission.agent.load(Path(folder))
        if type(loaded) is type(self.submission.agent):
            self.submission = Submission(loaded, game)

    def files(self) -> list[str]:
        """The modules and data beside the file that it has used."""
        imported = [
            vars(module).get("__file__") or "<"
            for module in list(sys.modules.values())
            if hasattr(module, "__dict__")
        ]
        used = {Path(file) for file in (*imported, *self._opened) if is_the_users(str(file))}
        beside = [
            file for file in used if file.is_relative_to(self._path.parent) and file.is_file()
        ]
        return sorted(str(file) for file in beside if file.suffix != ".pyc")

    def _note_opened(self, event: str, details: tuple[Any, ...]) -> None:
        if (
            event == "open"
            and isinstance(details[0], str | Path)
            and not details[2] & (os.O_WRONLY | os.O_RDWR)
        ):
            self._opened.add(os.path.abspath(details[0]))  # noqa: PTH100

    def answer(self, method: str, *arguments: Any) -> tuple[str | None, object]:
        """The kind of fault and its message, or else None and the answer."""
        try:
            signal.signal(INTERRUPTION, _time_is_up)
            try:
                return None, getattr(self if hasattr(self, method) else self.submission, method)(
                    *arguments
                )
            finally:
                signal.signal(INTERRUPTION, signal.SIG_IGN)
        except ForfeitError as error:
            return "forfeit", str(error)
        except BaseException as error:
            return "error", explain(error, self._path.name)


def _instance(kind: type, settings: dict[str, Any], module: Any) -> Any:
    """The file's own object may be trained, so it is taken unless a new one is called for."""
    made = {id(value): value for value in vars(module).values() if type(value) is kind}
    learns_by_seed = "seed" in settings and takes(getattr(kind, "learn", None), 1)
    is_new = learns_by_seed and takes(functools.partial(kind, **settings), 0)
    if len(made) == 1 and settings.keys() <= {"seed"} and not is_new:
        return made.popitem()[1]
    return kind(**settings)


def _reason(passed_over: list[BaseException], error: NoughtsError) -> BaseException:
    """A statement that failed is the likelier reason that something is missing."""
    faults = [one for one in passed_over if not isinstance(one, modules.TALK)]
    return faults[-1] if faults else error


def _time_is_up(*_: object) -> None:
    raise TimeUpError("it timed out")


def _end_with(parent: int) -> None:
    with suppress(psutil.Error):
        while psutil.Process(parent).status() != psutil.STATUS_ZOMBIE:
            time.sleep(1)
    os._exit(1)


def _main(path: Path, parent: int) -> None:
    # The pipes are ours. The agent's own input is empty, and what it prints goes to standard error.
    requests, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    builtins.input, sys.argv, sys.dont_write_bytecode = modules.no_input, [str(path)], True
    threading.Thread(target=_end_with, args=[parent], daemon=True).start()
    worker = Worker(path)
    for request in requests:
        began = time.process_time()
        fault, answer = worker.answer(*json.loads(request))
        if not sys.stdout.closed:
            sys.stdout.flush()
        print(json.dumps([fault, answer, time.process_time() - began]), file=replies, flush=True)


if __name__ == "__main__":
    _main(Path(sys.argv[1]), int(sys.argv[2]))
    # Threads that the agent left running must not keep this process alive.
    os._exit(0)
