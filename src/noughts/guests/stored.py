"""A user's agent in the store: its code, and what it saved. Loading it runs that code, confined."""

import tempfile
from pathlib import Path
from typing import Any, cast

import numpy as np

from noughts.agents.agent import Agent
from noughts.agents.store import CodeError, Stored
from noughts.games.registry import GameName
from noughts.guests.agent import OwnAgent
from noughts.guests.confinement.cell import Cell
from noughts.guests.hosts import ONE_MOVE, Remote
from noughts.support.errors import NoughtsError
from noughts.support.progress import notice

CODE, SAVED, ADAPTER = "code", "saved", "adapter.py"


def files_of(host: Remote) -> dict[str, bytes]:
    """By their places in a result."""
    home = host.path.resolve().parent
    host.allowance.spent = 0
    used = map(Path, host.call("files"))
    files = {f"{CODE}/{file.relative_to(home).as_posix()}": file.read_bytes() for file in used}
    if host.adapter:
        files[ADAPTER] = host.adapter.read_bytes()
    if "save" not in host.call("offers"):
        return files
    with tempfile.TemporaryDirectory() as folder:
        try:
            host.call("save", folder)
        except NoughtsError as error:
            notice(f"What it learned is not kept, since `save(folder)` failed. {error}")
            return files
        saved = [file for file in sorted(Path(folder).rglob("*")) if file.is_file()]
        return files | {
            f"{SAVED}/{at.relative_to(folder).as_posix()}": at.read_bytes() for at in saved
        }


def to_stored(agent: OwnAgent, files: dict[str, bytes], search: dict[str, Any]) -> Stored:
    host = cast(Remote, agent.host)
    details = {key: getattr(host, key) for key in ("member", "settings", "seed", "timeout")}
    details |= {"file": host.path.name, "files": list(files), "search": search}
    if agent.doubts:
        details["doubts"] = agent.doubts
    arrays = {
        f"file_{at}": np.frombuffer(content, np.uint8) for at, content in enumerate(files.values())
    }
    return Stored("code", host.game, details, arrays)


def from_stored(stored: Stored, game: GameName) -> Agent:
    details = stored.details
    try:
        cell = Cell()
    except NoughtsError as error:
        raise CodeError(f"holds code. {error}") from None
    for at, name in enumerate(details["files"]):
        file = _inside(cell.files, name)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(stored.arrays[f"file_{at}"].tobytes())
    host = Remote(
        _inside(cell.files, f"{CODE}/{details['file']}"),
        game,
        details["member"],
        cell.files / ADAPTER if ADAPTER in details["files"] else None,
        details["settings"],
        details["seed"],
        timeout=min(stored.timeout, float(details["timeout"])),
        one_move=min(stored.timeout, ONE_MOVE),
        cell=cell,
    )
    try:
        host.start()
        # One that has saved nothing learns again, from the same seed.
        if (cell.files / SAVED).is_dir() and "load" in host.call("offers"):
            host.saved = cell.files / SAVED
        host.catch_up()
    except NoughtsError as error:
        host.close()
        raise CodeError(f"holds code that does not run here. {error}") from None
    agent = OwnAgent(host, game=game, doubts=tuple(details.get("doubts", ())))
    return cast(Agent, agent.changed(**details["search"]))


def _inside(folder: Path, name: str) -> Path:
    if not (file := (folder / name).resolve()).is_relative_to(folder):
        raise NoughtsError(f"its file {name!r} lies outside it.")
    return file
