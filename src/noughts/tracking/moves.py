"""Keeps an experiment's files in reach after its project has been moved or copied.

MLflow stores the absolute path of each run's files, and has no call that changes it.
"""

import shutil
import urllib.parse
import urllib.request
from contextlib import suppress
from pathlib import Path

from mlflow.entities import Experiment

from noughts.support.progress import notice
from noughts.tracking.inventory import Inventory
from noughts.tracking.store import ARTIFACTS, Store


def artifact_folder(experiment: Experiment) -> Path | None:
    """The folder in which MLflow keeps the experiment's files, if that is on this machine."""
    address = urllib.parse.urlsplit(experiment.artifact_location)
    if address.scheme not in ("", "file"):
        return None
    return Path(urllib.request.url2pathname(address.path))


def link_old_folder(store: Store, experiment: Experiment) -> bool:
    """If the project has moved, link the old path of its artifacts to the new one.

    Returns whether MLflow can now reach the experiment's files.
    """
    old = _old_folder(store, experiment)
    if old is None or old.is_dir():
        return True
    store.artifacts.mkdir(exist_ok=True)
    if old.is_dir():
        return True  # The link was there, but the folder that it leads to had been deleted.
    with suppress(OSError):
        if old.is_symlink():
            old.unlink()  # It leads nowhere, since the project has moved a second time.
        old.parent.mkdir(parents=True, exist_ok=True)
        old.symlink_to(store.artifacts, target_is_directory=True)
        notice(f"MLflow can't be told that the project has moved, so {old} now links to it.")
    return old.is_dir()


def copy_files_home(store: Store, experiment: Experiment, inventory: Inventory) -> None:
    """Give a copy of a project the files that MLflow wrote into the original's folder.

    It then has them all if the original is deleted.
    """
    old = _old_folder(store, experiment)
    if old is None or old.resolve() == store.artifacts.resolve():
        return
    folders = [run.info.run_id for run in inventory.runs]
    models = filter(None, map(inventory.model_of, inventory.runs))
    folders += [f"models/{model.model_id}" for model in models]
    lacking = [at for at in folders if (old / at).is_dir() and not (store.artifacts / at).exists()]
    for folder in lacking:
        shutil.copytree(old / folder, store.artifacts / folder)
    if lacking:
        notice(
            f"This project is a copy, so MLflow also keeps its files in {old}. To stop that, "
            "rename the experiment in `noughts ui`, or set MLFLOW_EXPERIMENT_NAME."
        )


def _old_folder(store: Store, experiment: Experiment) -> Path | None:
    """Where the project's artifacts were when the experiment was made, if that is not here."""
    folder = artifact_folder(experiment)
    # A shared store, or an experiment that the user made, has its files elsewhere on purpose.
    if store.outside_uri or folder is None or folder.name != ARTIFACTS:
        return None
    return None if folder == store.artifacts else folder
