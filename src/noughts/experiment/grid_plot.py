"""A grid's results as a table, and as a plot of each headline metric against the first setting."""

import itertools
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from noughts.experiment.results import Record, headline_keys
from noughts.experiment.summary import interval_of
from noughts.support.grid import label_of, text_of
from noughts.support.metrics import Metrics
from noughts.support.text import for_a_plot, for_a_spreadsheet

PANELS = 3
GRID_PLOT = "grid.png"
_MARKERS = "os^DvP*X"


def write_grid(
    folder: Path, entry: Record, points: Sequence[Record], headlines: tuple[str, ...]
) -> None:
    """Writes a grid's table and its plot. `points` are in the order of the grid's combinations."""
    grid = entry.params["grid"]
    rows = [
        {"run": point.name, **dict(zip(grid, map(_cell, values), strict=True)), **point.metrics}
        for point, values in zip(points, itertools.product(*grid.values()), strict=True)
    ]
    plays = [
        values == tuple(entry.params["plays"].values())
        for values in itertools.product(*grid.values())
    ]
    pd.DataFrame(rows).assign(plays=plays).to_csv(
        folder / "grid.csv", index=False, lineterminator="\n"
    )

    shared = [key for key in entry.metrics if all(key in point.metrics for point in points)]
    keys = headline_keys(shared, headlines)[:PANELS]
    figure = Figure(figsize=(4 * len(keys) + 0.5, 3.8), layout="constrained")
    for axes, key in zip(figure.subplots(1, len(keys), squeeze=False)[0], keys, strict=True):
        _panel(axes, grid, points, key)
    if len(grid) > 1:
        figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right center")
    seeds = entry.params.get("seeds", 1)
    spread = f"means of {seeds} seeds, with 95% intervals" if seeds > 1 else "one seed each"
    chosen = label_of(entry.params["plays"]).replace("$", r"\$")
    figure.suptitle(f"{entry.name}: {spread}\n{chosen} stands for the entry")
    figure.savefig(folder / GRID_PLOT, dpi=110, metadata={"Software": None})


def _cell(value: Any) -> object:
    return value if isinstance(value, int | float) else for_a_spreadsheet(text_of(value))


def _panel(axes: Axes, grid: dict[str, list[Any]], points: Sequence[Record], key: str) -> None:
    setting, *others = grid
    values = grid[setting]
    numeric = all(type(value) in (int, float) for value in values)
    places = values if numeric else list(range(len(values)))
    lines = list(itertools.product(*(grid[other] for other in others)))
    for line, held in enumerate(lines):
        # The first setting varies slowest, so the points of one line are evenly spaced in the list.
        on_the_line = points[line :: len(lines)]
        along = zip(places, (point.metrics for point in on_the_line), strict=True)
        label = ", ".join(f"{k}={text_of(v)}" for k, v in zip(others, held, strict=True))
        plot_with_intervals(axes, label, along, key)
    spans_a_factor_of_ten = numeric and 0 < 10 * min(values) <= max(values)
    if spans_a_factor_of_ten:
        axes.set_xscale("log")
        axes.minorticks_off()
    labels = [for_a_plot(text_of(value)) for value in values]
    crowded = len(labels) * max(map(len, labels)) > 36
    if crowded:
        axes.set_xticks(places, labels, rotation=40, ha="right")
    else:
        axes.set_xticks(places, labels, rotation=0, ha="center")
    axes.set(xlabel=for_a_plot(setting), title=key)
    axes.grid(alpha=0.3)


def plot_with_intervals(
    axes: Axes, label: str, points: Iterable[tuple[float, Metrics]], key: str
) -> None:
    """Draws a line with a marker of its own, through one metric of several results."""
    places, results = zip(*sorted(points, key=lambda point: point[0]), strict=True)
    marker = _MARKERS[len(axes.get_legend_handles_labels()[0]) % len(_MARKERS)]
    values = [metrics[key] for metrics in results]
    (line,) = axes.plot(places, values, marker=marker, label=for_a_plot(label))
    for place, metrics in zip(places, results, strict=True):
        if interval := interval_of(metrics, key):
            axes.plot([place, place], interval, marker="_", color=line.get_color())
