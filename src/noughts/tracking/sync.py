"""Gives each result one MLflow run. A stage that DVC skips logs nothing, so this is done apart."""

import shutil

from filelock import FileLock

from noughts.config.built import built_results
from noughts.config.sections import REPORT
from noughts.core.project import Project
from noughts.core.results import RECORD_FILE, fingerprint
from noughts.tracking.store import Store


def sync(project: Project) -> str:
    """Adds the runs that are missing, and says what it did."""
    store = Store.of(project)
    lock = project.scratch("mlflow.lock")
    lock.parent.mkdir(exist_ok=True)
    added = []
    with FileLock(lock):
        waiting = sorted(project.scratch("waiting").glob("[0-9a-f]*"))
        others = [project.root / REPORT, *sorted(project.scratch("matches").glob("[0-9]*"))]
        results = [*waiting, *built_results(project)]
        results += [folder for folder in others if (folder / RECORD_FILE).is_file()]
        if not results:
            return "Nothing is built yet. Run `dvc repro`."
        store.follow_move()
        store.note_deleted_runs()
        if not store.known_fingerprints() >= {fingerprint(folder) for folder in results}:
            store.get_ready()
            from noughts.tracking.runs import add_missing_runs

            added = add_missing_runs(project, store, results)
        for folder in waiting:
            shutil.rmtree(folder)
    if not added:
        return "MLflow is up to date."
    return f"Added {len(added)} to MLflow's runs: {', '.join(added)}."
