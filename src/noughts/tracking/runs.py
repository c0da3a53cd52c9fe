"""Turns a result's record into an MLflow run."""

import json
import re
import time
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param
from mlflow.exceptions import MlflowException

from noughts.agents.store import MODEL_FILE, damaged
from noughts.experiment.project import Project
from noughts.experiment.results import (
    CHILDREN,
    Record,
    children,
    circumstances_path,
    provenance,
)
from noughts.support.errors import NoughtsError
from noughts.support.files import digest
from noughts.support.metrics import Metrics
from noughts.support.progress import progress
from noughts.tracking.current import mark_current
from noughts.tracking.experiment import PARENT_TAG, connected, open_experiment
from noughts.tracking.models import log_model
from noughts.tracking.store import (
    ENTRY_TAG,
    FINGERPRINT_TAG,
    OWNER_TAG,
    TRAINING_VIEW,
    Store,
)

# A description is a tag, and tags are limited in length.
MAX_LINKS = 30
# MLflow lists metrics by name, so the main ones are repeated under names that come first.
HEADLINES = {
    "0_main/optimal_move_rate": "grade/optimal_move_rate",
    "0_main/unbeatable": "grade/unbeatable",
    "0_main/win_rate_o": "grade/win_rate_o",
    "0_main/win_rate_x": "grade/win_rate_x",
    "0_main/score_vs_mcts": "vs_mcts/score",
}
_TAG_NAMES = {"commit": "mlflow.source.git.commit"}


def add_missing_runs(
    project: Project, store: Store, results: dict[str, Path], current: set[str] | None
) -> list[str]:
    """A result that can't be added is an error, but only once all the others have been."""
    with connected(store) as client:
        mirror, faults = _Mirror(project, client, *open_experiment(client, store)), []
        for key in progress(list(results), "Tracking"):
            try:
                mirror.add(key, results)
            except NoughtsError as error:
                faults.append(error)
            except MlflowException as error:
                if error.error_code != "INVALID_PARAMETER_VALUE":
                    raise
                faults.append(NoughtsError(f"MLflow refuses {results[key].name}: {error.message}"))
        store.synced(client.get_experiment(mirror.experiment).creation_time, mirror.run_ids)
        if current is not None:
            mark_current(client, mirror.experiment, store.owner, current)
    if faults:
        raise faults[0]
    return mirror.added


