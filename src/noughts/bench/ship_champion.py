"""The stage that puts a newly trained champion into the package."""

import json
import shutil
from pathlib import Path
from typing import Any

from noughts.agents.names import BUILTIN, CHAMPION_SETTINGS, champion_folder
from noughts.agents.searching import SearchAgent
from noughts.agents.store import MODEL_FILE
from noughts.experiment.project import Project
from noughts.experiment.results import Record, publishing
from noughts.guests.opening import load_agent
from noughts.support.files import atomic, write_json

Runs = dict[str, dict[str, Any]]


def ship_champion(project: Project) -> None:
    """Put each rule set's last result into the package, with a record of its making."""
    last_runs = project.params["champion"]
    record = Record("champion", "agent", "champion", "all", last_runs)
    # The package is no DVC output: the main pipeline depends on it, and would then train it.
    with publishing(project, project.report("champion"), record, ("train/*",)) as folder:
        core_seconds = 0.0
        for game in BUILTIN["champion"]:
            last = project.root / last_runs[game]
            shipped = champion_folder(game)
            record.uses(game, last)
            history = shipped / "training_runs.json"
            if last_runs[game] != "models/champion":
                runs = _lineage(project, last)
                record.metrics |= {f"{game}_{key}": x for key, x in runs[-1].metrics.items()}
                with atomic(shipped / MODEL_FILE) as model:
                    shutil.copy(last / MODEL_FILE, model)
                agent = load_agent(last, game)
                assert isinstance(agent, SearchAgent)
                write_json(shipped / CHAMPION_SETTINGS, agent.config.as_dict())
                before = json.loads(history.read_bytes())
                write_json(history, continued(before, dict(map(_account, runs))))
            accounts = json.loads(history.read_bytes()).values()
            core_seconds += sum(run.get("core_seconds", 0) for run in accounts)
            shutil.copytree(shipped, folder / game)
        record.metrics["train/core_hours"] = core_seconds / 3600


def continued(before: Runs, runs: Runs) -> Runs:
    """Return the champion's history with new runs, which replace it unless they go on from it."""
    first_name, first = next(iter(runs.items()))
    if first.get("start", first.get("net")) != "models/champion":
        return runs
    history = {}
    for name, run in before.items():
        # Runs that were shipped before replace only themselves.
        if (name, run) == (first_name, first):
            break
        free_name = f"{name}_of_{run['commit'][:7]}" if name in runs else name
        history[free_name] = run
    return history | runs


def _account(run: Record) -> tuple[str, dict[str, Any]]:
    return run.name, run.params | {"core_seconds": round(run.metrics["train/core_seconds"])}


def _lineage(project: Project, last: Path) -> list[Record]:
    """Return the runs that led to this one, from random weights or from a built-in agent on."""
    run = Record.load(last)
    sources = (run.params[key] for key in ("start", "net", "book") if key in run.params)
    earlier = (source for source in sources if not source.startswith("models/"))
    return [*(one for source in earlier for one in _lineage(project, project.root / source)), run]
