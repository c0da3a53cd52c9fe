"""What a stage leaves behind: a folder of files, and a record that describes them.

The record holds no clock time, run id or absolute path, so the same settings give the same bytes,
and its hash identifies the result.
"""

import json
import os
import shutil
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from noughts.experiment.project import Project
from noughts.experiment.sections import FIXED_RESULTS
from noughts.support import git
from noughts.support.errors import NoughtsError
from noughts.support.files import atomic, digest, write_json
from noughts.support.metrics import Curves, Metrics

RECORD_FILE = "record.json"
CHILDREN = "runs"
TRIALS = "trials"
FORMAT = 1
# This param also goes into a committed summary, to say what that was measured on.
SETUP = "setup"
# Each is a column of `dvc metrics show`, and one for every agent in `dvc exp show`.
IN_DVCS_TABLES = (
    "grade/optimal_move_rate",
    "grade/unbeatable",
    "vs_start/elo",
    "vs_start/better",
    "vs_start/worse",
    "vs_mcts/score",
)


@dataclass
class Record:
    name: str
    kind: str
    """`positions`, `dataset`, `agent`, `tournament`, ..."""
    family: str
    """The map of `params.yaml` that holds the entry."""
    game: str
    params: dict[str, Any]
    metrics: Metrics = field(default_factory=dict)
    curves: Curves = field(default_factory=dict)
    inputs: dict[str, dict[str, str]] = field(default_factory=dict)
    """For each role, such as `dataset`, the `name` and `fingerprint` of the result used."""
    files: dict[str, str] = field(default_factory=dict)
    format: int = FORMAT

    @classmethod
    def load(cls, folder: Path) -> "Record":
        try:
            fields = json.loads((folder / RECORD_FILE).read_bytes())
            if fields["format"] > FORMAT:
                raise NoughtsError(f"{folder} was made by a newer Noughts. Upgrade Noughts.")
            return cls(**fields)
        except (KeyError, ValueError, TypeError):
            raise NoughtsError(f"{folder / RECORD_FILE} is damaged. Run `dvc repro`.") from None

    def uses(self, role: str, folder: Path) -> None:
        """Notes that this result was made from the one in that folder, if there is one."""
        # `models/random` is a result for tic-tac-toe alone, though the agent plays any game.
        other_game = folder.name == "random" and self.game != "tictactoe"
        if (folder / RECORD_FILE).is_file() and not other_game:
            self.inputs[role] = {"name": folder.name, "fingerprint": fingerprint(folder)}

    def add_point(self, step: int, metrics: Mapping[str, float]) -> None:
        """Adds a point to each metric's curve. It replaces an earlier point at the same step."""
        for key, value in metrics.items():
            curve = self.curves.setdefault(key, [])
            if curve and curve[-1][0] == step:
                curve.pop()
            curve.append((step, float(value)))

    def finish(self, metrics: Metrics) -> None:
        """Adds the final figures. They are the more thorough, so the curves end at them."""
        self.metrics |= metrics
        for key in metrics.keys() & self.curves.keys():
            last_step, _ = self.curves[key][-1]
            self.curves[key][-1] = (last_step, float(metrics[key]))


def fingerprint(folder: Path) -> str:
    return digest(folder / RECORD_FILE)


def built_results(project: Project) -> list[Path]:
    """Lists the results by `params.yaml`, since a removed entry leaves its folder behind."""
    folders = [project.root / folder for folder in FIXED_RESULTS.values()]
    for listing in project.listings():
        for section in listing.sections:
            for name in listing.names(section):
                folders.append(project.root / listing.folder(section, name))
    return [folder for folder in folders if (folder / RECORD_FILE).is_file()]


def children(folder: Path, kind: str = CHILDREN) -> list[Path]:
    """Lists the results inside an entry's: the points of its grid or its seeds, or its `TRIALS`."""
    found = [path.parent for path in folder.glob(f"{kind}/[0-9]*/{RECORD_FILE}")]
    return sorted(found, key=lambda child: int(child.name))


