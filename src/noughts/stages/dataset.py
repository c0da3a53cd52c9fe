"""Builds one dataset."""

from noughts.datasets.choices import DATASETS
from noughts.datasets.dataset import Dataset
from noughts.experiment.entries import Entry
from noughts.experiment.inputs import game_of, load_inputs
from noughts.experiment.project import Project
from noughts.experiment.trials import Trial, run_trials

HEADLINES = ("data/rows",)


def build_dataset(project: Project, section: str, name: str) -> None:
    entry = Entry.read(project, section, name, DATASETS.choose)
    game = game_of(entry)
    record = entry.new_record(game)
    source = load_inputs(entry, game, record)["source"]

    def build(trial: Trial[Dataset]) -> None:
        trial.record.metrics, found = trial.settings.build(source, trial.seed, trial.folder)
        trial.record.params |= found
        trial.record.game = trial.record.params["game"]

    run_trials(project, project.root / entry.folder, record, entry.settings, build, HEADLINES)
