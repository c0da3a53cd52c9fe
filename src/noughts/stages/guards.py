"""Keeps an entry from depending on anything that DVC does not know of."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from noughts.experiment.own_files import OwnFiles
from noughts.experiment.project import Project
from noughts.support.errors import NoughtsError
from noughts.support.reads import only_reading


@contextmanager
def only_what_it_declares(project: Project, section: str, name: str) -> Iterator[None]:
    if name not in project.names(section):
        # Reading the entry says so, and suggests another.
        yield
        return
    own = OwnFiles(project, section, name)
    _require_built(own)
    was_built = False
    try:
        with only_reading(project.root, [*own.named, *own.declared], own.deps):
            yield
            was_built = True
    except NoughtsError as error:
        if not was_built:
            raise
        shutil.rmtree(project.root / project.folder(section, name))
        raise NoughtsError(f"{section}.{name}: {error}") from None


def _require_built(own: OwnFiles) -> None:
    """DVC does not know that a result in `deps` must be built first, so this asks whether it is."""
    stages = [f"{entry.section}@{entry.name}" for entry in own.results_needed()]
    if not stages or "DVC_ROOT" not in os.environ or own.project.is_benchmarks:
        return
    command = [sys.executable, "-m", "dvc", "--wait-for-lock", "status", "--json", *stages]
    status = subprocess.run(command, cwd=own.project.root, capture_output=True, text=True)
    stale = stages if status.returncode else list(json.loads(status.stdout))
    if stale:
        raise NoughtsError(
            f"{own.section}.{own.name}: what it takes is out of date. Run "
            f"`dvc repro {' '.join(stale)}` first."
        )
