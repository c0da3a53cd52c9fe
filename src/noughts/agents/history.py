"""A learner's snapshots in a solved game, kept so that a user can watch it learn."""

from pathlib import Path

import numpy as np

from noughts.agents.store import Stored
from noughts.agents.table import TableAgent
from noughts.support.errors import NoughtsError

HISTORY_FILE = "snapshots.npz"
MOST_KEPT = 40
History = list[tuple[int, TableAgent]]
"""Each snapshot's step, and how it played then."""


def save_history(history: History, folder: Path) -> None:
    spread = np.linspace(0, len(history) - 1, min(len(history), MOST_KEPT)).round().astype(int)
    steps, tables = zip(*(history[index] for index in spread), strict=True)
    parts = [table.stored().arrays for table in tables]
    shared = [name for name in parts[0] if all(name in part for part in parts)]
    arrays = {name: np.array([part[name] for part in parts], np.float32) for name in shared}
    Stored("history", tables[0].game, {"steps": steps}, arrays).save(folder / HISTORY_FILE)


def load_history(folder: Path) -> History:
    if not (folder / HISTORY_FILE).is_file():
        raise NoughtsError(f"{folder.name} has no snapshots: it does not learn step by step.")
    stored = Stored.load(folder / HISTORY_FILE)

    def table(index: int) -> TableAgent:
        parts = {name: array[index].astype(np.float64) for name, array in stored.arrays.items()}
        opinions = parts.get("values"), parts.get("predictions")
        return TableAgent(parts["probabilities"], *opinions, game=stored.game, name=folder.name)

    return [(step, table(index)) for index, step in enumerate(stored.details["steps"])]
