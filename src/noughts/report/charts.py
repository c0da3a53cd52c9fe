"""The report's plots. Each is SVG inside the page, so that it takes the page's own colours."""

import io
import re
from collections.abc import Sequence

import matplotlib
import pandas as pd
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from noughts.evaluate.sampled.statistics import ELO_LIMIT
from noughts.experiment.drawing import Style, curve_of, draw_curve, draw_points
from noughts.experiment.grid_plot import draw_grid
from noughts.experiment.groups import groups_in
from noughts.experiment.steps import unit_of
from noughts.report.result import Result
from noughts.report.wording import measured, percent
from noughts.support.text import for_a_plot

# These show on a light page and on a dark one.
BLUE = "#2f81d6"
GREEN = "#2a9d5c"
ORANGE = "#d9772b"
GREY = "#858b94"
# A plot of this many inches can still be read when it is shrunk to the width of a phone.
WIDTH = 4.4
# Black, white and a dark blue can't be seen in both themes, so they give way to the page's colours.
_THEMED = {"#000000": "var(--ink)", "#ffffff": "var(--page)", "#0072b2": "var(--x)"}
_NO_METADATA = dict.fromkeys(("Date", "Creator", "Format", "Type"))


def _new_figure(width: float, height: float) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(width, height), layout="constrained")
    axes = figure.subplots()
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    return figure, axes


def _add_legend(figure: Figure, lines: Sequence[Line2D]) -> None:
    """Put a legend under the plot, and make the figure taller by as much as that takes."""
    is_wordy = any(len(str(line.get_label())) > 20 for line in lines)
    columns = 1 if is_wordy else 2
    figure.legend(
        handles=lines, loc="outside lower center", ncols=columns, frameon=False, handlelength=3
    )
    figure.set_figheight(figure.get_figheight() + 0.22 * len(lines) / columns)


def _as_svg(figure: Figure, description: str) -> Markup:
    """Return the figure as an element of the page. `description` is for those who can't see it."""
    drawing = io.StringIO()
    # With a fixed salt and no date, the same figures give the same bytes. The salt also keeps
    # the ids of one plot apart from those of the next.
    with matplotlib.rc_context({"svg.hashsalt": description, "svg.fonttype": "none"}):
        figure.savefig(drawing, format="svg", transparent=True, metadata=_NO_METADATA)
    _, _, shapes = drawing.getvalue().partition("</defs>")
    shapes = re.sub(r'<g id="\w[^"]*"', "<g", shapes)
    for colour, themed in _THEMED.items():
        shapes = re.sub(rf"(?<=fill: ){colour}|(?<=stroke: ){colour}", themed, shapes)
    width, height = figure.get_size_inches() * 72
    opening = Markup('<svg class="plot" role="img" aria-label="{}" viewBox="0 0 {:g} {:g}">')
    # matplotlib has escaped the text among its shapes, and they end with the closing tag.
    return opening.format(description, width, height) + Markup(shapes)


def _draw_curve(axes: Axes, result: Result, key: str) -> None:
    """Draw a metric against the steps of training, with its interval as a band."""
    seeds = [seed.record.curves for seed in result.by_seed]
    draw_curve(axes, curve_of(key, seeds, is_exact=result.is_exact), Style(BLUE))
    axes.set_xlabel(f"{unit_of(result.record).capitalize()} of training")
    axes.xaxis.set_major_locator(MaxNLocator(4, integer=True, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))


def leaderboard(agents: Sequence[Result]) -> Markup:
    """Draw each agent's wins against random play as a bar, with the best agent on top."""
    figure, axes = _new_figure(WIDTH, 0.95 + 0.185 * len(agents))
    axes.grid(visible=False, axis="y")
    rows = {-place: agent for place, agent in enumerate(agents)}

    def kind_of(agent: Result) -> str:
        if agent.is_unbeatable:
            return "unbeatable"
        return "can be beaten" if agent.beatable_seeds else "not known"

    for kind, colour in (("unbeatable", GREEN), ("can be beaten", ORANGE), ("not known", GREY)):
        if heights := [height for height, agent in rows.items() if kind_of(agent) == kind]:
            win_rates = [rows[height].win_rate for height in heights]
            bars = axes.barh(heights, win_rates, 0.7, color=colour, label=kind)
            axes.bar_label(bars, fmt=percent, padding=2, fontsize=8)
    axes.set_yticks(list(rows), [for_a_plot(agent.name) for agent in agents], fontsize=9)
    axes.set(xlim=(0, 1.25), ylim=(0.4 - len(agents), 0.6), xticks=[0, 0.5, 1])
    axes.set_xlabel("Wins against random play")
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    figure.legend(loc="outside upper center", ncols=3, frameon=False, fontsize=9, columnspacing=1)
    return _as_svg(figure, "The leaderboard as bars: each agent's wins against random play")


