"""Reads the seeds of a past run from MLflow."""

from mlflow import MlflowClient
from mlflow.entities import Run

from noughts.support.errors import NoughtsError, suggest
from noughts.support.metrics import Curves
from noughts.tracking import tags
from noughts.tracking.connection import connected
from noughts.tracking.inventory import Inventory
from noughts.tracking.labels import experiment_label
from noughts.tracking.store import Store


def find_run(text: str, store: Store) -> tuple[Run, list[Run]]:
    """Find a run by the start of its id or as ENTRY@EXPERIMENT, and return it with its parts."""
    with connected(store) as client:
        experiment = client.get_experiment_by_name(store.experiment_name)
        if experiment is None:
            raise NoughtsError(
                f"MLflow has no experiment '{store.experiment_name}'. Run `noughts track` first."
            )
        inventory = Inventory(client, experiment.experiment_id)
        run = _by_label(text, inventory) if "@" in text else _by_id(text, inventory)
    return run, inventory.parts_of(run)


def curves_of(runs: list[Run], store: Store) -> list[Curves]:
    with connected(store) as client:
        return [_curves(client, run) for run in runs]


def _by_label(label: str, inventory: Inventory) -> Run:
    # If two experiments had the same name, the newer comes last here, and so is the one kept.
    labelled = {
        experiment_label(inventory.result_name(run), run.data.tags): run
        for run in reversed(inventory.runs)
        if tags.DVC_EXPERIMENT in run.data.tags
    }
    if label not in labelled:
        raise NoughtsError(
            f"MLflow has no runs like '{label}'. {suggest(label, labelled)} "
            "A result that was seen before keeps its earlier run."
        )
    return labelled[label]


def _by_id(start: str, inventory: Inventory) -> Run:
    found = [run for run in inventory.runs if run.info.run_id.startswith(start)]
    if len(found) != 1:
        raise NoughtsError(
            f"MLflow has {len(found) or 'no'} runs like '{start}'. "
            "`noughts ui` shows each run's full id."
        )
    return found[0]


def _curves(client: MlflowClient, run: Run) -> Curves:
    curves = {}
    for key in run.data.metrics:
        history = client.get_metric_history(run.info.run_id, key)
        points = sorted({(point.step, point.value) for point in history})
        # A figure that has no curve was logged at step 0.
        if any(step > 0 for step, _ in points):
            curves[key] = points
    return curves
