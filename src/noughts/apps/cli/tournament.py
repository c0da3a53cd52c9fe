"""The `tournament` command."""

import tempfile
from pathlib import Path
from typing import Annotated

import typer

from noughts.apps.cli.options import (
    Adapter,
    Json,
    Margin,
    MoveTime,
    Openings,
    Seed,
    StartUp,
    TimeBank,
    Timeout,
    print_json,
    print_table,
)
from noughts.games.registry import GameName
from noughts.runtime.errors import NoughtsError
from noughts.runtime.progress import notice


def tournament(
    players: Annotated[
        list[str],
        typer.Argument(
            metavar="A B C...",
            help="Agents or outside programs. The first one's rating is 0.",
            show_default=False,
        ),
    ],
    game: Annotated[GameName | None, typer.Option(help="By default, the players' own.")] = None,
    games: Annotated[int, typer.Option(min=1, help="Between every two players.")] = 100,
    openings: Openings = "random",
    move_time: MoveTime = None,
    time_bank: TimeBank = None,
    start_up: StartUp = 5000,
    margin: Margin = 100,
    seed: Seed = 1,
    adapter: Adapter = None,
    timeout: Timeout = None,
    out: Annotated[Path | None, typer.Option(dir_okay=False, help="Save the games here.")] = None,
    json: Json = False,
) -> None:
    """Play a round robin, and give each player's Elo with a 95% interval."""
    from noughts.agents.names import Spec
    from noughts.agents.terms import Terms
    from noughts.evaluate.sampled.statistics import elo_text
    from noughts.evaluate.sampled.tournament import round_robin
    from noughts.experiment.lookup import load, shared_game
    from noughts.experiment.project import Project
    from noughts.runtime.processes import adopt_orphans
    from noughts.runtime.settings import validate

    if not 2 <= len(players) == len(set(players)):
        raise NoughtsError("Name at least two players, and each only once.")
    clock = {"move_time": move_time, "time_bank": time_bank, "start_up": start_up, "margin": margin}
    terms = validate({"games": games, "openings": openings, **clock}, "tournament", Terms)
    if games % 2:
        notice(f"Games come in pairs, so {games + 1} are played in each match.")
    project = Project.nearest()
    specs = [Spec.parse(player, adapter=adapter, timeout=timeout) for player in players]
    game = game or shared_game(specs, project)
    adopt_orphans()
    agents = [load(spec, game, project) for spec in specs]
    with tempfile.TemporaryDirectory() as spare:
        standings = round_robin(agents, terms, players[0], seed, out or Path(spare, "games"))
    scores = standings.cross_table.mean(axis=1)
    ranking = (
        standings.ranking.assign(score=scores).rename_axis("name").reset_index().to_dict("records")
    )
    if json:
        matches = [row.dropna().to_dict() for _, row in standings.pairings.iterrows()]
        facts = {"game": game, "anchor": players[0], "notes": standings.notes}
        print_json({"players": ranking, "matches": matches, **facts})
        return
    print(f"{game}, {games + games % 2} games between every two players\n")
    print_table(
        ["rank", "Elo", "95% interval", "score", "forfeits", "player"],
        (
            [
                row["rank"],
                elo_text(row["elo"]),
                "the anchor"
                if row["name"] == players[0]
                else f"{elo_text(row['elo_low'])} to {elo_text(row['elo_high'])}",
                f"{row['score']:.1%}",
                row["forfeits"],
                row["name"],
            ]
            for row in ranking
        ),
    )
    for note in standings.notes:
        print(note)
