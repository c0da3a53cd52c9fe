"""Finds the seeds of an entry on disk, or of a past run in MLflow, so that they can be compared."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from statistics import mean
from typing import Any

from noughts.agents.names import is_code
from noughts.evaluate.learning import AREA, STEPS, UNBEATABLE, learning_speed
from noughts.experiment.lookup import names
from noughts.experiment.project import Project
from noughts.experiment.results import Record, built_results, children
from noughts.support.errors import NoughtsError, suggest
from noughts.support.metrics import Curves, Metrics
from noughts.tracking import tags
from noughts.tracking.difference import Side
from noughts.tracking.store import Store, configure_mlflow

# With no --metric, the first of these groups that both sides have in full is compared.
_HEADLINE_GROUPS = (
    [
        "grade/optimal_move_rate",
        "grade/win_rate_x",
        "grade/win_rate_o",
        "grade/worst_case_x",
        "grade/worst_case_o",
    ],
    ["vs_mcts/score", "vs_uniform_2000/score"],
    ["rating/score"],
    ["fit/held_out_accuracy"],
)
_RUN_ID = re.compile(r"[0-9a-f]{8,32}")


def find_side(text: str, project: Project) -> Side:
    """Find an entry, one of its points or seeds, a run by its id, or ENTRY@EXPERIMENT."""
    entry = text.partition(":")[0]
    # If a benchmark has an entry's name, the entry comes last here, and so is the one kept.
    built = {folder.name: folder for folder in reversed(built_results(project))}
    if entry in built and "@" not in text:
        return _side_on_disk(text, built[entry])
    if "@" in text or _RUN_ID.fullmatch(text):
        return _side_in_mlflow(text, Store.of(project))
    if entry in names(project):
        raise NoughtsError(
            f"{entry} has no results. Run `dvc repro`, or play it in `noughts match`."
        )
    raise NoughtsError(f"No entry or run is called '{text}'. {suggest(text, built)}")


def at_step(side: Side, step: int) -> tuple[Side, int]:
    """Take each seed back to its last snapshot up to that step.

    Returns the side as it was then, and the step of the latest of those snapshots.
    """
    seeds = []
    latest = 0
    for curves in side.curves():
        steps = [at for points in curves.values() for at, _ in points]
        if not steps:
            raise NoughtsError(f"{side.name} has no learning curve, so --at does not apply to it.")
        if min(steps) > step:
            raise NoughtsError(
                f"{side.name} was first measured at step {min(steps):,}. "
                "Raise --at, or its `snapshots`."
            )
        seeds.append(_metrics_at(curves, step))
        last_snapshot = max(at for at in steps if at <= step)
        latest = max(latest, last_snapshot)
    return replace(side, seeds=seeds), latest


def learning_of(side: Side) -> dict[str, float | None]:
    """How many of a side's seeds end unbeatable, how soon they did, and its curve's area."""

    def mean_of(key: str) -> float | None:
        values = [seed[key] for seed in side.seeds if key in seed]
        return float(mean(values)) if values else None

    return {
        "unbeatable_share": mean_of(UNBEATABLE),
        "steps_to_unbeatable": mean_of(STEPS),
        "area_under_curve": mean_of(AREA),
    }


def choose_metrics(a: Side, b: Side, wanted: list[str]) -> list[str]:
    """The full names of the wanted metrics, or else the headline metrics that both sides have."""
    if a.game != b.game:
        raise NoughtsError(f"{a.name} is for {a.game} and {b.name} for {b.game}.")
    shared = set.intersection(*(set(seed) for seed in a.seeds + b.seeds))
    if wanted:
        return [_full_name(metric, shared) for metric in dict.fromkeys(wanted)]
    for group in _HEADLINE_GROUPS:
        if shared.issuperset(group):
            return list(group)
    raise NoughtsError(f"{a.name} and {b.name} share no headline metric. Choose with --metric.")


def _full_name(metric: str, shared: set[str]) -> str:
    """Complete a name such as `win_rate_x` to `grade/win_rate_x`."""
    matches = [key for key in sorted(shared) if metric in (key, key.partition("/")[2])]
    # MLflow has copies of some metrics under `0_main/`.
    originals = [key for key in matches if not key.startswith("0_main/")]
    matches = originals or matches
    if len(matches) == 1:
        return matches[0]
    if not matches and metric in (STEPS, STEPS.partition("/")[2]):
        raise NoughtsError(
            f"Only a seed that ends unbeatable has {STEPS}, and some here don't. "
            f"Compare {UNBEATABLE} or {AREA}."
        )
    hint = suggest(metric, matches or shared)
    raise NoughtsError(f"They share no single metric '{metric}'. {hint}")


def _metrics_at(curves: Curves, step: int) -> Metrics:
    so_far = {key: [point for point in curves[key] if point[0] <= step] for key in curves}
    last_values = {key: points[-1][1] for key, points in so_far.items() if points}
    return last_values | learning_speed(so_far)


def _side_on_disk(text: str, entry_folder: Path) -> Side:
    folders = {Record.load(folder).name: folder for folder in _with_descendants(entry_folder)}
    if text not in folders:
        raise NoughtsError(f"{entry_folder.name} has no run '{text}'. {suggest(text, folders)}")
    record = Record.load(folders[text])
    seeds = [Record.load(child) for child in children(folders[text])] or [record]
    _refuse_a_grid(text, record.params, example=seeds[0].name)
    return Side(
        text,
        record.game,
        [seed.metrics for seed in seeds],
        _is_exact(record.family, record.params),
        lambda: [seed.curves for seed in seeds],
    )


def _side_in_mlflow(text: str, store: Store) -> Side:
    if store.is_missing:
        raise NoughtsError("There are no runs yet. Run `dvc repro` or `noughts track` first.")
    configure_mlflow()
    from noughts.tracking.past_runs import curves_of, find_run

    run, parts = find_run(text, store)
    seeds = parts or [run]
    _refuse_a_grid(text, run.data.params, example=parts[0].info.run_id if parts else "a child run")
    return Side(
        text,
        run.data.tags.get("game", ""),
        [seed.data.metrics for seed in seeds],
        _is_exact(run.data.tags.get(tags.FAMILY, ""), run.data.params),
        lambda: curves_of(seeds, store),
    )


def _with_descendants(folder: Path) -> Iterator[Path]:
    yield folder
    for child in children(folder):
        yield from _with_descendants(child)


def _refuse_a_grid(text: str, params: Mapping[str, Any], example: str) -> None:
    # A record has the param `grid`, and a run has `grid.alpha` and the like.
    if any(key.split(".")[0] == "grid" for key in params):
        raise NoughtsError(f"{text} is a grid. Choose one of its points, such as {example}.")


def _is_exact(family: str, params: Mapping[str, Any]) -> bool:
    """Whether nothing random went into the result, so that one seed says all."""
    is_a_table_file = family == "custom" and not is_code(params["source"])
    return is_a_table_file or family == "builtin" or params.get("algorithm") == "value_iteration"
