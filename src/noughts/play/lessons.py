"""What the terminal and the page share when a person teaches a pupil."""

import os
import re
from dataclasses import asdict
from pathlib import Path
from typing import Any

from noughts.agents.names import Spec
from noughts.agents.store import Stored, is_stored
from noughts.evaluate.exact.grading import grade
from noughts.experiment import lookup
from noughts.experiment.project import Project
from noughts.experiment.results import RECORD_FILE, Record
from noughts.play.pupil import GAME, Pupil
from noughts.support.errors import NoughtsError

FOLDER = "agents"
MAX_LISTED_CHANGES = 9


def new_pupil(start: Spec | None, project: Project | None, **changes: object) -> Pupil:
    """Makes a pupil that knows nothing, or that goes on from an agent."""
    if start is None:
        return Pupil.of(None, {}, **changes)
    agent = lookup.load(start, GAME, project)
    return Pupil.of(agent, _training_settings(start, project), **changes)


def _training_settings(spec: Spec, project: Project | None) -> dict[str, Any]:
    """Finds the settings that made an agent, in its result's record or a saved pupil's file."""
    place = spec.file
    if place is None and project:
        place = project.model(spec.name)
    if place and (place / RECORD_FILE).is_file():
        return Record.load(place).params
    if place and is_stored(place):
        return dict(Stored.load(place).details.get("made_with", {}))
    return {}


def progress_of(before: Pupil, after: Pupil) -> dict[str, Any]:
    """Grades a pupil before and after a lesson, and lists the changed values if they are few."""
    changes = after.changes_since(before)
    return {
        "method": after.settings.algorithm,
        "before": grade(before.agent).figures,
        "after": grade(after.agent).figures,
        "changed": len(changes),
        "changes": list(map(asdict, changes)) if len(changes) <= MAX_LISTED_CHANGES else [],
    }


def save(pupil: Pupil, name: str, root: Path) -> Path:
    """Saves a pupil as a new file, and returns its path from `root`. It replaces nothing."""
    name = name.removesuffix(".npz")
    if not re.fullmatch(r"\w[\w-]{0,63}", name):
        raise NoughtsError("A name is up to 64 letters, digits, `_` or `-`.")
    path = Path(FOLDER, f"{name}.npz")
    if os.path.lexists(root / path):
        raise NoughtsError(f"{path.as_posix()} exists already. Choose another name.")
    pupil.stored().save(root / path)
    return path
