import pandas as pd

from noughts.core.errors import NoughtsError
from noughts.core.experiments.trials import Trial, run_trials
from noughts.core.project import Project
from noughts.core.results import ROWS_FILE, Record
from noughts.core.store import MODEL_FILE, Stored
from noughts.ultimate.learners import classic
from noughts.ultimate.settings import ClassicNetwork


def main(name: str) -> None:
    """Train one entry of `ultimate_nets`."""
    project = Project.find()
    entry = project.entry("ultimate_nets", name, ClassicNetwork)
    dataset = project.root / entry.dataset
    game = Record.load(dataset).game
    if game == "tictactoe":
        raise NoughtsError(f"ultimate_nets.{name}: {entry.dataset} is tic-tac-toe, not Ultimate.")
    record = Record.of(project, "ultimate_nets", name, entry, kind="net", game=game)
    record.uses("dataset", dataset)
    rows = pd.read_parquet(dataset / ROWS_FILE)

    def train(trial: Trial[ClassicNetwork]) -> None:
        network, history = classic.train(rows, trial.settings, trial.seed)
        for epoch, metrics in enumerate(history, start=1):
            trial.record.add_point(epoch, metrics)
        trial.record.metrics = history[-1]
        stored = Stored(trial.settings.kind, game, {}, classic.weights_of(network))
        stored.save(trial.folder / MODEL_FILE)

    run_trials(project, project.model(name), record, entry, train, ("fit/held_out_accuracy",))
