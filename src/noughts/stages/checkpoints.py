"""A learner's last few checkpoints on disk, so that a killed run loses at most one snapshot."""

import hashlib
import json
import shutil
from dataclasses import dataclass
from pathlib import Path

from noughts.agents.store import Stored
from noughts.experiment.project import Project
from noughts.experiment.results import Record
from noughts.experiment.trials import Trial
from noughts.learn.learner import Arrays, Learner, Snapshot
from noughts.support.errors import NoughtsError
from noughts.support.versions import library_version


@dataclass(frozen=True)
class Checkpoints:
    folder: Path
    needed: int

    @classmethod
    def of(cls, project: Project, trial: Trial[Learner]) -> "Checkpoints":
        """Finds a trial's checkpoints. They lie outside DVC's outputs, which DVC deletes."""
        record = trial.record
        # The key covers all that shapes the run, so that none resumes across a change.
        recipe = json.dumps([record.params, record.inputs, library_version()])
        key = hashlib.sha256(recipe.encode()).hexdigest()
        entry_name = record.name.partition(":")[0]
        folder = project.scratch("checkpoints", f"{entry_name}-{key[:16]}")
        return cls(folder, trial.settings.checkpoints_needed)

    def save(self, snapshot: Snapshot, record: Record) -> None:
        details = {"metrics": record.metrics, "curves": record.curves}
        stored = Stored("checkpoint", snapshot.model.game, details, snapshot.checkpoint or {})
        stored.save(self.folder / f"{snapshot.step}.npz")
        for file in self._files()[: -self.needed]:
            file.unlink()

    def restore(self, record: Record) -> list[tuple[int, Arrays]]:
        """Loads the last checkpoints, and their figures into `record`. Damage means a restart."""
        try:
            found = {int(file.stem): Stored.load(file) for file in self._files()[-self.needed :]}
        except NoughtsError:
            self.clear()
            return []
        for stored in found.values():
            record.metrics, record.curves = stored.details["metrics"], stored.details["curves"]
        return [(step, stored.arrays) for step, stored in found.items()]

    def clear(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def _files(self) -> list[Path]:
        return sorted(self.folder.glob("[0-9]*.npz"), key=lambda file: int(file.stem))
