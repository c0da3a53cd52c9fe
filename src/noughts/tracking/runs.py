"""Writes one result's run, with a child for each seed, point or trial, and its model.

Each step can be repeated, so a run that a killed sync left half made is finished in place, and
nothing ever has to be deleted.
"""

import time
from dataclasses import dataclass
from pathlib import Path

from mlflow import MlflowClient
from mlflow.entities import LoggedModel, LoggedModelOutput, LoggedModelStatus, Param, Run

from noughts.agents.store import MODEL_FILE
from noughts.experiment.results import RECORD_FILE, TRIALS, Record, children
from noughts.support.metrics import Metrics
from noughts.tracking import artifacts, entities, tags
from noughts.tracking.inventory import Inventory, is_active
from noughts.tracking.labels import experiment_label
from noughts.tracking.models import MODEL_NAME, packed_model

Tags = dict[str, str]


@dataclass(frozen=True)
class RunWriter:
    client: MlflowClient
    experiment_id: str
    inventory: Inventory
    """What the experiment held before this sync wrote anything."""
    shared_tags: Tags
    """The tags that the result's run and all its children have."""

    def create(self, record: Record, own_tags: Tags, start_time: int | None = None) -> Run:
        """Make an empty run for a result, or for a part of it."""
        run_tags = self.shared_tags | own_tags | {tags.RESULT_NAME: record.name}
        name = experiment_label(record.name, run_tags)
        start_time = start_time or int(time.time() * 1000)
        return self.client.create_run(self.experiment_id, start_time, run_tags, name)

    def fill(self, run: Run, folder: Path, timings: Metrics, model_ids: list[str]) -> None:
        """Log all that the result in `folder` holds, and end the run.

        `model_ids` are the models of the runs above this one that hold this result's agent.
        """
        record = Record.load(folder)
        run_id = run.info.run_id
        start_time = run.info.start_time

        params = [Param(name, value) for name, value in entities.params_of(record).items()]
        self.client.log_batch(run_id, entities.run_metrics(record, timings, start_time), params)
        if dataset := record.inputs.get("dataset"):
            used = entities.dataset_input(dataset["name"], dataset["fingerprint"])
            self.client.log_inputs(run_id, [used])
        files = artifacts.own_files(record) | {RECORD_FILE}
        artifacts.upload_files(self.client, run_id, folder, files)

        is_a_seed = run.data.tags.get(tags.LEVEL) == "seed"
        if record.kind == "agent" and MODEL_FILE in record.files and not is_a_seed:
            model_ids = [*model_ids, self._log_model(run, folder, record)]
        self._fill_children(run, children(folder, TRIALS), tags.TRIAL, {})
        if parts := children(folder):
            level = "point" if "grid" in record.params else "seed"
            self._fill_children(run, parts, level, {_playing_part(folder): model_ids})
        else:
            # A model is one seed's agent, so it gets that seed's figures, and never a mean.
            for model_id in model_ids:
                self.client.log_batch(run_id, entities.model_metrics(record, model_id, start_time))

        # A run is made after the work, so it is given the duration of its stage.
        duration = int(timings.get("time/seconds", 0) * 1000)
        self.client.set_terminated(run_id, end_time=start_time + duration)

    def _fill_children(
        self, run: Run, folders: list[Path], level: str, model_ids: dict[Path | None, list[str]]
    ) -> None:
        """Give each of those results a child run. `model_ids` has the playing one's models."""
        children_so_far = self.inventory.children_of(run)
        begun = {self.inventory.result_name(child): child for child in children_so_far}
        own_tags = {tags.PARENT: run.info.run_id, tags.LEVEL: level}
        # MLflow lists the newest run first. A search for an entry must find the parent, which has
        # the model, before its children, so they start a millisecond before it.
        start_time = run.info.start_time - 1
        for folder in folders:
            record = Record.load(folder)
            child = begun.get(record.name) or self.create(record, own_tags, start_time)
            if is_active(child):
                self.fill(child, folder, {}, model_ids.get(folder, []))

    def _log_model(self, run: Run, folder: Path, record: Record) -> str:
        """Log the result's agent, which then loads as `runs:/RUN_ID/model`, and return its id."""
        model = self.inventory.model_of(run) or self._create_model(run, folder, record)
        outputs = run.outputs.model_outputs if run.outputs else []
        if model.model_id not in [output.model_id for output in outputs]:
            self.client.log_outputs(run.info.run_id, [LoggedModelOutput(model.model_id, 0)])
        with packed_model(folder, record.game) as path:
            self.client.log_model_artifacts(model.model_id, path)
        self.client.finalize_logged_model(model.model_id, LoggedModelStatus.READY)
        return str(model.model_id)

    def _create_model(self, run: Run, folder: Path, record: Record) -> LoggedModel:
        while part := _playing_part(folder):
            folder = part
        return self.client.create_logged_model(
            self.experiment_id,
            MODEL_NAME,
            run.info.run_id,
            tags={tags.RESULT_NAME: record.name, tags.ENTRY: self.shared_tags[tags.ENTRY]},
            params=entities.params_of(Record.load(folder)),
        )


def _playing_part(folder: Path) -> Path | None:
    """The seed or the point that stands for the result, which has a copy of its files."""
    record = Record.load(folder)
    chosen_point = record.params.get("plays", {}) if "grid" in record.params else {}
    same_files = []
    for part in children(folder):
        inner = Record.load(part)
        if all(record.files.get(name) == inner.files[name] for name in artifacts.own_files(inner)):
            # Two points may have made the same files, and still differ in their settings.
            if all(inner.params.get(key) == value for key, value in chosen_point.items()):
                return part
            same_files.append(part)
    return same_files[0] if same_files else None
