import json
import shutil
from itertools import takewhile
from pathlib import Path

from noughts.agents.names import BUILTIN, CHAMPION_SETTINGS, champion_folder
from noughts.agents.store import MODEL_FILE, Stored
from noughts.experiment.project import Project
from noughts.experiment.results import Record, publishing
from noughts.runtime.files import atomic, write_json


def main() -> None:
    """Put each rule set's last result into the package, with a record of its making."""
    project = Project.find().benchmarks()
    last_runs = project.params["champion"]
    record = Record("champion", "agent", "champion", "all", last_runs)
    # The package is no DVC output: the main pipeline depends on it, and would then train it.
    with publishing(project, project.report("champion"), record, ("train/*",)) as folder:
        core_seconds: dict[str, float] = {}
        for game in BUILTIN["champion"].games:
            last, shipped = project.root / last_runs[game], champion_folder(game)
            runs = _lineage(project, last)
            record.uses(game, last)
            record.metrics |= {f"{game}_{key}": value for key, value in runs[-1].metrics.items()}
            core_seconds |= {run.name: run.metrics.get("train/core_seconds", 0) for run in runs}
            with atomic(shipped / MODEL_FILE) as model:
                shutil.copy(last / MODEL_FILE, model)
            write_json(shipped / CHAMPION_SETTINGS, Stored.load(last).details["settings"])
            history, goes_on = shipped / "training_runs.json", runs[0].params.get("start")
            before = json.loads(history.read_bytes()) if goes_on == "models/champion" else {}
            earlier = dict(takewhile(lambda run: run[0] != runs[0].name, before.items()))  # noqa: B023
            write_json(history, earlier | {run.name: run.params for run in runs})
            shutil.copytree(shipped, folder / game)
        record.metrics["train/core_hours"] = sum(core_seconds.values()) / 3600


def _lineage(project: Project, last: Path) -> list[Record]:
    """Back to random weights, or to an agent that is built in."""
    run = Record.load(last)
    start = run.params.get("start") or run.params["net"]
    return [run] if start.startswith("models/") else [*_lineage(project, project.root / start), run]
