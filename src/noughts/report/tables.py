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
from noughts.report.lab import Lab, percent
from noughts.report.repairs import worst_cases
from noughts.support.files import write_text
from noughts.support.text import share

Rows = Iterator[list[str]]
"""The headings come first."""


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
        metrics, held_out = agent.metrics, agent.metrics.get("fit/held_out_optimal_move_rate")
        yield [
            *(f"`{agent.name}`", f"{agent.unbeaten_seeds} of {agent.seeds}", worst_cases(agent)),
            *(share(agent.wins), percent(metrics, "grade/optimal_move_rate")),
            f"{metrics[STEPS]:,.0f} {unit_of(agent.record)}" if STEPS in metrics else "",
            share(held_out) if held_out else "",
        ]


def ultimate(lab: Lab) -> Rows:
    yield ["Agent", "Against `mcts`", "Against `uniform_2000`", "Optimal endgame moves"]
    keys = "vs_mcts/score", "vs_uniform_2000/score", "endgames/optimal_move_rate"
    for agent in lab.of_kind("agent", ultimate=True):
        for point in agent.points:
            yield [f"`{point.name}`", *(percent(point.metrics, key) for key in keys)]


def nets(lab: Lab) -> Rows:
    yield ["Net", "Measure", "On held-out games", "By chance", "On its training games"]
    for net in lab.of_kind("net", ultimate=True):
        for name in ("accuracy", "top_4"):
            keys = f"fit/held_out_{name}", f"fit/held_out_{name}_by_chance", f"fit/train_{name}"
            if keys[0] in net.metrics:
                yield [f"`{net.name}`", name, *(percent(net.metrics, key) for key in keys)]


def timed(lab: Lab) -> Rows:
    yield ["Agent", "Opponent", "Rules", "A move", "Games", "Score", "Elo"]
    for match in lab.timed_matches:
        elo, low, high = (elo_text(match.figures[key]) for key in ("elo", "elo_low", "elo_high"))
        terms = (
            f"`{match.a}`",
            f"`{match.b}`",
            match.game,
            match.clock,
            f"{match.figures['games']:,}",
        )
        yield [*terms, percent(match.figures, "score"), f"{elo} ({low} to {high})"]


def race(lab: Lab) -> Rows:
    opponents = "random", "uniform_100", "uniform_2000", "mcts"
    yield ["Entry", "Core-minutes", *(f"Against `{name}`" for name in opponents)]
    for racer in lab.racers:
        scores = (percent(racer.metrics, f"vs_{name}/score") for name in opponents)
        yield [f"`{racer.name}`", f"{racer.metrics['train/core_seconds'] / 60:.1f}", *scores]


def speed(lab: Lab) -> Rows:
    yield ["Benchmark", "Noughts", "The peer", "Times as fast"]
    figures = json.loads(lab.project.benchmarks().report("metrics", "speed.json").read_bytes())
    for name, row in figures.items():
        if "peer" in row:
            numbers = row["ours"], row["peer"], row["ratio"]
            yield [f"`{name}`", *(f"{number:,.{int(number < 100)}f}" for number in numbers)]


TABLES = {table.__name__: table for table in (tictactoe, ultimate, nets, timed, race, speed)}


def filled(page: str, lab: Lab) -> str:
    """Each table follows a line such as `<!-- table: speed -->`."""

    def table(found: re.Match[str]) -> str:
        headings, *rows = TABLES[found[2]](lab)
        lines = [f"| {' | '.join(row)} |\n" for row in (headings, ["---"] * len(headings), *rows)]
        return found[1] + "".join(lines)

    return re.sub(r"(<!-- table: (\w+) -->\n\n)(\|.*\n)+", table, page)


if __name__ == "__main__":
    file = Path(sys.argv[1])
    write_text(file, filled(file.read_text("utf-8"), Lab(Project.find())))
