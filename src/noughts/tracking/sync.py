"""Gives each result one MLflow run. A stage that DVC skips logs nothing, so this is done apart."""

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
        built = built_results(project) + [at for at in others if (at / RECORD_FILE).is_file()]
        results = {fingerprint(folder): folder for folder in (*waiting, *built)}
        # The copy that an experiment runs in has no say in what is current.
        current = set(map(fingerprint, built)) if store.home == project.root.resolve() else None
        if not results:
            return "Nothing is built yet. Run `dvc repro`."
        store.follow_move()
        store.note_deleted_runs()
        if not store.is_up_to_date(set(results), current):
            store.get_ready()
            from noughts.tracking.runs import add_missing_runs

            added = add_missing_runs(project, store, results, current)
        for folder in waiting:
            shutil.rmtree(folder)
    if not added:
        return "MLflow is up to date."
    return f"Added {len(added)} to MLflow's runs: {', '.join(added)}."


def tracked_match(
    project: Project,
    name: str,
    game: str,
    params: dict[str, Any],
    play: Callable[[Path], dict[str, Any]],
) -> None:
    """Leaves a match where the next sync finds it. `play` saves its games, and gives its report."""
    record = Record(name, "match", "match", game, params)
    with publishing(project, project.scratch("matches", str(time.time_ns())), record) as folder:
        report = play(folder / GAMES_FILE)
        record.params |= {
            key: report.get(key) for key in ("a", "b", "opening_plies", "elo_is_biased", "sprt")
        }
        record.metrics = {f"match/{k}": v for k, v in report.items() if type(v) in (int, float)}
