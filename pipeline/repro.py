"""`dvc repro`, sooner: DVC runs one stage at a time, and takes seconds to find nothing to do."""

import graphlib
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PurePosixPath

import typer

from noughts.experiment.project import Project
from noughts.experiment.sections import SECTIONS
from noughts.games.registry import SOLVED
from noughts.runtime.files import digest, write_text
from noughts.runtime.parallel import default_workers
from pipeline import stamp

DVC = sys.executable, "-m", "dvc", "--wait-for-lock", "repro"


def main() -> None:
    """Build what is out of date, on every core."""
    project, started = Project.find(), time.time_ns()
    if stamp.is_unchanged(project):
        print("Nothing that a stage reads or writes has changed.", flush=True)
        _call(project.root, sys.executable, "-m", "pipeline", "track")
        return
    _check_params(project)
    if default_workers() > 1 and len(lanes := unbuilt_lanes(project)) > 1:
        _call(project.root, *DVC, "builtin")
        with ThreadPoolExecutor(len(lanes)) as threads:
            list(threads.map(lambda stages: _run_lane(project.root, stages), lanes))
    # This checks the lanes' work too, and reports any stage that failed in one.
    _call(project.root, *DVC, "--keep-going")
    stamp.note(project, started)


def _check_params(project: Project) -> None:
    """DVC parses params.yaml before any stage runs, and its messages don't name the mistake."""
    checked, params = project.scratch("checked"), digest(project.root / project.params_file)
    if not (checked.is_file() and checked.read_text("utf-8") == params):
        _call(project.root, sys.executable, "-m", "pipeline", "check")
        write_text(checked, params)


def _call(root: Path, *command: str) -> None:
    if status := subprocess.call(command, cwd=root):
        raise typer.Exit(status)


def unbuilt_lanes(project: Project) -> list[list[str]]:
    """Lists of stages, each in an order that works, of which none needs another list's."""
    stages = {
        project.folder(section, name): (section, name)
        for section in project.sections
        if SECTIONS[section].makes != "tournament"
        for name in project.names(section)
    }
    lane_of, needs = dict[str, str | None](), dict[str, set[str]]()
    for folder, (section, name) in stages.items():
        entry = SECTIONS[section].defaults | (project.params[section][name] or {})
        paths = [
            PurePosixPath(os.path.normpath(entry[key]).replace(os.sep, "/"))
            for key in SECTIONS[section].needs
        ]
        needs[folder] = {str(at) for path in paths for at in (path, *path.parents)} & stages.keys()
        is_long = section in ("selfplay", "deep_rl")
        lane_of[folder] = section if is_long else "solved" if entry["game"] in SOLVED else "others"
    lanes: dict[str | None, list[str]] = {}
    for folder in graphlib.TopologicalSorter(needs).static_order():
        if any(lane_of[needed] != lane_of[folder] for needed in needs[folder]):
            lane_of[folder] = None
        lanes.setdefault(lane_of[folder], []).append(folder)
    return [
        ["@".join(stages[folder]) for folder in folders]
        for lane, folders in lanes.items()
        if lane and not all((project.root / folder).exists() for folder in folders)
    ]


def _run_lane(root: Path, stages: list[str]) -> None:
    """Its output goes through a pipe, since progress bars would draw over each other."""
    command = [*DVC, "--single-item", *stages]
    with subprocess.Popen(
        command, cwd=root, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as dvc:
        for line in dvc.stdout or ():
            sys.stdout.buffer.write(line)
            sys.stdout.buffer.flush()
