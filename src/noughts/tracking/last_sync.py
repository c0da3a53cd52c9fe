"""Spares a sync the slow import of MLflow when nothing has changed since the last one."""

import hashlib
import json
import os
from pathlib import Path

from noughts.support.files import digest, write_json
from noughts.support.versions import library_version
from noughts.tracking.store import Store

_FILE = "last-sync.json"


def is_unchanged(store: Store, results: set[str], current: set[str] | None) -> bool:
    """Whether the results, the store and its files are all as the last sync left them."""
    try:
        last = json.loads(store.scratch(_FILE).read_bytes())
    except (OSError, ValueError):
        return False
    state = _state(store, Path(last["artifact_folder"]), results, current)
    return state is not None and state == last["state"]


def remember(
    store: Store, artifact_folder: Path, results: set[str], current: set[str] | None
) -> None:
    """Note what a sync that succeeded has left behind."""
    state = _state(store, artifact_folder, results, current)
    write_json(store.scratch(_FILE), {"artifact_folder": str(artifact_folder), "state": state})


def _state(
    store: Store, artifact_folder: Path, results: set[str], current: set[str] | None
) -> str | None:
    """A hash of all that a sync depends on, or None for a store that only MLflow can look into."""
    database = store.database
    if database is None or store.is_missing:
        return None
    # SQLite may keep recent changes in a journal beside the database.
    journal = database.with_name(f"{database.name}-wal")
    facts = [
        library_version(),
        str(store),
        sorted(results),
        None if current is None else sorted(current),
        [digest(file) for file in (database, journal) if file.is_file()],
        sorted((folder, sorted(files)) for folder, _, files in os.walk(artifact_folder)),
    ]
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()
