"""The program that runs a user's file, and takes the requests of `hosts.Remote`."""

import builtins
import functools
import inspect
import os
import signal
import socket
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from noughts.games.catalog import get_game, new_game
from noughts.games.registry import GameName
from noughts.guests.confinement.system import confine
from noughts.guests.desk import Desk
from noughts.guests.finding import (
    WHAT_COUNTS,
    Found,
    NoAgentError,
    find,
    methods_of,
    takes,
    takes_a_position,
)
from noughts.guests.folders import Folders
from noughts.guests.loading import Script
from noughts.guests.prompts import Prompts
from noughts.guests.seeding import Seeding
from noughts.guests.sources import names_used_by
from noughts.guests.submission import Submission
from noughts.guests.untrained import Inspection
from noughts.guests.ways_in import way_in
from noughts.support.errors import NoughtsError, suggest
from noughts.support.reads import watch_reads

# A pickle that the script once wrote looks for its classes in `__main__`.
_NAMES = ("own_agent", "__main__")
LISTED_FAILURES = 3


class Worker(Desk):
    """A desk that also loads the file."""

    _script: Script
    _folders: Folders
    _game: GameName

    def __init__(self, path: Path) -> None:
        super().__init__(path.name)
        self._path = path
        self._prompts = Prompts()
        self._others: dict[str, Any] = {}
        self._playing: list[Any] = []
        builtins.input = self._prompts

    def get_ready(self, game: GameName, confinement: dict[str, Any] | None) -> None:
        """Loads the rules, and then gives up all that the file's code is not to have."""
        self._game = game
        position = new_game(game, board=get_game(game).start.play(0).board)
        position.play(position.legal[0])
        if confinement:
            confine(**confinement)
        watch_reads()
        # In a shared folder, another's `random.py` would hide Python's, so that goes last.
        sys.path.insert(0 if confinement else len(sys.path), str(self._path.parent))
        threading.Thread(target=_end_with, args=[int(sys.argv[3])], daemon=True).start()
        sys.argv = [str(self._path)]

    def mistake_in(self, member: str | None, keys: list[str]) -> str | None:
        """What is wrong with an entry that names this member and these settings."""
        self._run(1, {})
        try:
            found = self._find(member).agent
        except NoughtsError as error:
            return None if self._script.errors else f"class_name: in {self._path.name}, {error}"
        parameters = inspect.signature(found).parameters if inspect.isclass(found) else {}
        takes_any_setting = any(one.kind is one.VAR_KEYWORD for one in parameters.values())
        unknown = set(keys) - set(parameters)
        if unknown and not takes_any_setting:
            key = min(unknown)
            return f"settings.{key}: unknown setting. {suggest(key, parameters)}"
        return None

    def open(
        self,
        member: str | None,
        adapter: str | None,
        seed: int,
        settings: dict[str, Any],
        optional: dict[str, Any],
        dataset: str | None,
    ) -> dict[str, Any]:
        """Makes the agent. It says which of the `optional` settings were `taken`."""
        self._run(seed, settings | optional)
        if dataset and adapter:
            raise NoughtsError("code behind an adapter can't take a `dataset`. List it in `deps`")
        if adapter:
            self.submission = Submission(self._adapted(Path(adapter)), self._game, self._name)
            return {"taken": []}
        found = self._find(member)
        agent = found.agent
        self._others = found.others
        taken = {}
        data = {"dataset": _rows_in(dataset)} if dataset else {}
        for_learning = data if _takes_a_dataset(getattr(agent, "learn", None)) else {}
        if data and not for_learning and not (inspect.isclass(agent) and _takes_a_dataset(agent)):
            raise NoughtsError("neither its `learn` nor its `__init__` takes a `dataset`")
        if inspect.isclass(agent):
            accepted = inspect.signature(agent).parameters
            taken = {key: value for key, value in optional.items() if key in accepted}
            given = settings | taken
            if "seed" in accepted:
                given = {"seed": seed} | given
            if _takes_a_dataset(agent):
                given |= data
            with self._seeding.in_force():
                agent = _instance(agent, given, self._script.module)
        elif settings:
            raise NoughtsError("only a class can take `settings`")
        if not methods_of(agent):
            raise NoughtsError(f"{found.name} should have {WHAT_COUNTS}. {self.way_in()}")
        self._playing = [getattr(agent, name) for name in methods_of(agent)]
        self.submission = Submission(agent, self._game, self._name, for_learning=for_learning)
        return {
            "taken": list(taken),
            "name": found.name,
            "others": list(found.others),
            "is_a_stranger": not takes_a_position(agent),
        }

    def _run(self, seed: int, settings: dict[str, Any]) -> None:
        self._script = Script(self._path, self._prompts, *_NAMES)
        texts = self._script.texts() | {one for one in settings.values() if isinstance(one, str)}
        self._folders = Folders(self._path, texts)
        self._seeding = Seeding(seed)
        # Otherwise each copy would import it anew.
        if self._script.mentions("observation", "action_mask", "evaluate", "numpy"):
            import numpy.random  # noqa: F401
        with self._seeding.in_force():
            self._script.run()

    def _find(self, member: str | None) -> Found:
        try:
            is_notebook = self._path.suffix.lower() == ".ipynb"
            return find(self._script.module, member, is_notebook=is_notebook)
        except NoughtsError as error:
            # A statement that failed is the likelier reason that something is missing.
            if self._script.errors:
                raise self._script.errors[-1] from None
            if isinstance(error, NoAgentError):
                raise NoughtsError(f"{error} {self.way_in()}") from None
            raise

    def _adapted(self, file: Path) -> Any:
        adapter = Script(file, self._prompts, "own_adapter")
        module = self._script.module
        adapter.run()
        move: Any = getattr(adapter.module, "move", None)
        if not takes(move, 2):
            raise NoughtsError(
                f"its adapter {file.name} has no function `move(submission, position)`"
            )
        wanted = names_used_by(file)
        if wanted and not any(hasattr(module, name) for name in wanted):
            missing = NoughtsError(f"it has no `{wanted[0]}`, which the adapter needs")
            raise self._script.errors[-1] if self._script.errors else missing
        self._script.include(adapter)
        self._playing = [move]
        return SimpleNamespace(move=functools.partial(move, module))

    def learn(self) -> Any:
        """Takes the place of the submission's own `learn`, to seed what that imports."""
        with self._seeding.in_force():
            return self.submission.learn()

    def failures(self) -> list[str]:
        """Sentences that say which statements failed or were stopped."""
        failures = self._script.failures
        if not failures:
            return []
        listed = ["It was not loaded whole.", *failures[:LISTED_FAILURES]]
        if len(failures) > LISTED_FAILURES:
            listed.append(f"{len(failures) - LISTED_FAILURES} more statements failed.")
        return listed

    def blank_tables(self, boards: list[str]) -> list[str]:
        """The tables that are blank even after some moves, which would fill a cache. Ask a copy."""
        inspection = self._inspection()
        for board in boards:
            if not inspection.blank_tables():
                break
            self.submission.answer(board)
        return inspection.blank_tables()

    def missed_training(self, blank_tables: list[str]) -> str | None:
        return self._inspection().missed_training(blank_tables)

    def _inspection(self) -> Inspection:
        agent = self.submission.agent
        called = [type(agent).__init__]
        if "learn" in self.submission.offers():
            called.append(agent.learn)
        has_read_data = self._folders.has_read_data()
        return Inspection(self._script, agent, self._playing, called, has_read_data=has_read_data)

    def plays_otherwise(self, name: str, boards: list[str]) -> bool:
        """Whether another member of the file is an agent, and differs. Ask a copy."""
        other = self._others[name]
        try:
            rival = Submission(other() if inspect.isclass(other) else other, self._game, name)
        except Exception:
            return takes_a_position(other)
        for board in boards:
            rival.reseed(1)
            answer = rival.answer(board)
            self.submission.reseed(1)
            if "fault" in answer:
                # What fails wherever it is asked is a helper, and no agent.
                continue
            if answer["chances"] != self.submission.answer(board).get("chances"):
                return takes_a_position(other) or _is_mostly_legal(rival, boards)
        return False

    def way_in(self) -> str:
        return way_in(self._script.module, reads_input=self._prompts.count > 0)

    def save(self, folder: str) -> None:
        self.submission.agent.save(Path(folder))

    def load(self, folder: str) -> None:
        """Runs the agent's `load`, which may be a class method that gives a new agent."""
        agent = self.submission.agent
        loaded = agent.load(Path(folder))
        if type(loaded) is type(agent):
            agent = loaded
        self.submission = Submission(agent, self._game, self._name)


