"""Commands that look at one agent."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from noughts.apps.cli.options import Agent, Json, print_json, print_table
from noughts.runtime.errors import NoughtsError

if TYPE_CHECKING:
    from noughts.evaluate.exact.grading import ReportCard

_RESULTS = {1: "a win", 0: "a draw", -1: "a loss"}


def agents(json: Json = False) -> None:
    """List the agents."""
    from noughts.experiment.lookup import describe, names
    from noughts.experiment.project import Project

    project = Project.nearest()
    listed = [describe(name, project) for name in names(project)]
    if json:
        print_json([asdict(agent) for agent in listed])
        return
    print_table(
        ["name", "family", "games", "ready"],
        (
            [agent.name, agent.family, " ".join(agent.games), "yes" if agent.ready else "no"]
            for agent in listed
        ),
    )


def grade(
    agents: Annotated[
        list[str],
        typer.Argument(
            metavar="AGENT...",
            help="A name, a .py or .csv file, or a folder of files. Several give a CSV row each.",
            show_default=False,
        ),
    ],
    timeout: Annotated[
        float, typer.Option(min=0.1, max=86_400, help="The seconds that each .py file may take.")
    ] = 30,
    json: Json = False,
) -> None:
    """Grade tic-tac-toe agents exactly."""
    from noughts.apps import classroom
    from noughts.evaluate.exact import grading
    from noughts.experiment.lookup import load
    from noughts.experiment.project import Project

    project = Project.nearest()
    specs = [spec for text in agents for spec in classroom.specs_in(text, project)]
    if len(agents) > 1 or [spec.text for spec in specs] != agents:
        rows = classroom.grade_all(specs, project, timeout)
        print_json(rows) if json else print(classroom.as_csv(rows), end="")
        return
    card = grading.grade(load(specs[0], "tictactoe", project, timeout=timeout))
    if json:
        print_json({"agent": agents[0], **card.as_dict()})
    else:
        _print_card(agents[0], card)


def _print_card(agent: str, card: "ReportCard") -> None:
    figures = card.figures
    print(f"{agent}: {figures['optimal_move_rate']:.2%} optimal moves\n")
    print_table(
        ["against", "as", "win", "draw", "loss"],
        (
            [opponent, seat.upper()]
            + [f"{figures[f'{end}_rate_{seat}{suffix}']:.2%}" for end in ("win", "draw", "loss")]
            for opponent, suffix in (("random", ""), ("perfect", "_vs_perfect"))
            for seat in "xo"
        ),
    )
    print()
    for seat in "xo":
        worst, game = _RESULTS[int(figures[f"worst_case_{seat}"])], card.worst_games[seat]
        print(f"Worst case as {seat.upper()}: {worst}, as in the game {game}")
    print("Optimal moves by ply:", " ".join(f"{rate:.0%}" for rate in card.optimal_by_ply))
    print(f"Missed wins: {figures['missed_win_rate']:.2%}")
    print(f"Missed blocks: {figures['missed_block_rate']:.2%}")
    print(f"Occupied cells picked before masking: {figures['illegal_pick_rate']:.2%}")


def export(
    agent: Agent,
    values: Annotated[
        bool, typer.Option("--values", help="Print V and Q, from the mover's side, instead.")
    ] = False,
) -> None:
    """Print a tic-tac-toe agent's move probabilities as CSV."""
    from noughts.agents.names import Spec
    from noughts.datasets import table_files
    from noughts.experiment.lookup import load
    from noughts.experiment.project import Project
    from noughts.games.game import get_game

    tree = get_game("tictactoe").tree
    policy = load(Spec.parse(agent), "tictactoe", Project.nearest()).table()
    if not values:
        print(table_files.probabilities_csv(tree, policy.probabilities), end="")
    elif policy.scores is not None and policy.scores_are == "values":
        print(table_files.values_csv(tree, policy.scores), end="")
    else:
        raise NoughtsError(f"{agent} keeps no values. The tabular agents and `perfect` do.")
