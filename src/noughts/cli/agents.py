"""Commands that look at one agent."""

from dataclasses import asdict
from typing import Annotated

import typer

from noughts.cli.options import Agent, Json, print_json, print_table
from noughts.core.errors import NoughtsError

_RESULTS = {1: "a win", 0: "a draw", -1: "a loss"}


def agents(json: Json = False) -> None:
    """List the agents."""
    from noughts.arena.agents import describe, names
    from noughts.core.project import Project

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


def grade(agent: Agent, json: Json = False) -> None:
    """Grade a tic-tac-toe agent exactly."""
    from noughts.arena.agents import load_policy
    from noughts.arena.spec import Spec
    from noughts.core.games import SEATS
    from noughts.core.project import Project
    from noughts.tictactoe.grading import Grader
    from noughts.tictactoe.solver import solved_game

    card = Grader(solved_game()).grade(load_policy(Spec.parse(agent), Project.nearest()))
    if json:
        print_json({"agent": agent, **card.as_dict()})
        return
    figures = card.figures
    print(f"{agent}: {figures['optimal_move_rate']:.2%} optimal moves\n")
    print_table(
        ["against", "as", "win", "draw", "loss"],
        (
            [opponent, seat.upper()]
            + [f"{figures[f'{end}_rate_{seat}{suffix}']:.2%}" for end in ("win", "draw", "loss")]
            for opponent, suffix in (("random", ""), ("perfect", "_vs_perfect"))
            for seat in SEATS
        ),
    )
    print()
    for seat in SEATS:
        worst = _RESULTS[int(figures[f"worst_case_{seat}"])]
        print(f"Worst case as {seat.upper()}: {worst}, as in the game {card.worst_games[seat]}")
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
    from noughts.arena.agents import load_policy
    from noughts.arena.spec import Spec
    from noughts.core.project import Project
    from noughts.formats import tables
    from noughts.tictactoe.tree import game_tree

    policy = load_policy(Spec.parse(agent), Project.nearest())
    if not values:
        print(tables.probabilities_csv(game_tree(), policy.probabilities), end="")
    elif policy.scores is not None and policy.scores_are == "values":
        print(tables.values_csv(game_tree(), policy.scores), end="")
    else:
        raise NoughtsError(f"{agent} keeps no values. The tabular agents and `perfect` do.")
