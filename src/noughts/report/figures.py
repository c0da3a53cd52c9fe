"""The figures of `noughts plot`: learning curves and final figures, sized for a page."""

import io
import math
import textwrap
from collections.abc import Sequence
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator

from noughts.evaluate.learning import STEPS, STRENGTHS, UNBEATABLE, unbeatable_from
from noughts.experiment.drawing import (
    STYLES,
    Estimate,
    Style,
    caption,
    curve_of,
    draw_curve,
    draw_points,
    label_metric,
)
from noughts.experiment.grid_plot import draw_grid, label_for_a_plot, label_places
from noughts.experiment.groups import Group, full_name
from noughts.support.errors import NoughtsError
from noughts.support.metrics import Curves

# Sizes are in inches. These widths are those of one column and of two in most journals.
ONE_COLUMN = 3.5
TWO_COLUMNS = 7.0
FONT_POINTS = 8
DOTS_PER_INCH = 300
_LETTER_WIDTH = 0.062
_LINE_HEIGHT = 0.17
_LEGEND_SAMPLE_WIDTH = 0.6
# With no --metric, the first of these that all the entries have is drawn.
_DEFAULT_CURVES = (*STRENGTHS, "rating/elo", "fit/held_out_accuracy", "train/loss")
_DEFAULT_FINALS = ("grade/optimal_move_rate", "vs_mcts/score", "fit/held_out_accuracy", "data/rows")


class PrintFigure(Figure):
    """A figure that is saved fit to print, and that a notebook shows without pyplot."""

    def savefig(self, fname: Any, **options: Any) -> None:
        # Publishers refuse the Type 3 fonts that matplotlib embeds by default. Type 42 is TrueType.
        with matplotlib.rc_context({"pdf.fonttype": 42, "svg.hashsalt": "noughts"}):
            options.setdefault("dpi", DOTS_PER_INCH)
            super().savefig(fname, **options)

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.savefig(picture, format="png", dpi=150)
        return picture.getvalue()


def draw(
    groups: Sequence[Group],
    wanted: Sequence[str] = (),
    *,
    final: bool = False,
    log_steps: bool | None = None,
    width: float | None = None,
) -> Figure:
    """Draw a panel for each metric: its curves if there are any, or else its final figures."""
    if len({group.game for group in groups}) > 1:
        games = " and ".join(sorted({group.game for group in groups}))
        raise NoughtsError(f"These are for {games}, whose figures don't compare. Plot them apart.")
    with_curves = set() if final else _shared_curves(groups)
    keys = _metrics(groups, wanted, with_curves)
    has_curves = any(key in with_curves for key in keys)
    if log_steps is not None and not has_curves:
        raise NoughtsError("No curve is drawn, so there are no steps to give a scale.")
    if has_curves and len(groups) > STYLES:
        raise NoughtsError(
            f"That is {len(groups)} curves, and at most {STYLES} can be told apart. "
            "Name some of the points, or draw their ends with --final."
        )

    width = width or (ONE_COLUMN if len(keys) == 1 else TWO_COLUMNS)
    columns = min(len(keys), max(1, round(width / ONE_COLUMN)))
    rows = math.ceil(len(keys) / columns)
    with matplotlib.rc_context({"font.size": FONT_POINTS, "axes.linewidth": 0.6}):
        figure = PrintFigure(layout="constrained")
        legend: dict[str, Line2D] = {}
        for number, key in enumerate(keys, start=1):
            axes = figure.add_subplot(rows, columns, number)
            axes.tick_params(labelsize=FONT_POINTS, width=0.6)
            if key in with_curves:
                samples = _curves_panel(axes, groups, key, log_steps)
            else:
                samples = _finals_panel(axes, groups, key, beside_curves=has_curves)
            legend |= {str(sample.get_label()): sample for sample in samples}
        panel_height = min(0.72 * width / columns, 4.0) + max(map(_slant_height, figure.axes))
        notes_height = _add_notes(
            figure, list(legend.values()), caption(groups, figure.axes), width
        )
        figure.set_size_inches(width, rows * panel_height + notes_height)
    return figure


def _shared_curves(groups: Sequence[Group]) -> set[str]:
    """Name the metrics of which some group has a curve, and the others at least a final figure."""
    with_curves = [_curves_in(group) for group in groups]
    drawable = [
        keys | set.intersection(*map(set, group.seeds))
        for keys, group in zip(with_curves, groups, strict=True)
    ]
    shared = set.union(*with_curves).intersection(*drawable)
    return shared | {STEPS} if UNBEATABLE in shared else shared - {STEPS}


def _curves_in(group: Group) -> set[str]:
    """Name the metrics that every seed has at two steps or more."""
    seeds = group.curves()
    return {key for key in seeds[0] if all(len(curves.get(key, [])) > 1 for curves in seeds)}


def _metrics(groups: Sequence[Group], wanted: Sequence[str], with_curves: set[str]) -> list[str]:
    finals = set.intersection(*(set(seed) for group in groups for seed in group.seeds))
    shared = finals | with_curves
    if STEPS not in shared and {STEPS, STEPS.partition("/")[2]} & set(wanted):
        raise NoughtsError(
            f"Only a seed that ends unbeatable has {STEPS}, and a mean of those alone would "
            "flatter. It can be drawn as a curve, for learners that have one."
        )
    if wanted:
        return list(dict.fromkeys(full_name(metric, shared) for metric in wanted))
    defaults = [key for key in _DEFAULT_CURVES if key in with_curves]
    defaults += [key for key in _DEFAULT_FINALS if key in finals]
    if not defaults:
        raise NoughtsError("They share no headline metric. Choose with --metric.")
    return defaults[:1]


