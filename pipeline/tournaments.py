import json
from pathlib import Path

from noughts.arena import exact
from noughts.arena.agents import load_policy
from noughts.arena.entrants import assemble
from noughts.arena.pictures import draw_cross_table
from noughts.arena.recipes import recipe
from noughts.arena.settings import ExactTournament, PlayedTournament
from noughts.arena.spec import Spec
from noughts.arena.tournament import Standings, play_round_robin
from noughts.core.files import writing
from noughts.core.project import Project
from noughts.core.results import RECIPE, Record, publishing
from noughts.formats.games import GAMES_FILE
from noughts.tictactoe.tree import game_tree

HEADLINES = ("tournament/players", "match/*")


def main(name: str, benchmark: bool = False) -> None:
    """Hold one entry of `tournaments`."""
    project = Project.find()
    listing = project.benchmarks() if benchmark else project
    settings = listing.entry("tournaments", name, ExactTournament, PlayedTournament)
    record = Record.of(
        listing, "tournaments", name, settings, kind="tournament", game=settings.game
    )
    lineup = json.loads(listing.report("lineups", f"{name}.json").read_bytes())
    specs = [Spec.parse(text) for text in lineup]
    for spec in specs:
        if spec.name != "random" or settings.game == "tictactoe":
            record.uses(f"player.{spec.name}", project.model(spec.name))
    if benchmark and isinstance(settings, PlayedTournament):
        record.params[RECIPE] = recipe(settings, project)

    with publishing(listing, listing.report("tournaments", name), record, HEADLINES) as folder:
        if isinstance(settings, ExactTournament):
            policies = {spec.text: load_policy(spec, project) for spec in specs}
            pairings = exact.round_robin(game_tree(), policies)
            standings = Standings(pairings, exact.ranking(pairings), exact.cross_table(pairings))
        else:
            field = assemble(specs, settings.game, settings, project, listing.seed)
            with writing(folder / GAMES_FILE) as text:
                standings = play_round_robin(field, settings.anchor, lambda g: text.write(g.line()))
            for note in field.notes():
                record.params.setdefault("notes", []).append(note)
                print(note)
        _write(standings, folder, record)
    print(standings.ranking.to_string(float_format="{:.3f}".format))


def _write(standings: Standings, folder: Path, record: Record) -> None:
    standings.pairings.to_csv(folder / "pairings.csv", index=False, lineterminator="\n")
    standings.ranking.to_csv(folder / "ranking.csv", lineterminator="\n")
    standings.cross_table.to_csv(folder / "cross_table.csv", lineterminator="\n")
    draw_cross_table(standings.cross_table, record.name, folder / "cross_table.png")
    record.metrics["tournament/players"] = len(standings.ranking)
    for column in standings.ranking.columns.intersection(
        ["score", "elo", "elo_low", "elo_high", "forfeits"]
    ):
        for player, value in standings.ranking[column].items():
            record.metrics[f"{column}/{player}"] = float(value)
    if len(standings.pairings) == 1:
        figures = standings.pairings.drop(columns=["a", "b"]).to_dict("records")[0]
        record.metrics |= {f"match/{key}": value for key, value in figures.items()}
