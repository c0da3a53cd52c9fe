"""Pictures of tournament results."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from noughts.support.text import for_a_plot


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
    places = range(len(scores))
    labels = [for_a_plot(name) for name in scores.index]
    axes.set_xticks(places, labels, rotation=55, ha="right", rotation_mode="anchor")
    axes.set_yticks(places, labels)
    figure.suptitle(f"{title}\nthe row's score against the column, in %, over both seats")
    figure.savefig(path, format="png", dpi=110, metadata={"Software": None})
