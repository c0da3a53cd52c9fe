import typer

from noughts.datasets.dataset import DATASETS, Dataset
from noughts.experiment.entries import Entry
from noughts.experiment.inputs import game_of, load_inputs
from noughts.experiment.project import Project
from noughts.experiment.trials import Trial, run_trials

HEADLINES = ("data/rows",)


def main(command: typer.Context, name: str, benchmark: bool = False) -> None:
    """Build one dataset."""
    project = Project.find(benchmark)
    entry = Entry.read(project, str(command.info_name), name, DATASETS.choose)
    record = entry.new_record(game := game_of(entry))
    source = load_inputs(entry, game, record)["source"]

    def build(trial: Trial[Dataset]) -> None:
        trial.record.metrics, found = trial.settings.build(source, trial.seed, trial.folder)
        trial.record.params |= found
        trial.record.game = trial.record.params["game"]

    run_trials(project, project.root / entry.folder, record, entry.settings, build, HEADLINES)