def _rows_in(dataset: str) -> Any:
    import pandas as pd

    return pd.read_parquet(dataset)


def _takes_a_dataset(function: Any) -> bool:
    return callable(function) and "dataset" in inspect.signature(function).parameters


def _is_mostly_legal(rival: Submission, boards: list[str]) -> bool:
    """Whether most of its answers are legal moves, which tells an agent from a scoring function.

    A score of 0 or 1 is now and then a legal move, but an agent's answer nearly always is.
    """
    sample = boards[:: max(len(boards) // 20, 1)][:15]
    return sum("chances" in rival.answer(board) for board in sample) > 0.8 * len(sample)


def _instance(kind: type, settings: dict[str, Any], module: Any) -> Any:
    """Gives an object of the class: the file's own, which may be trained, or else a new one."""
    made = {id(value): value for value in vars(module).values() if type(value) is kind}
    learns_by_seed = "seed" in settings and takes(getattr(kind, "learn", None), 1)
    is_new = learns_by_seed and takes(functools.partial(kind, **settings), 0)
    if len(made) == 1 and settings.keys() <= {"seed"} and not is_new:
        return made.popitem()[1]
    return kind(**settings)


def _end_with(parent: int) -> None:
    """Ends this process and its copies if the parent is killed."""
    if sys.platform == "win32":
        import psutil

        psutil.Process(parent).wait()
    else:
        while os.getppid() == parent:
            time.sleep(1)
        with suppress(OSError):
            os.killpg(0, signal.SIGKILL)
    os._exit(1)


def _main(path: Path, channel: int) -> None:
    # The agent's own input is empty, and what it prints goes to standard error. The pipe that was
    # standard output stays open, so that the parent sees by its end that this process has ended.
    os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.dont_write_bytecode = True
    requests = socket.socket(fileno=channel)
    requests.set_inheritable(False)
    Worker(path).serve(requests)


if __name__ == "__main__":
    try:
        _main(Path(sys.argv[1]), int(sys.argv[2]))
    finally:
        # Threads that the agent left running must not keep this process alive.
        os._exit(0)
