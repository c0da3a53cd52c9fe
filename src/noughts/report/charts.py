"""The report's plots, as pictures inside the page."""

import base64
import io
from collections.abc import Sequence

import matplotlib
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from noughts.evaluate.sampled.statistics import ELO_LIMIT
from noughts.experiment.drawing import Estimate, Style, curve_of, draw_curve, draw_points
from noughts.experiment.groups import is_exact
from noughts.experiment.steps import unit_of
from noughts.report.result import Result
from noughts.support.text import for_a_plot

# These show on a light page and on a dark one.
BLUE = "#2f81d6"
GREEN = "#2a9d5c"
ORANGE = "#d9772b"
# Each picture swaps this black for the colour of the text in the reader's theme.
_INK = "#000000"
_THEME = (
    "<style>svg{color-scheme:light dark;color:#1d2127;fill:currentColor}"
    "@media(prefers-color-scheme:dark){svg{color:#eceef1}}</style></svg>"
)


def data_uri(kind: str, content: bytes) -> str:
    """Encode an image so that it can stand in the page as its own address."""
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def _new_figure(width: float, height: float) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(width, height), layout="constrained")
    axes = figure.subplots()
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    return figure, axes


def _as_svg(figure: Figure) -> str:
    """Return the figure as the address of an image that follows the reader's theme."""
    drawing = io.StringIO()
    # With a fixed salt and no date, the same figures give the same bytes.
    with matplotlib.rc_context({"svg.hashsalt": "noughts"}):
        figure.savefig(
            drawing, format="svg", transparent=True, metadata={"Date": None, "Creator": None}
        )
    themed = drawing.getvalue().replace(_INK, "currentColor").replace("</svg>", _THEME)
    return data_uri("svg+xml", themed.encode())


def _draw_curve(axes: Axes, result: Result, key: str) -> None:
    """Draw a metric against the steps of training, with its interval as a band."""
    seeds = [seed.record.curves for seed in result.by_seed]
    has_no_noise = is_exact(result.record.family, result.record.params)
    draw_curve(axes, curve_of(key, seeds, is_exact=has_no_noise), Style(BLUE))
    axes.set_xlabel(unit_of(result.record))
    axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))


def leaderboard(agents: Sequence[Result]) -> str:
    """Draw each agent's wins against random play as a bar, with the best agent on top."""
    figure, axes = _new_figure(4.6, 0.95 + 0.185 * len(agents))
    axes.grid(visible=False, axis="y")
    rows = {-place: agent for place, agent in enumerate(agents)}

    def draw_bars(label: str, colour: str, *, unbeatable: bool) -> None:
        heights = [height for height, agent in rows.items() if agent.is_unbeatable == unbeatable]
        win_rates = [rows[height].win_rate for height in heights]
        bars = axes.barh(heights, win_rates, 0.7, color=colour, label=label)
        axes.bar_label(bars, fmt="{:.1%}", padding=2, fontsize=8)

    draw_bars("can't be beaten", GREEN, unbeatable=True)
    draw_bars("can be beaten", ORANGE, unbeatable=False)
    axes.set_yticks(list(rows), [for_a_plot(agent.name[:30]) for agent in agents], fontsize=9)
    axes.set(
        xlim=(0, 1.2),
        ylim=(0.4 - len(agents), 0.6),
        xticks=[0, 0.5, 1],
        xlabel="wins against random play",
    )
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    return _as_svg(figure)


def race(results: Sequence[Result], baseline: str) -> str:
    """Draw each learner's score against a baseline, by the time that it had trained for."""
    figure, axes = _new_figure(3.6, 3.0)
    for result in results:
        curves = result.record.curves
        minutes = [seconds / 60 for _, seconds in curves["train/core_seconds"]]
        scores = [score for _, score in curves.get(f"vs_{baseline}/score", [])]
        axes.plot(minutes[: len(scores)], scores, ".-", label=for_a_plot(result.name))
    axes.set(xlabel="core-minutes of training", ylabel=f"score against {baseline}", ylim=(0, 1.02))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    figure.legend(loc="outside lower center", ncols=2, frameon=False, fontsize="small")
    return _as_svg(figure)


def learning_curve(result: Result, lowest_rate: float) -> str:
    """Draw the share of optimal moves. All agents share the axis from `lowest_rate` up."""
    figure, axes = _new_figure(3.2, 2.2)
    _draw_curve(axes, result, "grade/optimal_move_rate")
    axes.set_ylim(lowest_rate - 0.02, 1.02)
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return _as_svg(figure)


def rating_curve(result: Result) -> str:
    """Draw an Ultimate agent's rating as it learns."""
    figure, axes = _new_figure(5.4, 3.4)
    _draw_curve(axes, result, "rating/elo")
    axes.set(ylabel="Elo above uniform_2000")
    return _as_svg(figure)


def curve_against_start(result: Result) -> str:
    """Draw each generation's lead over the agent that the run went on from."""
    figure, axes = _new_figure(5.4, 3.4)
    axes.axhline(0, color="grey", linestyle=":")
    _draw_curve(axes, result, "gain/elo")
    axes.set(ylabel="Elo above its start")
    return _as_svg(figure)


def ratings(ranking: pd.DataFrame) -> str:
    """Draw each player's rating with its interval. One with no bound runs off the edge."""
    figure, axes = _new_figure(5.4, 0.9 + 0.3 * len(ranking))
    places = range(len(ranking), 0, -1)
    axes.hlines(places, ranking["elo_low"], ranking["elo_high"], color=BLUE)
    axes.plot(ranking["elo"], places, "o", color=BLUE)
    ends = ranking[["elo", "elo_low", "elo_high"]].to_numpy()
    bounded = ends[abs(ends) < ELO_LIMIT]
    axes.set(xlim=(bounded.min() - 40, bounded.max() + 40), xlabel="Elo")
    axes.set_yticks(places, [for_a_plot(name) for name in ranking.index])
    return _as_svg(figure)


def pruning(searchers: Sequence[Result]) -> str:
    """Draw strength against the share of moves pruned. An entry with a grid is one line."""
    figure, axes = _new_figure(5.4, 4.2)
    axes.axhline(0.5, color="grey", linestyle=":")
    legend = []
    for number, entry in enumerate(searchers):
        pruned = [point.metrics["search/moves_pruned"] for point in entry.points]
        scores = [
            Estimate.of("vs_mcts/score", [seed.metrics for seed in point.by_seed])
            for point in entry.points
        ]
        style = Style.numbered(number)
        draw_points(axes, pruned, scores, style, is_joined=True)
        legend.append(style.sample(for_a_plot(entry.name)))
    axes.set_xlim(-0.02, max(axes.get_xlim()[1], 0.5))
    axes.set(xlabel="legal moves pruned", ylabel="score against mcts")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1, decimals=0))
    figure.legend(
        handles=legend, loc="outside lower center", ncols=3, frameon=False, fontsize="small"
    )
    return _as_svg(figure)
