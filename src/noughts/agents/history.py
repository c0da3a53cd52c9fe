"""A learner's snapshots in a solved game, kept so that a user can watch it learn."""

from pathlib import Path

import numpy as np

from noughts.agents.store import Stored
from noughts.agents.table import TableAgent
from noughts.support.errors import NoughtsError

HISTORY_FILE = "snapshots.npz"
MAX_SNAPSHOTS = 40
History = list[tuple[int, TableAgent]]
"""Each snapshot's step, and how it played then."""


def save_history(history: History, folder: Path) -> None:
    """Stores an evenly spread choice of the snapshots, with the first and the last."""
    count = min(len(history), MAX_SNAPSHOTS)
    indices = np.linspace(0, len(history) - 1, count).round().astype(int)
    steps, tables = zip(*(history[index] for index in indices), strict=True)
    snapshots = [table.stored().arrays for table in tables]
    stacked = {
        name: np.array([arrays[name] for arrays in snapshots], np.float32)
        for name in snapshots[0]
        if all(name in arrays for arrays in snapshots)
    }
    Stored("history", tables[0].game, {"steps": steps}, stacked).save(folder / HISTORY_FILE)


def load_history(folder: Path) -> History:
    if not (folder / HISTORY_FILE).is_file():
        raise NoughtsError(f"{folder.name} has no snapshots: it does not learn step by step.")
    stored = Stored.load(folder / HISTORY_FILE)

    def table(index: int) -> TableAgent:
        arrays = {name: array[index].astype(np.float64) for name, array in stored.arrays.items()}
        return TableAgent(
            arrays["probabilities"],
            arrays.get("values"),
            arrays.get("predictions"),
            game=stored.game,
            name=folder.name,
        )

    return [(step, table(index)) for index, step in enumerate(stored.details["steps"])]
