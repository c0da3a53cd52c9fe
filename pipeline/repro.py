"""`dvc repro`, sooner: DVC runs one stage at a time, and takes seconds to find nothing to do."""

import graphlib
import hashlib
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PurePosixPath

import typer

from noughts.experiment.project import Project
from noughts.experiment.sections import SECTIONS
from noughts.games.registry import SOLVED
from noughts.runtime.files import write_text
from noughts.runtime.parallel import default_workers

DVC = sys.executable, "-m", "dvc", "--wait-for-lock", "repro"
OUTPUTS = ("data", "models", "reports", "dvc.lock")
_NO_INPUT = re.compile(r"\.(git|dvc|venv|noughts|\w+_cache)|__pycache__|mlartifacts|mlflow\.db.*")
_OUTSIDE = re.compile(r"(?m)^ *- path:\s+['\"]?(\.\.|/|\w:)")


def main() -> None:
    """Build what is out of date, on every core."""
    project = Project.find()
    root, stamp = project.root, project.scratch("built")
    inputs, outputs = _state(root)
    if inputs and stamp.is_file() and stamp.read_text("utf-8") == inputs + outputs:
        print("No file has changed since the last run.", flush=True)
        raise typer.Exit(subprocess.call([sys.executable, "-m", "pipeline", "track"], cwd=root))
    stamp.unlink(missing_ok=True)
    if default_workers() > 1 and len(waiting := unbuilt_lanes(project)) > 1:
        if status := subprocess.call([*DVC, "builtin"], cwd=root):
            raise typer.Exit(status)
        with ThreadPoolExecutor(len(waiting)) as threads:
            list(threads.map(lambda stages: _run_lane(root, stages), waiting))
    # This checks the lanes' work too, and reports any stage that failed in one.
    if status := subprocess.call([*DVC, "--keep-going"], cwd=root):
        raise typer.Exit(status)
    if (after := _state(root))[0] == inputs and not _OUTSIDE.search(_lock_file(root)):
        write_text(stamp, "".join(after))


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


def _lock_file(root: Path) -> str:
    return (root / "dvc.lock").read_text("utf-8")


def _state(root: Path) -> tuple[str, str]:
    """Hashes of every input's and output's size and times. A link could hide more, so gives none."""
    inputs, outputs, waiting = hashlib.sha256(), hashlib.sha256(), [root]
    while waiting:
        for path in sorted(waiting.pop().iterdir()):
            if _NO_INPUT.fullmatch(path.name):
                continue
            if path.is_symlink():
                return "", ""
            if path.is_dir():
                waiting.append(path)
                continue
            facts, is_output = path.stat(), path.relative_to(root).parts[0] in OUTPUTS
            stamp = path, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns
            (outputs if is_output else inputs).update(ascii(stamp).encode())
    return inputs.hexdigest(), outputs.hexdigest()
