"""Opens the MLflow experiment that a project's runs go to."""

from mlflow import MlflowClient
from mlflow.entities import Experiment

from noughts.support.errors import NoughtsError
from noughts.tracking.inventory import Inventory
from noughts.tracking.ledger import Ledger
from noughts.tracking.store import DEFAULT_EXPERIMENT, KIND_TAG, Store


def open_experiment(client: MlflowClient, store: Store) -> Experiment:
    """Find the experiment, restore it or make it, so that it can take runs and their files."""
    experiment = client.get_experiment_by_name(store.experiment_name)
    if experiment is None:
        return _create(client, store)
    if experiment.lifecycle_stage == "deleted":
        _restore(client, store, experiment)
    return experiment


def _create(client: MlflowClient, store: Store) -> Experiment:
    location = None if store.is_server else store.artifacts.as_uri()
    experiment_id = client.create_experiment(store.experiment_name, location, KIND_TAG)
    return client.get_experiment(experiment_id)


def _restore(client: MlflowClient, store: Store, experiment: Experiment) -> None:
    """Undo the experiment's deletion, since MLflow lets no other experiment take its name."""
    inventory = Inventory(client, experiment.experiment_id)
    if experiment.name != DEFAULT_EXPERIMENT and not inventory.of_results():
        raise NoughtsError(
            f"MLFLOW_EXPERIMENT_NAME names '{experiment.name}', which has been deleted. Choose "
            f"another name, or run `mlflow experiments restore -x {experiment.experiment_id}`."
        )
    client.restore_experiment(experiment.experiment_id)
    # That has also brought back the runs that the user had deleted before the experiment.
    deleted_before = Ledger.load(store, experiment).deleted_runs
    for run in inventory.runs:
        if run.info.run_id in deleted_before:
            client.delete_run(run.info.run_id)
