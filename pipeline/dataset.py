import typer

from noughts.datasets.dataset import DATASETS
from noughts.experiment.entries import Entry
from noughts.experiment.inputs import game_of, load_inputs
from noughts.experiment.project import Project
from noughts.experiment.results import publishing


def main(command: typer.Context, name: str) -> None:
    """Build one dataset."""
    project = Project.find()
    entry = Entry.read(project, str(command.info_name), name, DATASETS.choose)
    record = entry.new_record(game := game_of(entry))
    source = load_inputs(entry, game, record)["source"]
    with publishing(project, project.root / entry.folder, record, ("data/rows",)) as folder:
        record.metrics, found = entry.settings.build(source, project.seed, folder)
        record.params |= found
        record.game = record.params["game"]
