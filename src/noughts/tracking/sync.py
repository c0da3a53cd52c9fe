"""Brings MLflow up to date with the results on disk.

A stage that DVC skips could log nothing, so no stage logs its own result. This runs after them.
"""

import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from filelock import FileLock

from noughts.experiment.project import Project
from noughts.experiment.results import RECORD_FILE, Record, built_results, fingerprint, publishing
from noughts.experiment.sections import REPORT
from noughts.games.record import GAMES_FILE
from noughts.tracking import last_sync
from noughts.tracking.store import Store, configure_mlflow

UP_TO_DATE = "MLflow is up to date."


def sync(project: Project) -> str:
    """Add the runs and the files that MLflow lacks, and return a message on what was done."""
    lock = project.scratch("mlflow.lock")
    lock.parent.mkdir(exist_ok=True)
    with FileLock(lock):
        # DVC's experiments leave copies of their results here, since their folders don't last.
        waiting = sorted(project.scratch("waiting").glob("[0-9a-f]*"))
        present = _present_results(project)
        results = {fingerprint(folder): folder for folder in waiting} | present
        if not results:
            return "Nothing is built yet. Run `dvc repro`."
        # The copy that an experiment runs in has no say in what is current.
        is_a_copy = project.home.resolve() != project.root.resolve()
        message = _mirror(project, results, None if is_a_copy else set(present))
        for folder in waiting:
            shutil.rmtree(folder)
    return message


def tracked_match(
    project: Project,
    name: str,
    game: str,
    params: dict[str, Any],
    play: Callable[[Path], dict[str, Any]],
) -> None:
    """Play a match, and leave it where the next sync finds it.

    `play` saves the games in the file that it is given, and returns the match's report.
    """
    record = Record(name, "match", "match", game, params)
    with publishing(project, project.scratch("matches", str(time.time_ns())), record) as folder:
        report = play(folder / GAMES_FILE)
        for key in ("a", "b", "opening_plies", "elo_is_biased", "sprt"):
            record.params[key] = report.get(key)
        for key, value in report.items():
            if isinstance(value, int | float) and not isinstance(value, bool):
                record.metrics[f"match/{key}"] = value


def _present_results(project: Project) -> dict[str, Path]:
    """The folders of the entries, the report and the tracked matches, by their fingerprints."""
    matches = sorted(project.scratch("matches").glob("[0-9]*"))
    folders = [*built_results(project), project.root / REPORT, *matches]
    return {fingerprint(folder): folder for folder in folders if (folder / RECORD_FILE).is_file()}


def _mirror(project: Project, results: dict[str, Path], current: set[str] | None) -> str:
    store = Store.of(project)
    if last_sync.is_unchanged(store, set(results), current):
        return UP_TO_DATE
    configure_mlflow()
    from noughts.tracking.mirror import mirror_results

    outcome = mirror_results(project, store, results, current)
    if outcome.artifact_folder:
        last_sync.remember(store, outcome.artifact_folder, set(results), current)
    lines = []
    if outcome.added:
        lines.append(f"Added {len(outcome.added)} to MLflow's runs: {', '.join(outcome.added)}.")
    if outcome.restored:
        lines.append(f"Restored the lost files of {', '.join(outcome.restored)}.")
    return "\n".join(lines) or UP_TO_DATE
