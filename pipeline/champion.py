import shutil
from pathlib import Path

from noughts.agents.names import BUILTIN, champion_folder
from noughts.agents.store import MODEL_FILE
from noughts.experiment.project import Project
from noughts.experiment.results import Record, publishing
from noughts.runtime.files import atomic, write_json
from noughts.runtime.settings import NOTHING


def main() -> None:
    """Put each rule set's last training run into the package, with a record of its making."""
    project = Project.find().benchmarks()
    last_runs = project.params["champion"]
    record = Record("champion", "agent", "champion", "all", last_runs)
    # The package is no DVC output: the main pipeline depends on it, and would then train it.
    with publishing(project, project.report("champion"), record, ("train/*",)) as folder:
        core_seconds: dict[str, float] = {}
        for game in BUILTIN["champion"].games:
            last = project.root / last_runs[game]
            runs = _lineage(project, last)
            record.uses(game, last)
            record.metrics |= {f"{game}_{key}": value for key, value in runs[-1].metrics.items()}
            core_seconds |= {run.name: run.metrics["train/core_seconds"] for run in runs}
            with atomic(champion_folder(game) / MODEL_FILE) as shipped:
                shutil.copy(last / MODEL_FILE, shipped)
            write_json(
                champion_folder(game) / "training_runs.json", {run.name: run.params for run in runs}
            )
            shutil.copytree(champion_folder(game), folder / game)
        record.metrics["train/core_hours"] = sum(core_seconds.values()) / 3600


def _lineage(project: Project, last: Path) -> list[Record]:
    run = Record.load(last)
    start = run.params["start"]
    return [run] if start == NOTHING else [*_lineage(project, project.root / start), run]
