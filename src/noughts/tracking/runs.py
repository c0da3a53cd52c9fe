"""Turns a result's record into an MLflow run."""

import json
import re
import time
import zlib
from collections.abc import Iterator
from pathlib import Path

from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param, Run, ViewType
from mlflow.exceptions import MlflowException
from sqlalchemy.exc import SQLAlchemyError

from noughts.core.errors import NoughtsError
from noughts.core.progress import progress
from noughts.core.project import Project
from noughts.core.results import Metrics, Record, circumstances_path, fingerprint, provenance
from noughts.tracking.store import EXPERIMENT, FINGERPRINT_TAG, TRAINING_VIEW, Store

# A description is a tag, and tags are limited in length.
MAX_LINKS = 30
_TAG_NAMES = {"commit": "mlflow.source.git.commit"}


def add_missing_runs(project: Project, store: Store, results: list[Path]) -> list[str]:
    try:
        mirror = _Mirror(project, store)
        waiting = {fingerprint(folder): folder for folder in results}
        for key in progress(list(waiting), "Tracking"):
            mirror.add(key, waiting)
        return mirror.added
    except (MlflowException, SQLAlchemyError, ImportError) as error:
        cause = str(error).splitlines()[0][:200]
        raise NoughtsError(
            f"MLflow could not store the runs: {cause}\n"
            "The results are safe on disk. Run `noughts track` once the store is back, "
            "or once a damaged mlflow.db is moved away."
        ) from None


class _Mirror:
    def __init__(self, project: Project, store: Store) -> None:
        self.project = project
        self.client = MlflowClient(store.uri)
        self.experiment = self._open_experiment(store)
        self.added: list[str] = []
        self.run_ids: dict[str, str] = {}
        for run in self._all_runs():
            if key := run.data.tags.get(FINGERPRINT_TAG):
                # A finished run counts even if it was deleted: someone wanted it gone.
                if run.info.status == "FINISHED":
                    self.run_ids[key] = run.info.run_id
                elif run.info.lifecycle_stage == "active":
                    self.client.delete_run(run.info.run_id)

    def add(self, key: str, folders: dict[str, Path]) -> None:
        """Adds a result's run, after those of the results that it links to."""
        if key in self.run_ids or key not in folders:
            return
        record = Record.load(folders[key])
        for used in record.inputs.values():
            self.add(used["fingerprint"], folders)
        noted = circumstances_path(self.project, folders[key])
        # A result that came from DVC's cache or from git has no such notes.
        facts = json.loads(noted.read_bytes()) if noted.is_file() else {}
        made_from = facts.get("provenance") or provenance(self.project)
        timings = {"time/seconds": facts["seconds"]} if facts else {}
        tags = {
            "mlflow.source.name": "noughts match" if record.kind == "match" else "dvc repro",
            FINGERPRINT_TAG: key,
            "kind": record.kind,
            "family": record.family,
            "game": record.game,
            **{_TAG_NAMES.get(name, name): value for name, value in made_from.items()},
            **self._links(record),
        }
        # Runs are made after the work, so their duration is set to that of the stage.
        now = int(time.time() * 1000)
        run_id = self.client.create_run(self.experiment, now, tags, record.name).info.run_id
        params = [Param(name, _text(value)) for name, value in _flatten(record.params)]
        self.client.log_batch(run_id, _metrics(record, timings, now), params)
        if dataset := record.inputs.get("dataset"):
            self.client.log_inputs(run_id, [_dataset_input(dataset)])
        self.client.log_artifacts(run_id, str(folders[key]))
        self.client.set_terminated(
            run_id, end_time=now + int(timings.get("time/seconds", 0) * 1000)
        )
        self.run_ids[key] = run_id
        self.added.append(record.name)

    def _open_experiment(self, store: Store) -> str:
        experiment = self.client.get_experiment_by_name(EXPERIMENT)
        if experiment is None:
            # Without this tag the UI opens on its pages for language models.
            tags = {"mlflow.experimentKind": "custom_model_development"}
            return self.client.create_experiment(EXPERIMENT, store.artifact_location, tags)
        if experiment.lifecycle_stage == "deleted":
            self.client.restore_experiment(experiment.experiment_id)
        return str(experiment.experiment_id)

    def _all_runs(self) -> Iterator[Run]:
        token = None
        while True:
            page = self.client.search_runs(
                [self.experiment], run_view_type=ViewType.ALL, page_token=token
            )
            yield from page
            if not (token := page.token):
                return

    def _links(self, record: Record) -> dict[str, str]:
        tags, lines = {}, []
        for role, used in record.inputs.items():
            if run_id := self.run_ids.get(used["fingerprint"]):
                page = f"#/experiments/{self.experiment}/runs/{run_id}?{TRAINING_VIEW}"
                link = f"[{used['name']}]({page})"
                lines.append(f"- {role.split('.')[0]}: {link}")
                tags[f"{role}.run_id"] = run_id
        description = "\n".join(lines[:MAX_LINKS])
        return {**tags, "mlflow.note.content": description} if lines else {}


def _metrics(record: Record, timings: Metrics, now: int) -> list[Metric]:
    curves = {
        key: [(0, value)] for key, value in (record.metrics | timings).items()
    } | record.curves
    return [
        Metric(_safe_key(key), value, now, step) for key in curves for step, value in curves[key]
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


def _text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)
