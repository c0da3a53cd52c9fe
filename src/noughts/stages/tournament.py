"""Holds one entry of `tournaments`."""

import json
from pathlib import Path

from noughts.agents.names import Spec
from noughts.evaluate.method import method
from noughts.evaluate.standings import Standings
from noughts.experiment.cross_table import draw_cross_table
from noughts.experiment.lookup import load
from noughts.experiment.project import Project
from noughts.experiment.results import SETUP, Record, publishing
from noughts.experiment.setups import setup_of
from noughts.experiment.tournament_entry import read_tournament
from noughts.games.record import GAMES_FILE
from noughts.parallel.processes import adopt_orphans

HEADLINES = ("tournament/players", "match/*")
BY_PLAYER = ["score", "elo", "elo_low", "elo_high", "forfeits"]


def hold_tournament(listing: Project, name: str) -> None:
    project = Project(listing.root)
    entry = read_tournament(listing, name)
    settings = entry.settings
    record = entry.new_record(settings.game)
    players = json.loads(listing.report("lineups", f"{name}.json").read_bytes())
    specs = list(map(Spec.parse, players))
    for spec in specs:
        record.uses(f"player.{spec.name}", project.model(spec.name))
    if listing.is_benchmarks:
        adopt_orphans()
        record.params[SETUP] = setup_of(settings, project)

    with publishing(listing, project.root / entry.folder, record, HEADLINES) as folder:
        agents = [load(spec, settings.game, project) for spec in specs]
        round_robin = method(settings.game, "tournament").round_robin
        standings: Standings = round_robin(
            agents, settings, settings.anchor, listing.seed, folder / GAMES_FILE
        )
        for note in standings.notes:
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
    for column in standings.ranking.columns.intersection(BY_PLAYER):
        for player, value in standings.ranking[column].items():
            record.metrics[f"{column}/{player}"] = float(value)
    if len(standings.pairings) == 1:
        figures = standings.pairings.drop(columns=["a", "b"]).to_dict("records")[0]
        record.metrics |= {f"match/{key}": value for key, value in figures.items()}