def race(results: Sequence[Result], baseline: str) -> Markup:
    """Draw each learner's score against a baseline, by the time that it had trained for."""
    figure, axes = _new_figure(WIDTH, 2.8)
    legend = []
    for number, result in enumerate(results):
        curves = result.record.curves
        seconds = dict(curves["train/core_seconds"])
        scores = curve_of(f"vs_{baseline}/score", [curves])
        style = Style.numbered(number)
        draw_curve(axes, {seconds[step] / 60: score for step, score in scores.items()}, style)
        legend.append(style.sample(for_a_plot(result.name)))
    axes.set(xlabel="Minutes of training", ylabel=f"Score against {baseline}", ylim=(0, 1.02))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    _add_legend(figure, legend)
    return _as_svg(figure, f"Each learner's score against {baseline}, as it trains")


def learning_curve(result: Result, lowest_rate: float) -> Markup:
    """Draw the share of optimal moves. All agents share the axis from `lowest_rate` up."""
    key = "grade/optimal_move_rate"
    figure, axes = _new_figure(3.2, 2.2)
    _draw_curve(axes, result, key)
    axes.set(ylim=(lowest_rate - 0.02, 1.02), ylabel="Optimal moves")
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return _as_svg(figure, f"The optimal moves of {result.name} end at {measured(result, key)}")


def rating_curve(result: Result) -> Markup:
    """Draw an Ultimate agent's rating as it learns."""
    figure, axes = _new_figure(WIDTH, 3.0)
    _draw_elo(axes, result, "rating/elo")
    axes.set(ylabel="Elo above uniform_2000")
    return _as_svg(figure, f"The rating of {result.name}, as it learns")


def curve_against_start(result: Result) -> Markup:
    """Draw each generation's lead over the agent that the run went on from."""
    figure, axes = _new_figure(WIDTH, 3.0)
    _draw_elo(axes, result, "gain/elo")
    axes.set(ylabel="Elo above its start")
    return _as_svg(figure, f"The lead of {result.name} over its start, as it learns")


def _draw_elo(axes: Axes, result: Result, key: str) -> None:
    """Draw a curve of Elo. Where its interval has no bound, the band runs off the edge."""
    axes.axhline(0, color=GREY, linestyle=":")
    _draw_curve(axes, result, key)
    curve = curve_of(key, [seed.record.curves for seed in result.by_seed])
    heights = [
        height for point in curve.values() for height in (point.mean, *(point.interval or ()))
    ]
    bounded = [0.0, *(height for height in heights if abs(height) < ELO_LIMIT)]
    axes.set_ylim(min(bounded) - 40, max(bounded) + 40)


def ratings(tournament: Result, ranking: pd.DataFrame) -> Markup:
    """Draw each player's rating with its interval. One with no bound runs off the edge."""
    figure, axes = _new_figure(WIDTH, 0.9 + 0.25 * len(ranking))
    places = range(len(ranking), 0, -1)
    axes.hlines(places, ranking["elo_low"], ranking["elo_high"], color=BLUE)
    is_bounded = (ranking["elo_low"] > -ELO_LIMIT) & (ranking["elo_high"] < ELO_LIMIT)
    axes.plot(ranking["elo"].where(is_bounded), places, "o", color=BLUE)
    ends = ranking[["elo", "elo_low", "elo_high"]].to_numpy()
    bounded = ends[abs(ends) < ELO_LIMIT]
    axes.set(xlim=(bounded.min() - 40, bounded.max() + 40), xlabel="Elo")
    axes.xaxis.set_major_locator(MaxNLocator(4))
    axes.set_yticks(places, [for_a_plot(name) for name in ranking.index])
    return _as_svg(figure, f"The ratings of {tournament.name}, as points with intervals")


def pruning(searchers: dict[str, list[Result]], opponent: str) -> Markup:
    """Draw strength against the share of moves pruned. Each entry's points are one line."""
    figure, axes = _new_figure(WIDTH, 3.0)
    axes.axhline(0.5, color=GREY, linestyle=":")
    legend = []
    for number, (name, points) in enumerate(searchers.items()):
        pruned = [point.metrics["search/moves_pruned"] for point in points]
        scores = [point.estimate("vs_mcts/score") for point in points]
        style = Style.numbered(number)
        draw_points(axes, pruned, scores, style, is_joined=True)
        legend.append(style.sample(for_a_plot(name), is_joined=len(points) > 1))
    axes.set_xlim(-0.02, max(axes.get_xlim()[1], 0.5))
    axes.set(xlabel="Legal moves pruned", ylabel="Score against mcts")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1, decimals=0))
    _add_legend(figure, legend)
    return _as_svg(figure, f"Each search's score against {opponent}, by how much it prunes")


def grid(entry: Result, key: str) -> Markup:
    """Draw a metric against the settings that an entry's grid tried."""
    figure, axes = _new_figure(WIDTH, 3.2)
    if legend := draw_grid(axes, groups_in(entry.folder), key):
        _add_legend(figure, legend)
    # Slanted labels can leave the axis too short for its name.
    title = axes.get_ylabel()
    axes.set(title=title, ylabel="")
    return _as_svg(figure, f"{title}, for each setting that {entry.name} tried")
