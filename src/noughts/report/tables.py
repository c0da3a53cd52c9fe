"""`python -m noughts.report.tables PAGE` brings a Markdown page's tables up to date."""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from noughts.experiment.project import Project
from noughts.report.lab import Lab
from noughts.report.scores import Score
from noughts.report.speed import speed_of
from noughts.report.wording import counted, estimated, measured, rating, rules_of, safety
from noughts.support.files import write_text

Rows = Iterator[list[str]]
"""The rows of a table. The first holds its headings."""

_TABLE = re.compile(r"(?P<marker><!-- table: (?P<name>\w+) -->\n\n)(\|.*\n)+")
_HELD_OUT = "fit/held_out_optimal_move_rate"
_NET_MEASURES = {"accuracy": "Its first choice is right", "top_4": "One of its top four is right"}


def tictactoe(lab: Lab) -> Rows:
    yield [
        "Agent",
        "Seeds",
        "Against any opponent",
        "Wins against random play",
        "Optimal moves",
        "Unbeatable after",
        "Held out",
    ]
    for agent in lab.agents:
        learning = speed_of(agent)
        yield [
            f"`{agent.name}`",
            str(agent.seeds),
            safety(agent),
            estimated(agent.wins_against_random),
            measured(agent, "grade/optimal_move_rate"),
            learning.text if learning else "",
            measured(agent, _HELD_OUT) if _HELD_OUT in agent.metrics else "",
        ]


def ultimate(lab: Lab) -> Rows:
    yield [
        "Agent",
        "Played under",
        "Against `mcts`",
        "Against `uniform_2000`",
        "Optimal endgame moves",
    ]
    for agent in lab.of_kind("agent", ultimate=True):
        for point in agent.points:
            yield [
                f"`{point.name}`",
                f"{rules_of(point.record.game)}, {counted(point.simulations, 'simulations')}",
                Score.untimed(point, "mcts").text,
                Score.untimed(point, "uniform_2000").text,
                measured(point, "endgames/optimal_move_rate"),
            ]


def nets(lab: Lab) -> Rows:
    yield ["Net", "Measure", "On held-out games", "By chance", "On its training games"]
    for net in lab.of_kind("net", ultimate=True):
        for measure, meaning in _NET_MEASURES.items():
            if f"fit/held_out_{measure}" in net.metrics:
                yield [
                    f"`{net.name}`",
                    meaning,
                    measured(net, f"fit/held_out_{measure}"),
                    measured(net, f"fit/held_out_{measure}_by_chance"),
                    measured(net, f"fit/train_{measure}"),
                ]


def timed(lab: Lab) -> Rows:
    yield ["Agent", "Opponent", "Played under", "Clock", "Games", "Score", "Elo"]
    for match in lab.timed_matches:
        score = Score.timed(match)
        if score.says_something:
            yield [
                f"`{match.a}`",
                f"`{match.b}`",
                rules_of(match.game),
                match.clock,
                score.games_text,
                score.text,
                rating(*(match.figures[key] for key in ("elo", "elo_low", "elo_high"))),
            ]


def race(lab: Lab) -> Rows:
    baselines = ("random", "uniform_100", "uniform_2000")
    headings = [f"Against `{name}`" for name in (*baselines, "mcts")]
    yield ["Entry", "Core-minutes", *headings]
    for learner in lab.timed_learners:
        minutes = learner.metrics["train/core_seconds"] / 60
        scores = [Score.untimed(learner, name).text for name in baselines]
        # The strength of `mcts` differs from row to row, so each cell gives its own.
        budget = counted(learner.simulations, "simulations")
        against_mcts = f"{Score.untimed(learner, 'mcts').text} at {budget}"
        yield [f"`{learner.name}`", f"{minutes:.1f}", *scores, against_mcts]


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
