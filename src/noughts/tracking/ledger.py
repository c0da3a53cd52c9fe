"""Remembers what MLflow forgets about deleted runs.

`mlflow gc` leaves no trace of a run, so its result would get a new one. And restoring a deleted
experiment brings back all its runs, even those that had been deleted one by one.

A ledger is a file that is named by its hash, and a tag of the experiment holds that name. So a
store that is restored from a copy also goes back to the ledger that it had then.
"""

import hashlib
import json
from dataclasses import dataclass, field

from mlflow import MlflowClient
from mlflow.entities import Experiment

from noughts.support.files import to_json, write_text
from noughts.tracking.store import Store


@dataclass(frozen=True)
class Ledger:
    fingerprints: set[str] = field(default_factory=set)
    """The results that have ever had a whole run in the experiment."""
    deleted_runs: set[str] = field(default_factory=set)
    """The ids of the runs that the last sync found deleted."""

    @classmethod
    def load(cls, store: Store, experiment: Experiment) -> "Ledger":
        """Read the experiment's ledger. One that is lost or damaged counts as empty."""
        file = store.scratch("ledgers", f"{experiment.tags.get(_tag(store))}.json")
        try:
            saved = json.loads(file.read_bytes())
        except (OSError, ValueError):
            return cls()
        return cls(set(saved["fingerprints"]), set(saved["deleted_runs"]))

    def save(self, client: MlflowClient, store: Store, experiment: Experiment) -> None:
        text = to_json(
            {"fingerprints": sorted(self.fingerprints), "deleted_runs": sorted(self.deleted_runs)}
        )
        name = hashlib.sha256(text.encode()).hexdigest()[:16]
        write_text(store.scratch("ledgers", f"{name}.json"), text)
        if experiment.tags.get(_tag(store)) != name:
            client.set_experiment_tag(experiment.experiment_id, _tag(store), name)


def _tag(store: Store) -> str:
    return f"noughts.ledger.{store.owner}"
