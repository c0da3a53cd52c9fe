"""Finds the seeds of an entry on disk, or of a past run in MLflow."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from noughts.experiment.groups import Group, groups_in
from noughts.experiment.lookup import names
from noughts.experiment.project import Project
from noughts.experiment.results import Record, built_results, children
from noughts.support.errors import NoughtsError, suggest
from noughts.support.grid import label_of
from noughts.tracking.store import Store, configure_mlflow

_RUN_ID = re.compile(r"[0-9a-f]{8,32}")
# A comma inside a value, as in `hidden=[64,64]`, has no setting's name after it.
_BETWEEN_SETTINGS = re.compile(r",\s*(?=[\w.]+=)")


def find_groups(text: str, project: Project) -> list[Group]:
    """Find an entry, one of its points or seeds, a run by its id, or ENTRY@EXPERIMENT.

    A grid gives a group for each of its points, or for those with the settings that are named.
    Anything else gives one.
    """
    entry, _, settings = text.partition(":")
    # If a benchmark has an entry's name, the entry comes last here, and so is the one kept.
    built = {folder.name: folder for folder in reversed(built_results(project))}
    if entry in built and "@" not in text:
        groups = groups_in(built[entry])
        if not settings:
            return groups
        return _points_with(settings, groups) or groups_in(_folder_of(text, built[entry]))
    if "@" in text or _RUN_ID.fullmatch(text):
        return _in_mlflow(text, Store.of(project))
    if entry in names(project):
        raise NoughtsError(
            f"{entry} has no results. Run `dvc repro`, or play it in `noughts match`."
        )
    raise NoughtsError(f"No entry or run is called '{text}'. {suggest(text, built)}")


def find_group(text: str, project: Project) -> Group:
    """Find the same, where a whole grid will not do."""
    first, *others = find_groups(text, project)
    if others:
        raise NoughtsError(
            f"{text} is a grid. Choose one of its points, such as {first.name}, or compare them "
            "all by naming the grid alone."
        )
    return replace(first, name=text, point={})


def find_baseline(text: str, points: list[Group], project: Project) -> Group:
    """Find one of these points by its settings, as in `alpha=0.1`, or else any other result."""
    entry = points[0].entry
    found = _points_with(text.removeprefix(f"{entry}:"), points)
    if len(found) == 1:
        return found[0]
    if found:
        example = label_of(found[0].point)
        raise NoughtsError(f"{len(found)} points have {text}. Give every setting, as in {example}.")
    if "=" in text.partition(":")[0]:
        labels = "; ".join(label_of(point.point) for point in points if point.point)
        raise NoughtsError(f"{entry} has no point {text}. It has: {labels or 'no grid'}.")
    return find_group(text, project)


def _points_with(settings: str, points: list[Group]) -> list[Group]:
    """Pick the points that have these settings, written in any order, as in `b=2,a=1`."""
    wanted = set(_BETWEEN_SETTINGS.split(settings))
    found = []
    for point in points:
        if wanted <= {label_of({key: value}) for key, value in point.point.items()}:
            found.append(point)
    return found


def _folder_of(text: str, entry_folder: Path) -> Path:
    runs = []
    for folder in _with_descendants(entry_folder):
        name = Record.load(folder).name
        if name == text:
            return folder
        runs.append(name)
    if "seed=" not in text:
        # A grid's seeds would crowd its points out of the message.
        runs = [name for name in runs if ",seed=" not in name]
    raise NoughtsError(f"{entry_folder.name} has no run '{text}'. {suggest(text, runs)}")


def _with_descendants(folder: Path) -> Iterator[Path]:
    yield folder
    for child in children(folder):
        yield from _with_descendants(child)


def _in_mlflow(text: str, store: Store) -> list[Group]:
    if store.is_missing:
        raise NoughtsError("There are no runs yet. Run `dvc repro` or `noughts track` first.")
    configure_mlflow()
    from noughts.tracking.past_runs import groups_of_run

    return groups_of_run(text, store)
