"""Draws means over seeds with their intervals, in styles that need no colour to be told apart."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from noughts.evaluate.learning import AREA, STEPS, UNBEATABLE
from noughts.experiment.groups import Group
from noughts.experiment.summary import (
    ANY_SCALE,
    MATCH_HIGH,
    MATCH_LOW,
    Scale,
    interval_of,
    interval_over_seeds,
    is_two_valued,
    possible_range,
    values_by_step,
)
from noughts.support.intervals import Interval, all_agree
from noughts.support.metrics import Curves, Metrics
from noughts.support.text import for_a_plot

# These are from Okabe and Ito's palette, which colour-blind readers can tell apart.
_COLOURS = ("#000000", "#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00")
_DASHES: tuple[Any, ...] = (
    "solid",
    (0, (4, 1.5)),
    (0, (1, 1.2)),
    (0, (5, 1.2, 1, 1.2)),
    (0, (9, 2)),
)
_MARKERS = "os^DvPX"
STYLES = len(_DASHES) * len(_MARKERS)
"""How many lines can be drawn before two have the same dashes and the same marker."""
MARKER_SIZE = 4.0
# The markers of a curve are this share of the panel apart, so that they don't hide the line.
_MARKER_SPACING = 0.08
_AGREED = "_agreed"
_TITLES = {
    "grade/optimal_move_rate": "Optimal moves",
    "grade/win_rate_x": "Wins as X against random play",
    "grade/win_rate_o": "Wins as O against random play",
    UNBEATABLE: "Seeds that are unbeatable",
    STEPS: "Steps to become unbeatable",
    AREA: "Area under the learning curve",
    "vs_random/score": "Score against random play",
    "vs_mcts/score": "Score against mcts",
    "vs_uniform_2000/score": "Score against uniform_2000",
    "rating/score": "Score against uniform_2000",
    "rating/elo": "Elo above uniform_2000",
    "fit/held_out_accuracy": "Held-out accuracy",
    "train/loss": "Training loss",
}

Step = TypeVar("Step", bound=float)
"""A place along a curve: a count of steps, or a time."""


class Style(NamedTuple):
    colour: str
    dashes: Any = "solid"
    marker: str = "o"

    @classmethod
    def numbered(cls, number: int) -> "Style":
        return cls(
            _COLOURS[number % len(_COLOURS)],
            _DASHES[number % len(_DASHES)],
            _MARKERS[number % len(_MARKERS)],
        )

    def sample(self, label: str, *, is_joined: bool = True) -> Line2D:
        """Return a piece of a line in this style, for a legend."""
        return Line2D(
            [],
            [],
            color=self.colour,
            linestyle=self.dashes if is_joined else "none",
            linewidth=1.2,
            marker=self.marker,
            markersize=MARKER_SIZE,
            label=label,
        )


class Estimate(NamedTuple):
    """A mean as it is drawn."""

    mean: float
    interval: Interval | None
    seeds_agree: bool = False
    """The interval of such seeds is a large part of the metric's range, and would hide the rest of
    a figure. So they get a hollow marker in its place."""

    @classmethod
    def of(
        cls, key: str, seeds: Sequence[Metrics], *, is_exact: bool = False, scale: Scale = ANY_SCALE
    ) -> "Estimate":
        values = [seed[key] for seed in seeds]
        mean = math.fsum(values) / len(values)
        if is_exact:
            return cls(mean, None)
        if len(values) == 1:
            return cls(mean, interval_of(seeds[0], key))
        if all_agree(values) and not is_two_valued(key, values):
            return cls(mean, None, seeds_agree=True)
        return cls(mean, interval_over_seeds(key, values, possible_range(key, values, scale)))


def curve_of(
    key: str, seeds: Sequence[Curves], *, is_exact: bool = False, scale: Scale = ANY_SCALE
) -> dict[int, Estimate]:
    """Estimate a metric at each step, over the seeds or else over the games of the one seed."""
    lows, highs = (dict(seeds[0].get(key + end, [])) for end in (MATCH_LOW, MATCH_HIGH))
    curve = {}
    for step, values in values_by_step(key, seeds).items():
        at_step = [{key: value} for value in values]
        if step in lows and step in highs:
            at_step[0] |= {key + MATCH_LOW: lows[step], key + MATCH_HIGH: highs[step]}
        curve[step] = Estimate.of(key, at_step, is_exact=is_exact, scale=scale)
    return curve


def draw_curve(
    axes: Axes, curve: Mapping[Step, Estimate], style: Style, *, as_stairs: bool = False
) -> None:
    """Draw a line through the means, in a band of their intervals."""
    steps = list(curve)
    drawstyle = "steps-post" if as_stairs else "default"
    line = {"color": style.colour, "linestyle": style.dashes, "drawstyle": drawstyle}
    if any(estimate.interval for estimate in curve.values()):
        ends = [estimate.interval or (math.nan, math.nan) for estimate in curve.values()]
        lows, highs = zip(*ends, strict=True)
        stairs: Any = "post" if as_stairs else None
        axes.fill_between(steps, lows, highs, step=stairs, color=style.colour, alpha=0.13, lw=0)
        # Overlapping bands are one grey in print, so their edges have the dashes of their line.
        for edge in (lows, highs):
            axes.plot(steps, edge, linewidth=0.4, alpha=0.6, **line)
        _draw_lone_intervals(axes, curve, style)
    axes.plot(steps, [estimate.mean for estimate in curve.values()], linewidth=1.2, **line)
    # Each kind of marker starts at another place, so that lines which coincide are all seen.
    first_marker = _MARKER_SPACING * (_MARKERS.index(style.marker) % 3) / 3
    _draw_markers(axes, steps, list(curve.values()), style, (first_marker, _MARKER_SPACING))


def _draw_lone_intervals(axes: Axes, curve: Mapping[Step, Estimate], style: Style) -> None:
    """Draw as a bar each interval that has no neighbour to make a band with."""
    intervals = [None, *(estimate.interval for estimate in curve.values()), None]
    for index, step in enumerate(curve):
        before, own, after = intervals[index : index + 3]
        if own and not before and not after:
            axes.plot([step, step], own, color=style.colour, linewidth=0.6, marker="_")


def draw_points(
    axes: Axes,
    places: Sequence[float],
    estimates: Sequence[Estimate],
    style: Style,
    *,
    is_joined: bool,
) -> None:
    """Draw means with their intervals as bars. A line joins them only if values lie between."""
    if is_joined:
        in_order = sorted(zip(places, (estimate.mean for estimate in estimates), strict=True))
        xs, ys = zip(*in_order, strict=True)
        axes.plot(xs, ys, color=style.colour, linestyle=style.dashes, linewidth=1.2)
    for place, estimate in zip(places, estimates, strict=True):
        if estimate.interval:
            low, high = estimate.interval
            middle, reach = (low + high) / 2, (high - low) / 2
            axes.errorbar(
                place, middle, reach, ecolor=style.colour, lw=0.8, capsize=2.5, fmt="none"
            )
    _draw_markers(axes, places, estimates, style)


def _draw_markers(
    axes: Axes,
    places: Sequence[float],
    estimates: Sequence[Estimate],
    style: Style,
    spacing: tuple[float, float] | None = None,
) -> None:
    for seeds_agree in (False, True):
        points = [
            (place, estimate.mean)
            for place, estimate in zip(places, estimates, strict=True)
            if estimate.seeds_agree == seeds_agree
        ]
        if points:
            xs, ys = zip(*points, strict=True)
            axes.plot(
                xs,
                ys,
                linestyle="none",
                color=style.colour,
                marker=style.marker,
                markersize=MARKER_SIZE,
                markevery=spacing if len(points) > 1 else None,
                markeredgewidth=0.8,
                markerfacecolor="white" if seeds_agree else style.colour,
                clip_on=False,
                zorder=3,
                label=_AGREED if seeds_agree else None,
            )


def label_metric(axes: Axes, key: str) -> None:
    """Name the metric on the vertical axis, and keep that axis to what the metric can be."""
    axes.set_ylabel(_TITLES.get(key, for_a_plot(key)))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25, linewidth=0.5)
    least, most = possible_range(key, list(axes.dataLim.intervaly))
    if (least, most) == (0, 1):
        axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    if key == UNBEATABLE:
        axes.set_ylim(-0.03, 1.03)
    low, high = axes.get_ylim()
    ticks = [
        tick for tick in axes.get_yticks() if max(low, least) <= round(tick, 12) <= min(high, most)
    ]
    axes.set_yticks(ticks)


def caption(groups: Sequence[Group], panels: Sequence[Axes]) -> str:
    """Say what the marks of a figure stand for."""
    counts = sorted({len(group.seeds) for group in groups if not group.exact})
    if not counts:
        return "Exact figures."
    if counts == [1]:
        return "One seed each, so the luck of training is not shown."
    seeds = str(counts[0]) if len(counts) == 1 else f"{counts[0]} to {counts[-1]}"
    text = f"Means of {seeds} seeds, with 95% intervals."
    if any(line.get_label() == _AGREED for axes in panels for line in axes.lines):
        text += " Hollow: the seeds all agree, so their spread is not known."
    return text
