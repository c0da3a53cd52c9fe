"""What the terminal and the page share when a person teaches a pupil."""

import os
import re
from contextlib import closing
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from noughts.agents.agent import Agent
from noughts.agents.names import Spec
from noughts.agents.network import NetworkAgent
from noughts.agents.store import Stored, is_stored
from noughts.agents.table import TableAgent
from noughts.evaluate.exact.grading import grade
from noughts.experiment import lookup
from noughts.experiment.project import Project
from noughts.experiment.results import RECORD_FILE, Record
from noughts.guests.agent import OwnAgent
from noughts.play.pupil import GAME, Pupil
from noughts.support.errors import NoughtsError

FOLDER = "agents"
MAX_LISTED_CHANGES = 9


def new_pupil(start: Spec | None, project: Project | None, **changes: object) -> Pupil:
    """Makes a pupil that knows nothing, or that goes on from an agent."""
    if start is None:
        return Pupil.of(None, {}, **changes)
    agent = lookup.load(start, GAME, project)
    origin = _origin(start, project)
    # A saved pupil goes on as if it had never stopped. Other agents' steps are too short to show.
    if changes.get("alpha") is None:
        changes["alpha"] = origin.get("alpha")
    pupil = Pupil.of(agent, origin.get("made_with", {}), **changes)
    return replace(pupil, lessons=origin.get("lessons", 0))


def can_start_from(agent: Agent) -> bool:
    """Finds out whether an agent has a value for every move, which a pupil can go on from."""
    if isinstance(agent, OwnAgent):
        # To ask a user's code about every position is slow, so only code with values is asked.
        with closing(agent.fresh(agent.seed)) as copy:
            if "values" not in copy.call("its values", "offers"):
                return False
    elif not isinstance(agent, TableAgent | NetworkAgent):
        # A search or a program gives only its moves.
        return False
    try:
        Pupil.of(agent, {})
    except NoughtsError:
        return False
    return True


def _origin(spec: Spec, project: Project | None) -> dict[str, Any]:
    """Finds how an agent was made, in its result's record or a saved pupil's file."""
    place = spec.file
    if place is None and project:
        place = project.model(spec.name)
    if place and (place / RECORD_FILE).is_file():
        return {"made_with": Record.load(place).params}
    if place and is_stored(place):
        return Stored.load(place).details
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
