"""Runs every trial of an entry. Each becomes a result of its own, nested in the entry's.

models/sweep                  the entry, with the files of the trial that plays
models/sweep/runs/1           a point of its grid, `sweep:alpha=0.1`
models/sweep/runs/1/runs/2    a seed at that point, `sweep:alpha=0.1,seed=2`
"""

import shutil
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Generic

from pydantic import JsonValue

from noughts.experiment.project import Project
from noughts.experiment.results import CHILDREN, RECORD_FILE, Record, publishing, seal
from noughts.experiment.summary import summarise_curves, summarise_metrics
from noughts.parallel.threads import default_workers, ordered_map
from noughts.support.errors import NoughtsError
from noughts.support.grid import CARRIED, Model, label_of, playing_point, points
from noughts.support.progress import notice, progress


@dataclass(frozen=True)
class Trial(Generic[Model]):
    """One run. Its stage writes files into `folder`, and figures into `record`."""

    settings: Model
    seed: int
    record: Record
    folder: Path
    parts: list["Trial[Model]"] = field(default_factory=list)
    """The points or the seeds that it stands for, if it is not run itself."""
    plays: bool = True
    """Whether its result is the entry's."""


def run_trials(
    project: Project,
    output: Path,
    record: Record,
    settings: Model,
    run: Callable[[Trial[Model]], None],
    headlines: tuple[str, ...],
    *,
    side_by_side: bool = False,
) -> None:
    """`record` is the entry's, still empty."""

    def attempt(trial: Trial[Model]) -> None:
        trial.folder.mkdir(parents=True, exist_ok=True)
        try:
            run(trial)
        except NoughtsError as error:
            which = trial.record.name.partition(":")[2]
            raise NoughtsError(f"with {which}: {error}" if which else str(error)) from None

    with publishing(project, output, record, headlines) as folder:
        whole = _plan(settings, project.seed, record, folder)
        trials = _leaves(whole)
        threads = default_workers() if side_by_side else 1
        # Only the main thread hears Ctrl-C at once, so work stays there unless it gains.
        alone = min(threads, len(trials)) == 1
        done = map(attempt, trials) if alone else ordered_map(attempt, trials, threads)
        list(progress(done, "Running", len(trials)) if whole.parts else done)
        _gather(whole, headlines)
    if settings.grid:
        point = label_of(record.params["plays"])
        notice(f"The point {point} stands for {record.name}. `plays` can choose another.")


def _plan(
    settings: Model, seed: int, record: Record, folder: Path, is_playing: bool = True
) -> Trial[Model]:
    seeds = settings.seed_list(seed)
    splits: list[tuple[dict[str, JsonValue], Model]] = []
    if settings.grid:
        splits = [(point.changes, point.settings) for point in points(settings)]
    elif len(seeds) > 1:
        splits = [({"seed": one}, settings.model_copy(update={"seeds": [one]})) for one in seeds]

    plays, playing = splits[playing_point(settings)] if splits else ({}, settings)
    record.params |= playing.as_params() | {"seed": seeds[0]} | _carried(plays)
    parts = []
    for number, (changes, changed) in enumerate(splits, start=1):
        name = f"{record.name}{',' if ':' in record.name else ':'}{label_of(changes)}"
        child = replace(
            record, name=name, params=record.params | _carried(changes), metrics={}, curves={}
        )
        inside = folder / CHILDREN / str(number)
        parts.append(_plan(changed, seed, child, inside, is_playing and changes == plays))
    if len(seeds) > 1:
        record.params["seeds"] = len(seeds)
    if settings.grid:
        record.params |= {"grid": settings.grid, "plays": plays}
    return Trial(settings, seeds[0], record, folder, parts, is_playing)


def _carried(changes: dict[str, JsonValue]) -> dict[str, JsonValue]:
    return {key: value for key, value in changes.items() if key.startswith(CARRIED)}


def _leaves(trial: Trial[Model]) -> list[Trial[Model]]:
    return [leaf for part in trial.parts for leaf in _leaves(part)] or [trial]


def _gather(trial: Trial[Model], headlines: tuple[str, ...]) -> None:
    """Gives a parent the figures of its parts, and the files of the one that plays."""
    if not trial.parts:
        return
    for part in trial.parts:
        _gather(part, headlines)
        seal(part.folder, part.record)
    record, parts = trial.record, [part.record for part in trial.parts]
    playing = trial.parts[playing_point(trial.settings)]
    for file in playing.folder.iterdir():
        if file.name not in (RECORD_FILE, CHILDREN):
            (shutil.copytree if file.is_dir() else shutil.copyfile)(file, trial.folder / file.name)
    if trial.settings.grid:
        record.metrics, record.curves = playing.record.metrics, playing.record.curves
        record.params, record.game = record.params | playing.record.params, playing.record.game
        # It is imported here because matplotlib takes a second to load.
        from noughts.experiment.grid_plot import write_grid

        write_grid(trial.folder, record, parts, headlines)
    else:
        record.metrics = summarise_metrics([part.metrics for part in parts])
        record.curves = summarise_curves([part.curves for part in parts])