@dataclass
class _Mirror:
    project: Project
    client: MlflowClient
    experiment: str
    run_ids: dict[str, str | None]
    added: list[str] = field(default_factory=list)

    def add(self, key: str, folders: dict[str, Path]) -> None:
        """Adds a result's run, after those of the results that it links to."""
        if key in self.run_ids or key not in folders:
            return
        record = Record.load(folders[key])
        # A run is made only once, so a damaged file would stay in it.
        for name, expected in record.files.items():
            if not (file := folders[key] / name).is_file() or digest(file) != expected:
                raise damaged(file)
        for used in record.inputs.values():
            self.add(used["fingerprint"], folders)
        noted = circumstances_path(self.project, folders[key])
        # A result that came from DVC's cache or from git has no such notes.
        facts = json.loads(noted.read_bytes()) if noted.is_file() else {}
        made_from = facts.get("provenance") or provenance(self.project)
        timings = {"time/seconds": facts["seconds"]} if facts else {}
        tags = {
            "mlflow.source.name": "noughts match" if record.kind == "match" else "dvc repro",
            "kind": record.kind,
            "family": record.family,
            "game": record.game,
            **{_TAG_NAMES.get(name, name): value for name, value in made_from.items()},
        }
        own_tags = {
            FINGERPRINT_TAG: key,
            OWNER_TAG: Store.of(self.project).owner,
            **self._links(record),
        }
        self.run_ids[key] = self._log(folders[key], tags, own_tags, timings)
        self.added.append(record.name)

    def _log(
        self, folder: Path, tags: dict[str, str], own_tags: dict[str, str], timings: Metrics
    ) -> str:
        """Makes a run, with a child for each seed or point of a grid. They share `tags`."""
        record, now = Record.load(folder), int(time.time() * 1000)
        run = self.client.create_run(
            self.experiment, now, tags | own_tags | {ENTRY_TAG: record.name}, record.name
        )
        run_id = str(run.info.run_id)
        params = {_safe_name(name): _text(value) for name, value in _flatten(record.params)}
        is_a_seed = PARENT_TAG in own_tags and re.search(r"[:,]seed=\d+$", record.name)
        has_model = record.kind == "agent" and MODEL_FILE in record.files and not is_a_seed
        model = log_model(self.client, run, record, folder, params) if has_model else None
        metrics = _metrics(record, timings, now, model)
        self.client.log_batch(run_id, metrics, [Param(*param) for param in params.items()])
        if dataset := record.inputs.get("dataset"):
            self.client.log_inputs(run_id, [_dataset_input(dataset)])
        for part in sorted(folder.iterdir()):
            if part.is_file():
                self.client.log_artifact(run_id, str(part))
            elif part.name != CHILDREN:
                self.client.log_artifacts(run_id, str(part), part.name)
        for child in children(folder):
            self._log(child, tags, {PARENT_TAG: run_id}, {})
        # Runs are made after the work, so their duration is set to that of the stage.
        end = now + int(timings.get("time/seconds", 0) * 1000)
        self.client.set_terminated(run_id, end_time=end)
        return run_id

    def _links(self, record: Record) -> dict[str, str]:
        tags, lines = {}, []
        for role, used in record.inputs.items():
            if run_id := self.run_ids.get(used["fingerprint"]):
                page = f"#/experiments/{self.experiment}/runs/{run_id}?{TRAINING_VIEW}"
                link = f"[{used['name']}]({page})"
                lines.append(f"- {role.split('.')[0]}: {link}")
                tags[_safe_name(f"{role}.run_id")] = run_id
        description = "\n".join(lines[:MAX_LINKS])
        return {**tags, "mlflow.note.content": description} if lines else {}


def _metrics(record: Record, timings: Metrics, now: int, model: str | None) -> list[Metric]:
    """The last point of each is the model's too."""
    curves = {
        key: [(0, value)] for key, value in (record.metrics | timings).items()
    } | record.curves
    curves |= {copy: curves[key] for copy, key in HEADLINES.items() if key in curves}
    return [
        Metric(_safe_key(key), value, now, step, model if step == points[-1][0] else None)
        for key, points in curves.items()
        for step, value in points
    ]


def _dataset_input(dataset: dict[str, str]) -> DatasetInput:
    source = json.dumps({"uri": f"data/{dataset['name']}"})
    return DatasetInput(
        Dataset(dataset["name"], dataset["fingerprint"][:12], "local", source),
        [InputTag("mlflow.data.context", "training")],
    )


def _flatten(params: dict[str, object]) -> Iterator[tuple[str, object]]:
    for name, value in params.items():
        if isinstance(value, dict):
            yield from ((f"{name}.{key}", inner) for key, inner in value.items())
        else:
            yield name, value


def _safe_key(key: str) -> str:
    """MLflow refuses most punctuation, which a player such as `mcts:simulations=10` has."""
    group, name = key.split("/", 1)
    safe = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    # The hash keeps apart two names that differ only in what was replaced or cut off.
    return key if safe == name else f"{group}/{safe[:150]}_{zlib.crc32(name.encode()):08x}"


def _safe_name(name: str) -> str:
    """Of a param or a tag, which may be a user's."""
    if re.fullmatch(r"[\w -]+([./][\w -]+)*", name) and len(name) <= 250:
        return name
    safe = re.sub(r"[^A-Za-z0-9_.-]|\.\.+|^\.", "_", name)
    return f"{safe[:200]}_{zlib.crc32(name.encode()):08x}"


def _text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)
