from pathlib import Path

from noughts.arena.settings import Tournament
from noughts.arena.spec import Spec
from noughts.config.check import check_benchmarks, lineup
from noughts.config.params import read_entries
from noughts.core.files import atomic, digest, write_json
from noughts.core.project import Project
from noughts.core.results import RECORD_FILE
from noughts.core.store import MODEL_FILE


def main(benchmark: bool = False) -> None:
    """List each tournament's players with their hashes, since a list can't be a DVC dependency."""
    project = Project.find()
    listing = project.benchmarks() if benchmark else project
    entries = check_benchmarks(project) if benchmark else read_entries(project)
    with atomic(listing.report("lineups")) as folder:
        folder.mkdir()
        for entry in entries:
            if isinstance(entry.settings, Tournament):
                players = lineup(entry.settings, project)
                hashes = {player: _hashes(Spec.parse(player), project) for player in players}
                write_json(folder / f"{entry.name}.json", hashes)


def _hashes(spec: Spec, project: Project) -> list[str]:
    """An agent's record, the champion's weights, or the files that a program's command names."""
    files = [project.model(spec.name) / RECORD_FILE]
    if spec.contest:
        files = [Path(word) for word in spec.words()]
    elif spec.file:
        files = [spec.file, spec.file / MODEL_FILE]
    elif spec.name == "champion":
        files = sorted(project.root.glob(f"src/noughts/weights/*/{MODEL_FILE}"))
    return [digest(file) for file in files if file.is_file()]
