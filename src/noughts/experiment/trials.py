"""Runs every trial of an entry. Each becomes a result of its own, nested in the entry's.

models/sweep                  the entry, with the files of the trial that plays
models/sweep/runs/1           a point of its grid, `sweep:alpha=0.1`
models/sweep/runs/1/runs/2    a seed at that point, `sweep:alpha=0.1,seed=2`
"""

import functools
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Generic, Literal, TypeVar

from pydantic import JsonValue

from noughts.experiment.groups import is_exact
from noughts.experiment.project import Project
from noughts.experiment.results import CHILDREN, RECORD_FILE, Record, publishing, seal
from noughts.experiment.summary import Scale, summarise_curves, summarise_metrics
from noughts.parallel.forks import in_forks
from noughts.parallel.threads import default_workers, ordered_map
from noughts.support.errors import NoughtsError
from noughts.support.grid import CARRIED, Model, Point, label_of, playing_point, points
from noughts.support.progress import notice, progress, working_on

Result = TypeVar("Result")
Workers = Literal["threads", "processes"]


class FailedRunError(NoughtsError):
    """One run could not be finished, as when its training diverged."""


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
    run: Callable[[Trial[Model]], Result],
    headlines: tuple[str, ...],
    *,
    side_by_side: Workers | None = None,
) -> list[Result]:
    """Runs each trial, publishes them all at `output`, and returns what `run` returned for each.

    `record` is the entry's, still empty. In processes, all that comes back from `run` is its
    return value, the trial's record and its files.
    """
    with publishing(project, output, record, headlines) as folder:
        whole = plan(settings, project.seed, record, folder)
        results = run_plan(whole, run, headlines, side_by_side)
    if settings.grid:
        point = label_of(record.params["plays"])
        notice(f"The point {point} stands for {record.name}. `plays` can choose another.")
    return results


def run_plan(
    whole: Trial[Model],
    run: Callable[[Trial[Model]], Result],
    headlines: tuple[str, ...],
    side_by_side: Workers | None,
) -> list[Result]:
    """Runs the parts of a trial, and fills its record and its folder from theirs."""
    results = []
    trials = _leaves(whole)
    jobs = [functools.partial(_attempt, run, trial) for trial in trials]
    with _running(jobs, side_by_side) as finished:
        if whole.parts:
            finished = progress(finished, "Running", len(trials))
        for trial, (filled, result) in zip(trials, finished, strict=True):
            # Another process has filled in only its own copy of the record.
            vars(trial.record).update(vars(filled))
            results.append(result)
    _gather(whole, headlines)
    return results


def _attempt(run: Callable[[Trial[Model]], Result], trial: Trial[Model]) -> tuple[Record, Result]:
    """Runs one trial. An error says which point and seed it was."""
    trial.folder.mkdir(parents=True, exist_ok=True)
    try:
        with working_on(trial.record.name):
            result = run(trial)
    except NoughtsError as error:
        which = trial.record.name.partition(":")[2]
        raise FailedRunError(f"with {which}: {error}" if which else str(error)) from None
    return trial.record, result


@contextmanager
def _running(
    jobs: Sequence[Callable[[], Result]], workers: Workers | None
) -> Iterator[Iterator[Result]]:
    """Gives the jobs' results in order. Leaving the block stops those that still run."""
    threads = min(default_workers(), len(jobs))
    if workers == "processes":
        with in_forks(jobs) as results:
            yield results
    elif workers == "threads" and threads > 1:
        with closing(ordered_map(lambda job: job(), jobs, threads)) as results:
            yield results
    else:
        # Only the main thread hears Ctrl-C at once, so work stays there unless it gains.
        yield (job() for job in jobs)


def plan(
    settings: Model, seed: int, record: Record, folder: Path, is_playing: bool = True
) -> Trial[Model]:
    """Lays out a trial with all its parts, and writes their params into their records."""
    seeds = settings.seed_list(seed)
    splits = _splits(settings, seeds)
    playing = splits[playing_point(settings)] if splits else Point({}, settings)
    record.params |= playing.settings.as_params() | {"seed": seeds[0]} | _carried(playing.changes)

    parts = []
    separator = "," if ":" in record.name else ":"
    for number, split in enumerate(splits, start=1):
        name = f"{record.name}{separator}{label_of(split.changes)}"
        params = record.params | _carried(split.changes)
        child = replace(record, name=name, params=params, metrics={}, curves={})
        inside = folder / CHILDREN / str(number)
        parts.append(plan(split.settings, seed, child, inside, is_playing and split is playing))

    if len(seeds) > 1:
        record.params["seeds"] = len(seeds)
    if settings.grid:
        record.params |= {"grid": settings.grid, "plays": playing.changes}
    return Trial(settings, seeds[0], record, folder, parts, is_playing)


def _splits(settings: Model, seeds: list[int]) -> list[Point[Model]]:
    """Splits a grid into its points, or else several seeds into single ones."""
    if settings.grid:
        return points(settings)
    if len(seeds) == 1:
        return []
    return [Point({"seed": seed}, settings.model_copy(update={"seeds": [seed]})) for seed in seeds]


def _carried(changes: dict[str, JsonValue]) -> dict[str, JsonValue]:
    """Keeps the changes that are to the dataset, which the learner's own settings don't show."""
    return {key: value for key, value in changes.items() if key.startswith(CARRIED)}


def _leaves(trial: Trial[Model]) -> list[Trial[Model]]:
    """Lists the trials that are really run."""
    if not trial.parts:
        return [trial]
    return [leaf for part in trial.parts for leaf in _leaves(part)]


def _gather(trial: Trial[Model], headlines: tuple[str, ...]) -> None:
    """Gives a parent the figures of its parts, and the files of the one that plays."""
    if not trial.parts:
        return
    for part in trial.parts:
        _gather(part, headlines)
        seal(part.folder, part.record)
    playing = trial.parts[playing_point(trial.settings)]
    _copy_own_files(playing.folder, trial.folder)

    record = trial.record
    parts = [part.record for part in trial.parts]
    if trial.settings.grid:
        record.metrics = playing.record.metrics
        record.curves = playing.record.curves
        record.params = record.params | playing.record.params
        record.game = playing.record.game
        # It is imported here because matplotlib takes a second to load.
        from noughts.experiment.grid_plot import write_grid

        write_grid(trial.folder, record, parts, headlines)
    elif is_exact(record.family, record.params):
        # Its seeds agree because nothing in it is random, so an interval would be a false doubt.
        record.metrics = dict(playing.record.metrics)
        record.curves = playing.record.curves
    else:
        scale = Scale.of(record.params)
        record.metrics = summarise_metrics([part.metrics for part in parts], scale)
        record.curves = summarise_curves([part.curves for part in parts], scale)


def _copy_own_files(source: Path, target: Path) -> None:
    """Copies a result's files, without its record and its parts."""
    for path in source.iterdir():
        if path.name in (RECORD_FILE, CHILDREN):
            continue
        if path.is_dir():
            shutil.copytree(path, target / path.name)
        else:
            shutil.copyfile(path, target / path.name)
