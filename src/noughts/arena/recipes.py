"""Tells whether a committed benchmark summary is about the agents that a project has now."""

import hashlib
import json

from noughts.arena.settings import PlayedTournament
from noughts.arena.spec import Spec
from noughts.core.files import digest
from noughts.core.project import Project
from noughts.core.results import RECORD_FILE, Record
from noughts.core.store import MODEL_FILE
from noughts.ultimate.settings import RULE_SETS, VALUE_SEARCH, Search
from noughts.ultimate.shipped import champion_folder


def recipe(tournament: PlayedTournament, project: Project) -> str:
    """A hash of its terms and how its players are made. Unlike their bytes, it holds anywhere."""
    players = [_making(Spec.parse(player).name, project) for player in tournament.players]
    described = json.dumps([tournament.model_dump(), players], sort_keys=True)
    return hashlib.sha256(described.encode()).hexdigest()[:12]


def _making(name: str, project: Project) -> object:
    if name == "mcts":
        return Search().model_dump()
    if name == "champion":
        weights = [digest(champion_folder(game) / MODEL_FILE) for game in RULE_SETS]
        return VALUE_SEARCH.model_dump(), weights
    for folder in (project.model(name), project.dataset(name)):
        if (folder / RECORD_FILE).is_file():
            record = Record.load(folder)
            return record.params, [
                _making(used["name"], project) for used in record.inputs.values()
            ]
    return None
