"""DVC can't depend on a list of players, so this stage writes their hashes."""

from pathlib import Path

from noughts.agents.names import Spec
from noughts.agents.store import MODEL_FILE
from noughts.experiment.project import Project
from noughts.experiment.results import RECORD_FILE
from noughts.experiment.tournament_entry import read_tournament
from noughts.support.files import atomic, digest, write_json


def write_lineups(listing: Project) -> None:
    project = Project(listing.root)
    with atomic(listing.report("lineups")) as folder:
        folder.mkdir()
        for name in listing.names("tournaments"):
            players = read_tournament(listing, name).settings.lineup(project)
            hashes = {player: _hashes(Spec.parse(player), project) for player in players}
            write_json(folder / f"{name}.json", hashes)


def _hashes(spec: Spec, project: Project) -> list[str]:
    """Hashes a player's record, or its file, or the files that a program's command names."""
    files = [project.model(spec.name) / RECORD_FILE]
    if spec.contest:
        files = [Path(word) for word in spec.words()]
    elif spec.file:
        files = [spec.file, spec.file / MODEL_FILE]
    return [digest(file) for file in files if file.is_file()]
