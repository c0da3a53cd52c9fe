"""Pictures of tournament results."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

# An outside program's name is its whole command, which would leave no room for the table.
LONGEST_LABEL = 28


def draw_cross_table(scores: pd.DataFrame, title: str, path: Path) -> None:
    side = max(3.5 + 0.36 * len(scores), 6)  # never narrower than the title
    figure = Figure(figsize=(side, side), layout="constrained")
    axes = figure.subplots()
    percent = scores.to_numpy() * 100
    axes.imshow(percent, cmap="RdBu", vmin=0, vmax=100)
    for (row, column), value in np.ndenumerate(percent):
        if not np.isnan(value):
            colour = "white" if abs(value - 50) > 30 else "black"
            axes.text(column, row, f"{value:.0f}", ha="center", va="center", size=8, color=colour)
    places, labels = range(len(scores)), [_label(name) for name in scores.index]
    axes.set_xticks(places, labels, rotation=55, ha="right", rotation_mode="anchor")
    axes.set_yticks(places, labels)
    figure.suptitle(f"{title}\nthe row's score against the column, in %, over both seats")
    figure.savefig(path, format="png", dpi=110, metadata={"Software": None})


def _label(name: str) -> str:
    """Shortened in the middle, and with no `$` that matplotlib would read as mathematics."""
    if len(name) > LONGEST_LABEL:
        name = f"{name[: LONGEST_LABEL // 2]}…{name[1 - LONGEST_LABEL // 2 :]}"
    return name.replace("$", r"\$")
