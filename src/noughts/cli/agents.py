"""Commands that look at one agent."""

from dataclasses import asdict
from typing import Annotated

import typer

from noughts.cli.options import Adapter, Agent, Json, Trust, print_json, print_table
from noughts.support.errors import NoughtsError
from noughts.support.progress import notice


def agents(json: Json = False) -> None:
    """List the agents."""
    from noughts.experiment.lookup import describe, names
    from noughts.experiment.project import Project

    project = Project.nearest()
    listed = [describe(name, project) for name in names(project)]
    if json:
        print_json([asdict(agent) for agent in listed])
        return
    rows = [
        [agent.name, agent.family, " ".join(agent.games), "yes" if agent.ready else "no"]
        for agent in listed
    ]
    print_table(["name", "family", "games", "ready"], rows)


def export(
    agent: Agent,
    values: Annotated[
        bool, typer.Option("--values", help="Print V and Q, from the mover's side, instead.")
    ] = False,
    adapter: Adapter = None,
    trust: Trust = False,
) -> None:
    """Print a tic-tac-toe agent's move probabilities as CSV."""
    from noughts.agents.names import Spec
    from noughts.datasets import table_files
    from noughts.experiment.lookup import load
    from noughts.experiment.project import Project
    from noughts.games.catalog import get_game

    tree = get_game("tictactoe").tree
    spec = Spec.parse(agent, adapter=adapter)
    policy = load(spec, "tictactoe", Project.nearest()).table()
    if not values:
        print(table_files.probabilities_csv(tree, policy.complete()), end="")
        if policy.caveat:
            notice(f"The table holds the moves of the games that {agent} played. {policy.caveat}")
    elif policy.values is not None:
        print(table_files.values_csv(tree, policy.values), end="")
    else:
        raise NoughtsError(f"{agent} keeps no values. Tabular agents do, and yours with `values`.")
