"""Tells whether a committed benchmark summary is about the agents that a project has now."""

import hashlib
import json

from noughts.agents.names import CHAMPION_SETTINGS, CHAMPIONS, Spec, champion_folder
from noughts.agents.store import MODEL_FILE
from noughts.experiment.project import Project
from noughts.experiment.results import RECORD_FILE, Record
from noughts.experiment.tournament_entry import Tournament
from noughts.games.registry import GameName
from noughts.search.settings import SearchConfig
from noughts.support.files import digest


def setup_of(tournament: Tournament, project: Project) -> str:
    """Hashes a tournament's terms and its players' recipes, which are alike on any machine."""
    names = [Spec.parse(player).name for player in tournament.lineup(project)]
    players = [_making(name, tournament.game, project) for name in names]
    described = json.dumps([tournament.model_dump(), players], sort_keys=True)
    return hashlib.sha256(described.encode()).hexdigest()[:12]


def _making(name: str, game: GameName, project: Project) -> object:
    """Describes how a result is made: its settings, and those of all that it is made from."""
    if name == "mcts":
        return SearchConfig.of({}).as_dict()
    if name in CHAMPIONS:
        return [
            digest(champion_folder(game, name) / file) for file in (MODEL_FILE, CHAMPION_SETTINGS)
        ]
    for folder in (project.model(name), project.dataset(name)):
        if (folder / RECORD_FILE).is_file():
            record = Record.load(folder)
            inputs = [_making(used["name"], game, project) for used in record.inputs.values()]
            return record.params, inputs
    return None
