"""A user's agent in the store: its code, and what it saved. Loading it runs that code, confined."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np

from noughts.agents.agent import Agent
from noughts.agents.store import CodeError, Stored
from noughts.games.registry import GameName
from noughts.guests.agent import OwnAgent
from noughts.guests.confinement.cell import Cell
from noughts.guests.hosts import ONE_MOVE, Remote
from noughts.support.errors import NoughtsError
from noughts.support.progress import notice
from noughts.support.versions import files_in

CODE = "code"
SAVED = "saved"
ADAPTER = "adapter.py"
DATASET = "dataset.parquet"


class Files(NamedTuple):
    contents: dict[str, bytes]
    """Each file's bytes, by its place in a result."""
    main: str
    """The place of the agent's own file, within `CODE`."""


def files_of(host: Remote, root: Path, deps: Sequence[Path]) -> Files:
    """Its file and its `deps`, and what it saves. Hidden files are left out, as they hold secrets.

    They keep their places relative to its own folder or, if some are outside that, to the `root`.
    """
    declared = [file for dep in deps for file in files_in(dep)]
    files = [host.path, *(file for file in declared if _may_be_copied(file, root))]
    is_together = all(file.is_relative_to(host.path.parent) for file in files)
    home = host.path.parent if is_together else root
    contents = {f"{CODE}/{file.relative_to(home).as_posix()}": file.read_bytes() for file in files}
    if host.adapter:
        contents[ADAPTER] = host.adapter.read_bytes()
    return Files(contents | _saved_by(host), host.path.relative_to(home).as_posix())


def _may_be_copied(file: Path, root: Path) -> bool:
    is_inside = file.is_relative_to(root)
    return is_inside and not any(part.startswith(".") for part in file.relative_to(root).parts)


def _saved_by(host: Remote) -> dict[str, bytes]:
    host.allowance.spent = 0
    if "save" not in host.call("offers"):
        return {}
    with tempfile.TemporaryDirectory() as folder:
        try:
            host.call("save", folder)
        except NoughtsError as error:
            notice(f"What it learned is not kept, since `save(folder)` failed. {error}")
            return {}
        saved = files_in(Path(folder))
        return {f"{SAVED}/{at.relative_to(folder).as_posix()}": at.read_bytes() for at in saved}


def to_stored(agent: OwnAgent, files: Files, search: dict[str, Any]) -> Stored:
    host = cast(Remote, agent.host)
    contents = dict(files.contents)
    if host.dataset:
        contents[DATASET] = host.dataset.read_bytes()
    details = {key: getattr(host, key) for key in ("member", "settings", "seed", "timeout")}
    details |= {"file": files.main, "files": list(contents), "search": search}
    if agent.doubts:
        details["doubts"] = agent.doubts
    arrays = {
        f"file_{number}": np.frombuffer(content, np.uint8)
        for number, content in enumerate(contents.values())
    }
    return Stored("code", host.game, details, arrays)


def from_stored(stored: Stored, game: GameName) -> Agent:
    doubts = tuple(stored.details.get("doubts", ()))
    agent = OwnAgent(_started(stored, game), game=game, doubts=doubts)
    return cast(Agent, agent.changed(**stored.details["search"]))


class _Unpacked(Remote):
    """Stored code in its cell. It is pickled as it was stored, and then gets a cell of its own."""

    stored: Stored

    def __reduce__(self) -> tuple[Any, ...]:
        return _started, (self.stored, self.game)


def _started(stored: Stored, game: GameName) -> Remote:
    details = stored.details
    try:
        cell = Cell()
    except NoughtsError as error:
        raise CodeError(f"holds code. {error}") from None
    for at, name in enumerate(details["files"]):
        file = _inside(cell.files, name)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(stored.arrays[f"file_{at}"].tobytes())
    host = _Unpacked(
        _inside(cell.files, f"{CODE}/{details['file']}"),
        game,
        details["member"],
        cell.files / ADAPTER if ADAPTER in details["files"] else None,
        details["settings"],
        details["seed"],
        timeout=min(stored.timeout, float(details["timeout"])),
        one_move=min(stored.timeout, ONE_MOVE),
        dataset=cell.files / DATASET if DATASET in details["files"] else None,
        folder=cell.files / CODE,
        cell=cell,
    )
    host.stored = stored
    try:
        host.start()
        # One that has saved nothing learns again, from the same seed.
        if (cell.files / SAVED).is_dir() and "load" in host.call("offers"):
            host.saved = cell.files / SAVED
        host.catch_up()
    except NoughtsError as error:
        host.close()
        raise CodeError(f"holds code that does not run here. {error}") from None
    return host


def _inside(folder: Path, name: str) -> Path:
    file = (folder / name).resolve()
    if not file.is_relative_to(folder):
        raise NoughtsError(f"its file {name!r} lies outside it.")
    return file
