"""Gives each result one whole run in the experiment, and keeps that run's files in place."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from mlflow import MlflowClient
from mlflow.entities import Experiment, Run
from mlflow.exceptions import MlflowException

from noughts.experiment.project import Project
from noughts.experiment.results import TRIALS, Record, children, circumstances_path, provenance
from noughts.support.errors import NoughtsError
from noughts.support.metrics import Metrics
from noughts.support.progress import progress
from noughts.tracking import artifacts, entities, tags
from noughts.tracking.connection import connected
from noughts.tracking.experiment import open_experiment
from noughts.tracking.inventory import Inventory, is_active, is_whole
from noughts.tracking.labels import label_runs
from noughts.tracking.ledger import Ledger
from noughts.tracking.moves import artifact_folder
from noughts.tracking.runs import RunWriter, Tags
from noughts.tracking.store import TRAINING_VIEW, Store

# A run's description is a tag, and tags are limited in length.
MAX_LINKS = 30


@dataclass
class Outcome:
    artifact_folder: Path | None = None
    """Where the experiment's files are, if that is on this machine."""
    added: list[str] = field(default_factory=list)
    """The names of the results that got a run."""
    restored: list[str] = field(default_factory=list)
    """The names of the results whose runs had lost files."""


def mirror_results(
    project: Project, store: Store, results: dict[str, Path], current: set[str] | None
) -> Outcome:
    """Mirror the results, which are given by their fingerprints, and label the current ones.

    A result that can't be mirrored raises an error, but only once the others are done.
    """
    errors = []
    with connected(store) as client:
        experiment = open_experiment(client, store)
        mirror = _Mirror(project, store, client, experiment, results)
        for fingerprint in progress(list(results), "Tracking"):
            try:
                mirror.ensure_run(fingerprint)
            except NoughtsError as error:
                errors.append(error)
            except MlflowException as error:
                if error.error_code != "INVALID_PARAMETER_VALUE":
                    raise
                name = results[fingerprint].name
                errors.append(NoughtsError(f"MLflow refuses {name}: {error.message}"))
        mirror.finish(current)
    if errors:
        raise errors[0]
    return mirror.outcome


