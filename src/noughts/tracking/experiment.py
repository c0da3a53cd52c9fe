"""Opens the MLflow experiment, and mends what a deletion or a killed sync left behind."""

from collections.abc import Iterator
from contextlib import contextmanager

from mlflow import MlflowClient
from mlflow.entities import Run, ViewType
from mlflow.exceptions import MlflowException
from sqlalchemy.exc import SQLAlchemyError

from noughts.support.errors import NoughtsError
from noughts.tracking.store import (
    CATCH_UP,
    EXPERIMENT,
    FINGERPRINT_TAG,
    OWNER_TAG,
    Store,
)

PARENT_TAG = "mlflow.parentRunId"
_DAMAGED = "The file is damaged: restore it from a copy, or move it away. "
_CURES = {
    "out-of-date database schema": 'Back it up, and run `mlflow db upgrade "{}"`. If a newer '
    "MLflow wrote it, upgrade MLflow instead. ",
    "not a database": _DAMAGED,
    "malformed": _DAMAGED,
    "is locked": "Close the other program that is writing to it. ",
}


@contextmanager
def connected(store: Store) -> Iterator[MlflowClient]:
    try:
        yield MlflowClient(store.uri)
    except (MlflowException, SQLAlchemyError, ImportError) as error:
        cause = str(error).splitlines()[0][:200]
        cure = next((cure for sign, cure in _CURES.items() if sign in str(error)), "")
        where = store.uri if store.uri.startswith("sqlite") else "$MLFLOW_TRACKING_URI"
        raise NoughtsError(
            f"MLflow's store failed: {cause}\n{cure.format(where)}{CATCH_UP}"
        ) from None


def all_runs(client: MlflowClient, experiment: str, matching: str = "") -> Iterator[Run]:
    token = None
    while True:
        page = client.search_runs([experiment], matching, ViewType.ALL, page_token=token)
        yield from page
        if not (token := page.token):
            return


def open_experiment(client: MlflowClient, store: Store) -> tuple[str, dict[str, str | None]]:
    """Its id, and the run of each fingerprint that has had one. None is a run that is gone."""
    found = client.get_experiment_by_name(EXPERIMENT)
    if found is None:
        # Without this tag the UI opens on its pages for language models.
        tags = {"mlflow.experimentKind": "custom_model_development"}
        return client.create_experiment(EXPERIMENT, store.artifact_location, tags), {}
    experiment, was_deleted = str(found.experiment_id), found.lifecycle_stage == "deleted"
    if was_deleted:
        # That brings back every run, even those that were deleted one by one before.
        client.restore_experiment(experiment)
    runs = {run.info.run_id: run for run in all_runs(client, experiment)}
    deleted = {key for key, run in runs.items() if run.info.lifecycle_stage == "deleted"}
    unfinished = {key for key, run in runs.items() if _is_unfinished(run, runs, store.owner)}
    unwanted = unfinished | (store.deleted_runs() & runs.keys() if was_deleted else set())
    for run_id in unwanted - deleted:
        outputs = runs[run_id].outputs
        for model in outputs.model_outputs if outputs and run_id in unfinished else []:
            client.delete_logged_model(model.model_id)
        client.delete_run(run_id)
    store.remember_deleted_runs(deleted | unwanted)
    # A finished run counts even if it was deleted: someone wanted it gone.
    ours = {
        at: run.data.tags[FINGERPRINT_TAG]
        for at, run in runs.items()
        if FINGERPRINT_TAG in run.data.tags
    }
    finished = {key: at for at, key in ours.items() if runs[at].info.status == "FINISHED"}
    gone = store.synced(found.creation_time) - set(ours.values())
    return experiment, dict.fromkeys(gone) | finished


def _is_unfinished(run: Run, runs: dict[str, Run], owner: str) -> bool:
    """A result's run is finished last, after its children. Others' runs are left alone."""
    while run.data.tags.get(PARENT_TAG) in runs:
        run = runs[run.data.tags[PARENT_TAG]]
    return run.data.tags.get(OWNER_TAG) == owner and run.info.status != "FINISHED"
