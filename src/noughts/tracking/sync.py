"""Gives each result one MLflow run. A stage that DVC skips logs nothing, so this is done apart."""

import os
from pathlib import Path

from filelock import FileLock

from noughts.config.sections import BENCHMARK_SECTIONS, FIXED_RESULTS, SECTIONS
from noughts.core.project import Project
from noughts.core.results import RECORD_FILE, fingerprint
from noughts.tracking.store import IMPATIENT_MLFLOW, QUIET_MLFLOW, Store


def built_results(project: Project) -> list[Path]:
    """Goes by `params.yaml`, since an entry that is removed leaves its folder behind."""
    folders = [project.root / folder for folder in FIXED_RESULTS.values()]
    for listing, sections in ((project, SECTIONS), (project.benchmarks(), BENCHMARK_SECTIONS)):
        if (project.root / listing.params_file).is_file():
            for section, about in sections.items():
                folders += [project.root / about.folder / name for name in listing.names(section)]
    folders += sorted(project.scratch("matches").glob("[0-9]*"))
    return [folder for folder in folders if (folder / RECORD_FILE).is_file()]


def sync(project: Project) -> str:
    """Adds the runs that are missing, and says what it did."""
    store = Store.of(project)
    results = built_results(project)
    if not results:
        return "Nothing is built yet. Run `dvc repro`."
    lock = project.scratch("mlflow.lock")
    lock.parent.mkdir(exist_ok=True)
    added = []
    with FileLock(lock):
        store.follow_move()
        if not store.known_fingerprints() >= {fingerprint(folder) for folder in results}:
            os.environ.update({**IMPATIENT_MLFLOW, **os.environ, **QUIET_MLFLOW})
            from noughts.tracking.runs import add_missing_runs

            added = add_missing_runs(project, store, results)
    if not added:
        return "MLflow is up to date."
    return f"Added {len(added)} to MLflow's runs: {', '.join(added)}."
