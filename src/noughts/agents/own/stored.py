"""A user's agent in the store: its code, and what it saved. Loading it runs that code."""

import shutil
import tempfile
import weakref
from pathlib import Path
from typing import Any, cast

import numpy as np

from noughts.agents.agent import Agent
from noughts.agents.own.agent import OwnAgent
from noughts.agents.own.remote import Remote
from noughts.agents.store import CodeError, Stored
from noughts.games.registry import GameName
from noughts.runtime.errors import NoughtsError
from noughts.runtime.progress import notice

CODE, SAVED, ADAPTER = "code", "saved", "adapter.py"


def files_of(code: Remote) -> dict[str, bytes]:
    """By their places in a result."""
    home, code.spent = code.path.resolve().parent, 0
    used = map(Path, code.call("files"))
    files = {f"{CODE}/{file.relative_to(home).as_posix()}": file.read_bytes() for file in used}
    files |= {ADAPTER: code.adapter.read_bytes()} if code.adapter else {}
    if "save" not in code.call("offers"):
        return files
    with tempfile.TemporaryDirectory() as folder:
        try:
            code.call("save", folder)
        except NoughtsError as error:
            notice(f"What it learned is not kept, since `save(folder)` failed. {error}")
            return files
        saved = [file for file in sorted(Path(folder).rglob("*")) if file.is_file()]
        return files | {
            f"{SAVED}/{at.relative_to(folder).as_posix()}": at.read_bytes() for at in saved
        }


def to_stored(code: Remote, files: dict[str, bytes], search: dict[str, Any]) -> Stored:
    details = {key: getattr(code, key) for key in ("member", "settings", "seed", "timeout")}
    details |= {"file": code.path.name, "files": list(files), "search": search}
    arrays = {
        f"file_{at}": np.frombuffer(content, np.uint8) for at, content in enumerate(files.values())
    }
    return Stored("code", code.game, details, arrays)


def from_stored(stored: Stored, game: GameName) -> Agent:
    details, folder = stored.details, Path(tempfile.mkdtemp(prefix="noughts-")).resolve()
    given = {key: details[key] for key in ("member", "settings", "seed", "timeout")}
    code = Remote(folder / CODE / details["file"], game, **given)
    weakref.finalize(code, shutil.rmtree, folder, ignore_errors=True)
    for at, name in enumerate(details["files"]):
        if not (file := folder / name).resolve().is_relative_to(folder):
            raise NoughtsError(f"its file {name!r} lies outside it.")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(stored.arrays[f"file_{at}"].tobytes())
    code.adapter = folder / ADAPTER if ADAPTER in details["files"] else None
    try:
        code.start()
        # One that has saved nothing learns again, from the same seed.
        code.saved = (
            folder / SAVED if (folder / SAVED).is_dir() and "load" in code.call("offers") else None
        )
        code.catch_up()
    except NoughtsError as error:
        raise CodeError(f"holds code that does not run here. {error}") from None
    return cast(Agent, OwnAgent(code, game=game).changed(**details["search"]))