def circumstances_path(project: Project, folder: Path) -> Path:
    """Names the file for what would make equal results differ: the time taken, and versions."""
    return project.scratch("circumstances", f"{fingerprint(folder)}.json")


def provenance(project: Project) -> dict[str, str]:
    """Says which commit, and which DVC experiment, is running."""
    facts = {}
    if commit := git.commit(project.root):
        edits = git.has_edits(project.root, "src", "agents", project.params_file)
        facts = {"commit": commit, "uncommitted_changes": str(edits).lower()}
    if experiment := os.environ.get("DVC_EXP_NAME"):
        facts["dvc_experiment"] = experiment
    return facts


@contextmanager
def publishing(
    project: Project, folder: Path, record: Record, headlines: tuple[str, ...] = ()
) -> Iterator[Path]:
    """Yields a folder to fill. On leaving, it appears whole at `folder`, with its record.

    The metrics that match a pattern in `headlines` also go into a small file for git.
    """
    started = time.perf_counter()
    made_from = provenance(project)
    for left_by_a_killed_stage in folder.parent.glob(f".{folder.name}.*.partial"):
        shutil.rmtree(left_by_a_killed_stage, ignore_errors=True)
    with atomic(folder) as draft:
        draft.mkdir()
        try:
            yield draft
        except NoughtsError as error:
            raise NoughtsError(f"{record.family}.{record.name}: {error}") from None
        seal(draft, record)
    if headlines:
        _write_metrics(project, folder, record, headlines)
    circumstances = {"seconds": time.perf_counter() - started, "provenance": made_from}
    write_json(circumstances_path(project, folder), circumstances)
    if "dvc_experiment" in made_from:
        # An experiment's folder is thrown away, perhaps before MLflow could be reached.
        with atomic(project.scratch("waiting", fingerprint(folder))) as copy:
            shutil.copytree(folder, copy)


def _write_metrics(
    project: Project, folder: Path, record: Record, headlines: tuple[str, ...]
) -> None:
    if record.kind == "agent" and not project.is_benchmarks:
        headlines = IN_DVCS_TABLES
    shown = {key: record.metrics[key] for key in headline_keys(record.metrics, headlines)}
    summary = _nested(shown)
    # Each figure here is a column of DVC's tables, so a point of a grid gets only the first.
    for key in list(shown)[:1]:
        for label, point in points_by_label(folder, record).items():
            if key in point.metrics:
                summary[label] = {key.partition("/")[2]: round(point.metrics[key], 6)}
    if SETUP in record.params:
        summary[SETUP] = record.params[SETUP]
    write_json(project.report("metrics", f"{record.name}.json"), summary)


def points_by_label(folder: Path, record: Record) -> dict[str, Record]:
    """Loads the points of a result's grid, if it has one, under labels such as `alpha=0.1`."""
    if "grid" not in record.params:
        return {}
    points = map(Record.load, children(folder))
    return {point.name.partition(":")[2]: point for point in points}


def seal(folder: Path, record: Record) -> None:
    """Finishes a result by writing its record, with the hash of each of its files."""
    record.files = {
        path.relative_to(folder).as_posix(): digest(path)
        for path in sorted(folder.rglob("*"))
        if path.is_file()
    }
    write_json(folder / RECORD_FILE, asdict(record))


def headline_keys(keys: Collection[str], patterns: tuple[str, ...]) -> list[str]:
    return [key for pattern in patterns for key in keys if fnmatchcase(key, pattern)]


def _nested(metrics: Metrics) -> dict[str, Any]:
    """Groups the metrics as DVC likes them: `grade/win_rate_x` is `win_rate_x` inside `grade`."""
    nested: dict[str, Any] = {}
    for key, value in metrics.items():
        group, name = key.split("/", 1)
        nested.setdefault(group, {})[name] = round(value, 6)
    return nested


def by_step(curves: Curves) -> dict[int, Metrics]:
    """Turns curves into the metrics of each step, in order."""
    steps: dict[int, Metrics] = {}
    for key, points in curves.items():
        for step, value in points:
            steps.setdefault(step, {})[key] = value
    return dict(sorted(steps.items()))
