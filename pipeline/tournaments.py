import json

from noughts.arena import exact
from noughts.arena.agents import load_policy
from noughts.arena.pictures import draw_cross_table
from noughts.arena.settings import ExactTournament
from noughts.core.project import Project
from noughts.core.results import Record, publishing
from noughts.tictactoe.tree import game_tree


def main(name: str) -> None:
    """Hold one entry of `tournaments`."""
    project = Project.find()
    settings = project.entry("tournaments", name, ExactTournament)
    record = Record.of(
        project, "tournaments", name, settings, kind="tournament", game=settings.game
    )
    players = list(json.loads(project.report("lineups", f"{name}.json").read_bytes()))
    for player in players:
        record.uses(f"player.{player}", project.model(player))
    with publishing(project, project.report("tournaments", name), record, ("tournament/*",)) as out:
        pairings = exact.round_robin(game_tree(), {p: load_policy(p, project) for p in players})
        ranking, cross_table = exact.ranking(pairings), exact.cross_table(pairings)
        pairings.to_csv(out / "pairings.csv", index=False, lineterminator="\n")
        ranking.to_csv(out / "ranking.csv", lineterminator="\n")
        cross_table.to_csv(out / "cross_table.csv", lineterminator="\n")
        draw_cross_table(cross_table, name, out / "cross_table.png")
        record.metrics["tournament/players"] = len(players)
        record.metrics |= {f"score/{player}": score for player, score in ranking["score"].items()}
    print(ranking.to_string(float_format="{:.3f}".format))
