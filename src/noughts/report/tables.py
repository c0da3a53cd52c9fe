"""`python -m noughts.report.tables PAGE` brings a Markdown page's tables up to date."""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from noughts.evaluate.learning import STEPS
from noughts.evaluate.sampled.statistics import elo_text
from noughts.experiment.project import Project
from noughts.experiment.steps import unit_of
from noughts.report.lab import Lab
from noughts.report.wording import percent, worst_cases
from noughts.support.files import write_text
from noughts.support.text import share

Rows = Iterator[list[str]]
"""The rows of a table. The first holds its headings."""

_TABLE = re.compile(r"(?P<marker><!-- table: (?P<name>\w+) -->\n\n)(\|.*\n)+")


def tictactoe(lab: Lab) -> Rows:
    yield [
        "Agent",
        "Unbeatable seeds",
        "Worst case as X, O",
        "Beats random",
        "Optimal moves",
        "Unbeatable after",
        "Held out",
    ]
    for agent in lab.agents:
        steps = agent.metrics.get(STEPS)
        held_out = agent.metrics.get("fit/held_out_optimal_move_rate")
        yield [
            f"`{agent.name}`",
            f"{agent.unbeatable_seeds} of {agent.seeds}",
            worst_cases(agent),
            share(agent.win_rate),
            percent(agent.metrics, "grade/optimal_move_rate"),
            "" if steps is None else f"{steps:,.0f} {unit_of(agent.record)}",
            share(held_out) if held_out else "",
        ]


def ultimate(lab: Lab) -> Rows:
    yield ["Agent", "Against `mcts`", "Against `uniform_2000`", "Optimal endgame moves"]
    for agent in lab.of_kind("agent", ultimate=True):
        for point in agent.points:
            yield [
                f"`{point.name}`",
                percent(point.metrics, "vs_mcts/score"),
                percent(point.metrics, "vs_uniform_2000/score"),
                percent(point.metrics, "endgames/optimal_move_rate"),
            ]


def nets(lab: Lab) -> Rows:
    yield ["Net", "Measure", "On held-out games", "By chance", "On its training games"]
    for net in lab.of_kind("net", ultimate=True):
        for measure in ("accuracy", "top_4"):
            if f"fit/held_out_{measure}" in net.metrics:
                yield [
                    f"`{net.name}`",
                    measure,
                    percent(net.metrics, f"fit/held_out_{measure}"),
                    percent(net.metrics, f"fit/held_out_{measure}_by_chance"),
                    percent(net.metrics, f"fit/train_{measure}"),
                ]


def timed(lab: Lab) -> Rows:
    yield ["Agent", "Opponent", "Rules", "A move", "Games", "Score", "Elo"]
    for match in lab.timed_matches:
        elo, low, high = (elo_text(match.figures[key]) for key in ("elo", "elo_low", "elo_high"))
        yield [
            f"`{match.a}`",
            f"`{match.b}`",
            match.game,
            match.clock,
            f"{match.figures['games']:,}",
            percent(match.figures, "score"),
            f"{elo} ({low} to {high})",
        ]


def race(lab: Lab) -> Rows:
    opponents = ("random", "uniform_100", "uniform_2000", "mcts")
    yield ["Entry", "Core-minutes", *(f"Against `{name}`" for name in opponents)]
    for learner in lab.timed_learners:
        minutes = learner.metrics["train/core_seconds"] / 60
        scores = [percent(learner.metrics, f"vs_{name}/score") for name in opponents]
        yield [f"`{learner.name}`", f"{minutes:.1f}", *scores]


def speed(lab: Lab) -> Rows:
    yield ["Benchmark", "Noughts", "The peer", "Times as fast"]
    figures = json.loads(lab.project.benchmarks().report("metrics", "speed.json").read_bytes())
    for name, row in figures.items():
        if "peer" in row:
            yield [f"`{name}`", _number(row["ours"]), _number(row["peer"]), _number(row["ratio"])]


def _number(value: float) -> str:
    return f"{value:,.1f}" if value < 100 else f"{value:,.0f}"


TABLES = {table.__name__: table for table in (tictactoe, ultimate, nets, timed, race, speed)}


def filled(page: str, lab: Lab) -> str:
    """Write afresh each table of the page that follows a line such as `<!-- table: speed -->`."""

    def fresh_table(found: re.Match[str]) -> str:
        headings, *rows = TABLES[found["name"]](lab)
        rule = ["---"] * len(headings)
        lines = [f"| {' | '.join(row)} |\n" for row in (headings, rule, *rows)]
        return found["marker"] + "".join(lines)

    return _TABLE.sub(fresh_table, page)


if __name__ == "__main__":
    file = Path(sys.argv[1])
    write_text(file, filled(file.read_text("utf-8"), Lab(Project.find())))
