"""Migrates a project's own store after the project has been moved or copied.

MLflow stores the absolute path of each run's files, and has no call that changes it. Without this,
a moved project would lose its runs' files, and a copy would write into the original's folder. So
this module, and no other, writes to MLflow's tables. pyproject.toml bounds their version.
"""

import sqlite3
import urllib.parse
import urllib.request
from contextlib import closing
from pathlib import Path

from mlflow import MlflowClient
from mlflow.entities import Experiment

from noughts.tracking.store import ARTIFACTS, DATABASE, DEFAULT_EXPERIMENT, KIND_TAG, Store

PATH_COLUMNS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)


def artifact_folder(experiment: Experiment) -> Path | None:
    """The folder in which MLflow keeps the experiment's files, if that is on this machine."""
    address = urllib.parse.urlsplit(experiment.artifact_location)
    if address.scheme not in ("", "file"):
        return None
    return Path(urllib.request.url2pathname(address.path))


def follow_move(client: MlflowClient, store: Store) -> None:
    """Point every path under the project's former `mlartifacts/` at the present one."""
    # A shared store has its files elsewhere on purpose.
    if store.outside_uri:
        return
    for name in sorted({DEFAULT_EXPERIMENT, store.experiment_name}):
        experiment = client.get_experiment_by_name(name)
        if experiment and _was_made_elsewhere(experiment, store):
            _replace_prefix(store, experiment.artifact_location, store.artifacts.as_uri())


def _was_made_elsewhere(experiment: Experiment, store: Store) -> bool:
    """An experiment that the user made keeps its files where they chose."""
    is_ours = experiment.name == DEFAULT_EXPERIMENT or KIND_TAG.items() <= experiment.tags.items()
    folder = artifact_folder(experiment)
    return is_ours and folder is not None and folder.name == ARTIFACTS and folder != store.artifacts


def _replace_prefix(store: Store, old: str, new: str) -> None:
    """It is one transaction, so a sync that is killed changes all the paths or none."""
    with closing(sqlite3.connect(store.home / DATABASE, timeout=30)) as database, database:
        for table, column in PATH_COLUMNS:
            database.execute(
                f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                f"WHERE substr({column} || '/', 1, length(:old) + 1) = :old || '/'",
                {"old": old, "new": new},
            )
