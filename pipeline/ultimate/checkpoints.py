"""Self-play's last few generations on disk, so that a killed run loses at most one."""

import hashlib
import json
import shutil
from dataclasses import dataclass
from pathlib import Path

from noughts.core.errors import NoughtsError
from noughts.core.files import code_digest
from noughts.core.project import Project
from noughts.core.results import Metrics, Record
from noughts.core.store import Stored
from noughts.ultimate.learners.selfplay import Generation
from noughts.ultimate.learners.selfplay_games import Experience


@dataclass(frozen=True)
class Checkpoints:
    folder: Path
    window: int

    @classmethod
    def of(cls, project: Project, record: Record) -> "Checkpoints":
        """Kept outside DVC's outputs, which DVC deletes, and keyed on all that shapes the run."""
        recipe = json.dumps([record.params, record.inputs, code_digest("core", "ultimate")])
        key = hashlib.sha256(recipe.encode()).hexdigest()[:16]
        entry = record.name.partition(":")[0]
        return cls(project.scratch("checkpoints", f"{entry}-{key}"), record.params["window"])

    def save(self, generation: Generation, history: list[Metrics]) -> None:
        arrays = {**generation.weights, **generation.experience._asdict()}
        Stored("checkpoint", "", {"history": history}, arrays).save(self._path(generation.number))
        self._path(generation.number - self.window).unlink(missing_ok=True)

    def load(self) -> tuple[list[Generation], list[Metrics]]:
        """The last generations, and the metrics of all so far. Damaged ones mean a fresh start."""
        last = max((int(path.stem) for path in self.folder.glob("[0-9]*.npz")), default=0)
        generations, history = [], []
        for number in range(max(last - self.window, 0) + 1, last + 1):
            try:
                stored = Stored.load(self._path(number))
            except NoughtsError:
                self.clear()
                return [], []
            arrays, history = stored.arrays, stored.details["history"]
            experience = Experience(arrays.pop("states"), arrays.pop("targets"))
            generations.append(Generation(number, arrays, experience, history[-1]))
        return generations, history

    def clear(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def _path(self, number: int) -> Path:
        return self.folder / f"{number}.npz"