class _Mirror:
    def __init__(
        self,
        project: Project,
        store: Store,
        client: MlflowClient,
        experiment: Experiment,
        results: dict[str, Path],
    ) -> None:
        self.outcome = Outcome(artifact_folder(experiment))
        self._project = project
        self._store = store
        self._client = client
        self._experiment = experiment
        self._results = results
        self._inventory = Inventory(client, experiment.experiment_id)
        self._ledger = Ledger.load(store, experiment)
        self._done: set[str] = set()
        # These hold runs by fingerprint. A deleted run counts as whole: someone wanted it gone.
        self._whole: dict[str, Run] = {}
        self._half_made: dict[str, Run] = {}
        # If a result has several runs, an active one comes last here, and so is the one kept.
        for run in sorted(self._inventory.of_results(), key=is_active):
            fingerprint = run.data.tags[tags.FINGERPRINT]
            if is_whole(run):
                self._whole[fingerprint] = run
            elif self._is_ours_to_change(run):
                self._half_made[fingerprint] = run

    def ensure_run(self, fingerprint: str) -> None:
        """See that a result has a run with all its files, unless the user has deleted the run."""
        if fingerprint in self._done or fingerprint not in self._results:
            return
        self._done.add(fingerprint)
        folder = self._results[fingerprint]
        if run := self._whole.get(fingerprint):
            if self._is_ours_to_change(run) and self._restore(run, folder):
                self.outcome.restored.append(Record.load(folder).name)
        elif fingerprint not in self._ledger.fingerprints:
            self._add(fingerprint, folder)

    def finish(self, current: set[str] | None) -> None:
        inventory = self._inventory
        if self.outcome.added:
            inventory = Inventory(self._client, self._experiment.experiment_id)
        deleted = {run.info.run_id for run in inventory.runs if not is_active(run)}
        ledger = Ledger(self._ledger.fingerprints | set(self._whole), deleted)
        ledger.save(self._client, self._store, self._experiment)
        if current is not None:
            label_runs(self._client, inventory, self._store.owner, current)

    def _is_ours_to_change(self, run: Run) -> bool:
        """Whether the run is active, and was not made by another project that shares the store."""
        return is_active(run) and run.data.tags.get(tags.OWNER) == self._store.owner

    def _add(self, fingerprint: str, folder: Path) -> None:
        record = Record.load(folder)
        artifacts.require_whole_files(folder, record)
        # The runs that this one links to must exist first.
        for used in record.inputs.values():
            if used["fingerprint"] not in self._whole:
                self.ensure_run(used["fingerprint"])
        made_from, timings = self._circumstances(folder)
        shared_tags = _shared_tags(record, made_from)
        own_tags = {
            tags.FINGERPRINT: fingerprint,
            tags.OWNER: self._store.owner,
            tags.LEVEL: "entry",
            **self._links(record),
        }
        writer = RunWriter(
            self._client, self._experiment.experiment_id, self._inventory, shared_tags
        )
        run = self._half_made.get(fingerprint) or writer.create(record, own_tags)
        writer.fill(run, folder, timings, [])
        self._whole[fingerprint] = run
        self.outcome.added.append(record.name)

    def _restore(self, run: Run, folder: Path) -> bool:
        """Put back the lost files of a run and of its children. Return whether any were lost."""
        record = Record.load(folder)
        restored = [artifacts.restore_files(self._client, run.info.run_id, folder, record)]
        if model := self._inventory.model_of(run):
            restored.append(artifacts.restore_model(self._client, model, folder, record))
        parts = [*children(folder), *children(folder, TRIALS)]
        folders = {Record.load(part).name: part for part in parts}
        for child in filter(is_active, self._inventory.children_of(run)):
            if part := folders.get(self._inventory.result_name(child)):
                restored.append(self._restore(child, part))
        return any(restored)

    def _circumstances(self, folder: Path) -> tuple[dict[str, str], Metrics]:
        """The commit and the DVC experiment that made a result, and how long that took."""
        file = circumstances_path(self._project, folder)
        if file.is_file():
            noted = json.loads(file.read_bytes())
            made_from = noted.get("provenance") or self._present_commit()
            return made_from, {"time/seconds": noted["seconds"]}
        # A result that came from DVC's cache or from git has no such notes.
        return self._present_commit(), {}

    def _present_commit(self) -> dict[str, str]:
        facts = provenance(self._project)
        facts.pop(tags.DVC_EXPERIMENT, None)  # It is running this sync, but made no such result.
        return facts

    def _links(self, record: Record) -> Tags:
        """A tag for each run that the result was built from, and a description with links."""
        links = {}
        lines = []
        for role, used in record.inputs.items():
            if run := self._whole.get(used["fingerprint"]):
                page = f"#/experiments/{run.info.experiment_id}/runs/{run.info.run_id}"
                lines.append(f"- {role.split('.')[0]}: [{used['name']}]({page}?{TRAINING_VIEW})")
                links[entities.safe_name(f"{role}.run_id")] = run.info.run_id
        if lines:
            links[tags.DESCRIPTION] = "\n".join(lines[:MAX_LINKS])
        return links


def _shared_tags(record: Record, made_from: dict[str, str]) -> Tags:
    shared = {
        tags.SOURCE: "noughts match" if record.kind == "match" else tags.PIPELINE,
        tags.ENTRY: record.name,
        tags.FAMILY: record.family,
        "kind": record.kind,
        "game": record.game,
        **made_from,
    }
    if "commit" in shared:
        shared[tags.COMMIT] = shared.pop("commit")
    if tags.DVC_EXPERIMENT in shared:
        # A sync in the project's own folder will say so if the project has this result.
        shared[tags.CURRENT] = "false"
    return shared
