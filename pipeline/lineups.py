from noughts.arena.settings import Tournament
from noughts.config.check import lineup
from noughts.config.params import read_entries
from noughts.core.files import atomic, write_json
from noughts.core.project import Project
from noughts.core.results import fingerprint


def main() -> None:
    """List each tournament's players with their hashes, since a list can't be a DVC dependency."""
    project = Project.find()
    entries = read_entries(project)
    with atomic(project.report("lineups")) as folder:
        folder.mkdir()
        for entry in entries:
            if isinstance(entry.settings, Tournament):
                players = lineup(entry.settings, entries)
                hashes = {name: fingerprint(project.model(name)) for name in players}
                write_json(folder / f"{entry.name}.json", hashes)
