"""A grid's results as a table, and as a plot of each headline metric against the first setting."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from noughts.experiment.drawing import Estimate, Style, caption, draw_points, label_metric
from noughts.experiment.groups import Group, groups_in
from noughts.experiment.results import Record, headline_keys
from noughts.support.grid import label_of, text_of
from noughts.support.text import for_a_plot, for_a_spreadsheet

PANELS = 3
GRID_PLOT = "grid.png"
# The markers of one category stand side by side, over this share of the space between two.
_SPREAD = 0.5
_MOST_LETTERS_ON_AN_AXIS = 36


def write_grid(
    folder: Path, entry: Record, points: Sequence[Record], headlines: tuple[str, ...]
) -> None:
    """Writes a grid's table and its plot. `points` are in the order of the grid's combinations."""
    groups = groups_in(folder, entry)
    rows = []
    for point, group in zip(points, groups, strict=True):
        settings = {key: _cell(value) for key, value in group.point.items()}
        rows.append({"run": point.name, **settings, **point.metrics})
    table = pd.DataFrame(rows).assign(plays=[group.plays for group in groups])
    table.to_csv(folder / "grid.csv", index=False, lineterminator="\n")

    shared = [key for key in entry.metrics if all(key in point.metrics for point in points)]
    keys = headline_keys(shared, headlines)[:PANELS]
    figure = Figure(figsize=(max(4 * len(keys) + 0.5, 6), 3.8), layout="constrained")
    for axes, key in zip(figure.subplots(1, len(keys), squeeze=False)[0], keys, strict=True):
        lines = draw_grid(axes, groups, key)
    if lines:
        figure.legend(handles=lines, loc="outside right center", handlelength=3, frameon=False)
    chosen = label_of(entry.params["plays"]).replace("$", r"\$")
    figure.suptitle(f"{entry.name}: {chosen} stands for the entry")
    figure.supxlabel(caption(groups, figure.axes), fontsize="small")
    figure.savefig(folder / GRID_PLOT, dpi=110, metadata={"Software": None})


def _cell(value: Any) -> object:
    return value if isinstance(value, int | float) else for_a_spreadsheet(text_of(value))


def draw_grid(axes: Axes, points: Sequence[Group], key: str) -> list[Line2D]:
    """Draws a metric against the first setting, and returns a legend for the other settings."""
    setting, *others = points[0].point
    values = {text_of(point.point[setting]): point.point[setting] for point in points}
    is_numeric = all(type(value) in (int, float) for value in values.values())
    places = values if is_numeric else {text: place for place, text in enumerate(values)}

    lines: dict[str, list[Group]] = {}
    for point in points:
        label = label_for_a_plot({other: point.point[other] for other in others})
        lines.setdefault(label, []).append(point)
    legend = []
    for number, (label, on_the_line) in enumerate(lines.items()):
        shift = 0 if is_numeric else _SPREAD * (number - (len(lines) - 1) / 2) / len(lines)
        along = [places[text_of(point.point[setting])] + shift for point in on_the_line]
        estimates = [
            Estimate.of(key, point.seeds, is_exact=point.exact, scale=point.scale)
            for point in on_the_line
        ]
        style = Style.numbered(number)
        draw_points(axes, along, estimates, style, is_joined=is_numeric)
        legend.append(style.sample(label, is_joined=is_numeric))

    spans_a_factor_of_ten = is_numeric and 0 < 10 * min(places.values()) <= max(places.values())
    if spans_a_factor_of_ten:
        axes.set_xscale("log")
        axes.minorticks_off()
    if not is_numeric:
        axes.set_xlim(-0.5, len(places) - 0.5)
    label_places(axes, list(places.values()), [for_a_plot(text) for text in places])
    axes.set_xlabel(for_a_plot(setting))
    label_metric(axes, key)
    return legend if others else []


def label_places(axes: Axes, places: Sequence[float], labels: Sequence[str]) -> None:
    """Labels places on the horizontal axis, at a slant if they would run into each other."""
    is_crowded = len(labels) * max(map(len, labels)) > _MOST_LETTERS_ON_AN_AXIS
    if is_crowded:
        axes.set_xticks(places, labels, rotation=40, ha="right", rotation_mode="anchor")
    else:
        axes.set_xticks(places, labels)


def label_for_a_plot(point: dict[str, Any]) -> str:
    return ", ".join(f"{for_a_plot(key)}={for_a_plot(text_of(point[key]))}" for key in point)