def _curves_panel(
    axes: Axes, groups: Sequence[Group], key: str, log_steps: bool | None
) -> list[Line2D]:
    """Draw each group's curve, and return the legend."""
    is_a_share_of_seeds = key in (UNBEATABLE, STEPS)
    drawn = UNBEATABLE if is_a_share_of_seeds else key
    learners = [group for group in groups if drawn in _curves_in(group)]
    steps = sorted(
        {step for group in learners for seed in group.curves() for step, _ in seed[drawn]}
    )
    curves = []
    legend = []
    for number, (group, label) in enumerate(zip(groups, _labels(groups), strict=True)):
        if group not in learners:
            # An agent that does not learn step by step is a level line to measure the others by.
            seeds = [{drawn: [(steps[0], end), (steps[-1], end)]} for end in group.values(drawn)]
        elif key == STEPS:
            seeds = [_unbeatable_for_good(seed) for seed in group.curves()]
        else:
            seeds = group.curves()
        curve = curve_of(drawn, seeds, is_exact=group.exact, scale=group.scale)
        style = Style.numbered(number)
        draw_curve(axes, curve, style, as_stairs=is_a_share_of_seeds)
        legend.append(style.sample(label))
        curves.append(curve)

    if log_steps is None:
        log_steps = any(map(_is_crowded_at_the_start, curves))
    _scale_steps(axes, steps, is_log=log_steps)
    units = dict.fromkeys(group.unit for group in learners)
    axes.set_xlabel(" or ".join(units).capitalize())
    label_metric(axes, drawn)
    if key == STEPS:
        axes.set_ylabel("Seeds unbeatable from then on")
    return legend


def _unbeatable_for_good(curves: Curves) -> Curves:
    """Return a curve of `grade/unbeatable` without the spells that were followed by a loss."""
    curve = curves[UNBEATABLE]
    first = unbeatable_from(curve)
    return {UNBEATABLE: [(step, float(first is not None and step >= first)) for step, _ in curve]}


def _is_crowded_at_the_start(curve: dict[int, Estimate]) -> bool:
    """Say whether a curve makes half of its change in the first twentieth of its steps."""
    means = [estimate.mean for estimate in curve.values()]
    early = [estimate.mean for step, estimate in curve.items() if step <= max(curve) / 20]
    return len(early) > 2 and max(early) - min(early) > (max(means) - min(means)) / 2


def _scale_steps(axes: Axes, steps: list[int], *, is_log: bool) -> None:
    if is_log:
        # This scale is linear below its threshold, so it has room for the untrained snapshot.
        threshold = 10 ** math.floor(math.log10(steps[0] or steps[1]))
        axes.set_xscale("symlog", linthresh=threshold, linscale=0.4)
        axes.set_xlim(steps[0], 1.15 * steps[-1])
    else:
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))


def _finals_panel(
    axes: Axes, groups: Sequence[Group], key: str, *, beside_curves: bool
) -> list[Line2D]:
    """Draw the final figures against the grid's setting, or else side by side."""
    if _are_one_grid(groups) and not beside_curves:
        return draw_grid(axes, groups, key)
    for number, group in enumerate(groups):
        estimate = Estimate.of(key, group.seeds, is_exact=group.exact, scale=group.scale)
        draw_points(axes, [number], [estimate], Style.numbered(number), is_joined=False)
    axes.set_xlim(-0.5, len(groups) - 0.5)
    label_places(axes, range(len(groups)), _labels(groups))
    label_metric(axes, key)
    return []


def _are_one_grid(groups: Sequence[Group]) -> bool:
    return all(group.point and group.entry == groups[0].entry for group in groups)


def _labels(groups: Sequence[Group]) -> list[str]:
    if _are_one_grid(groups):
        return [label_for_a_plot(group.point) for group in groups]
    labels = []
    for group in groups:
        entry = group.entry.replace("$", r"\$")
        labels.append(f"{entry}: {label_for_a_plot(group.point)}" if group.point else entry)
    return labels


def _slant_height(axes: Axes) -> float:
    """Return the height that slanted labels take below a panel."""
    return max(
        len(label.get_text()) * _LETTER_WIDTH * math.sin(math.radians(label.get_rotation()))
        for label in axes.get_xticklabels()
    )


def _add_notes(figure: Figure, legend: list[Line2D], text: str, width: float) -> float:
    """Put the legend above the panels and the caption below, and return the height they take."""
    lines = textwrap.wrap(text, int(width / _LETTER_WIDTH))
    figure.supxlabel("\n".join(lines), fontsize=FONT_POINTS - 1)
    if not legend:
        return _LINE_HEIGHT * len(lines)
    longest = max(len(str(sample.get_label())) for sample in legend)
    columns = max(1, int(width / (_LEGEND_SAMPLE_WIDTH + longest * _LETTER_WIDTH)))
    figure.legend(
        handles=legend,
        loc="outside upper center",
        ncols=columns,
        frameon=False,
        handlelength=3.4,
        columnspacing=1,
    )
    return _LINE_HEIGHT * (len(lines) + math.ceil(len(legend) / columns))
