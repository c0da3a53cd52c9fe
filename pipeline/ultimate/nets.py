import pandas as pd

from noughts.core.project import Project
from noughts.core.results import ROWS_FILE, Record, publishing, write_curves
from noughts.core.store import MODEL_FILE, Stored
from noughts.ultimate.learners import classic
from noughts.ultimate.settings import ClassicNetwork


def main(name: str) -> None:
    """Train one entry of `ultimate_nets`."""
    project = Project.find()
    settings = project.entry("ultimate_nets", name, ClassicNetwork)
    dataset = project.root / settings.dataset
    game = Record.load(dataset).game
    record = Record.of(project, "ultimate_nets", name, settings, kind="net", game=game)
    record.uses("dataset", dataset)
    with publishing(project, project.model(name), record, ("fit/held_out_accuracy",)) as folder:
        network, history = classic.train(
            pd.read_parquet(dataset / ROWS_FILE), settings, project.seed
        )
        for epoch, metrics in enumerate(history, start=1):
            record.add_point(epoch, metrics)
        record.metrics = history[-1]
        Stored(settings.kind, game, {}, classic.weights_of(network)).save(folder / MODEL_FILE)
    write_curves(project, record)
