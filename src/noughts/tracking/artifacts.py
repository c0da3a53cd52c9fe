"""Uploads a result's files to its run and its model, and puts back those that get lost."""

import functools
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import Any

from mlflow import MlflowClient
from mlflow.entities import LoggedModel

from noughts.agents.store import MODEL_FILE, damaged
from noughts.experiment.results import CHILDREN, RECORD_FILE, TRIALS, Record
from noughts.support.files import digest
from noughts.tracking.models import LIBRARY_FILE, MODEL_NAME, packed_model

_FILES_OF_A_MODEL = {"MLmodel", "pyfunc_model.py", "requirements.txt", f"artifacts/{MODEL_FILE}"}


def own_files(record: Record) -> set[str]:
    """The files of a result, without those of its children, which have runs of their own."""
    of_children = f"{CHILDREN}/", f"{TRIALS}/"
    return {name for name in record.files if not name.startswith(of_children)}


def require_whole_files(folder: Path, record: Record) -> None:
    """Stop if a file differs from its record, since it would stay in MLflow for good."""
    for name, expected in record.files.items():
        file = folder / name
        if not file.is_file() or digest(file) != expected:
            raise damaged(file)


def upload_files(client: MlflowClient, run_id: str, folder: Path, names: set[str]) -> None:
    for name in sorted(names):
        parent = str(PurePosixPath(name).parent)
        client.log_artifact(run_id, str(folder / name), None if parent == "." else parent)


def restore_files(client: MlflowClient, run_id: str, folder: Path, record: Record) -> bool:
    """Upload the files that the run lacks, and return whether there were any."""
    present = _files_under(functools.partial(client.list_artifacts, run_id))
    lost = (own_files(record) | {RECORD_FILE}) - present
    if lost:
        require_whole_files(folder, record)
        upload_files(client, run_id, folder, lost)
    return bool(lost)


def restore_model(client: MlflowClient, model: LoggedModel, folder: Path, record: Record) -> bool:
    """Pack the model again if it lacks a file, and return whether it did."""
    # Earlier releases gave a model another name, and kept a second copy of it in the run.
    has_a_copy = model.name != MODEL_NAME
    needed = _FILES_OF_A_MODEL if has_a_copy else _FILES_OF_A_MODEL | {f"artifacts/{LIBRARY_FILE}"}
    present = _files_under(functools.partial(client.list_logged_model_artifacts, model.model_id))
    is_lost = not needed <= present
    run_id = str(model.source_run_id)
    is_copy_lost = has_a_copy and not client.list_artifacts(run_id, MODEL_NAME)
    if not (is_lost or is_copy_lost):
        return False
    require_whole_files(folder, record)
    with packed_model(folder, record.game) as path:
        if is_lost:
            client.log_model_artifacts(model.model_id, path)
        if is_copy_lost:
            client.log_artifacts(run_id, path, MODEL_NAME)
    return True


def _files_under(list_folder: Callable[[str | None], Any], folder: str | None = None) -> set[str]:
    files = set[str]()
    for item in list_folder(folder):
        if item.is_dir:
            files |= _files_under(list_folder, item.path)
        else:
            files.add(item.path)
    return files
