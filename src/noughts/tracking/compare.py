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
from noughts.support.metrics import Curves
from noughts.tracking.difference import Side
from noughts.tracking.store import EXPERIMENT, Store

_USUAL_METRICS = (
    (
        *("grade/optimal_move_rate", "grade/win_rate_x", "grade/win_rate_o"),
        *("grade/worst_case_x", "grade/worst_case_o"),
    ),
    ("vs_mcts/score", "vs_uniform_2000/score"),
    ("rating/score",),
    ("fit/held_out_accuracy",),
)
_RUN_ID = re.compile(r"[0-9a-f]{8,32}")


def find_side(text: str, project: Project) -> Side:
    """`text` names an entry or one of its runs, or is a run's id, or is ENTRY@EXPERIMENT."""
    entry = text.partition(":")[0]
    built = {folder.name: folder for folder in reversed(built_results(project))}
    if entry in built and "@" not in text:
        inside = {Record.load(folder).name: folder for folder in _family(built[entry])}
        if text not in inside:
            raise NoughtsError(f"{entry} has no run '{text}'. {suggest(text, inside)}")
        record, parts = Record.load(inside[text]), list(map(Record.load, children(inside[text])))
        _refuse_a_grid(text, record.params, [part.name for part in parts])
        seeds = [part.metrics for part in parts or [record]]
        curves = [part.curves for part in parts or [record]]
        return Side(
            text, record.game, seeds, _is_exact(record.family, record.params), lambda: curves
        )
    if "@" in text or _RUN_ID.fullmatch(text):
        return _past_run(text, Store.of(project))
    if entry in names(project):
        raise NoughtsError(
            f"{entry} has no results. Run `dvc repro`, or play it in `noughts match`."
        )
    raise NoughtsError(f"No entry or run is called '{text}'. {suggest(text, built)}")


def at_step(side: Side, step: int) -> tuple[Side, int]:
    """Each seed as it was at its last snapshot up to that step, and the latest of those steps."""
    seeds, taken = [], 0
    for curves in side.curves():
        steps = [at for points in curves.values() for at, _ in points]
        if not steps:
            raise NoughtsError(f"{side.name} has no learning curve, so --at does not apply to it.")
        if min(steps) > step:
            raise NoughtsError(
                f"{side.name} was first measured at step {min(steps):,}. "
                "Raise --at, or its `snapshots`."
            )
        so_far = {
            key: [point for point in points if point[0] <= step] for key, points in curves.items()
        }
        seeds.append(
            {key: points[-1][1] for key, points in so_far.items() if points}
            | learning_speed(so_far)
        )
        taken = max(taken, *(at for at in steps if at <= step))
    return replace(side, seeds=seeds), taken


def learning_of(side: Side) -> dict[str, float | None]:
    """How many of its seeds end unbeatable, how soon those did, and the area under its curve."""

    def mean_of(key: str) -> float | None:
        values = [seed[key] for seed in side.seeds if key in seed]
        return float(mean(values)) if values else None

    figures = {
        "unbeatable_share": UNBEATABLE,
        "steps_to_unbeatable": STEPS,
        "area_under_curve": AREA,
    }
    return {name: mean_of(key) for name, key in figures.items()}


def choose_metrics(a: Side, b: Side, wanted: list[str]) -> list[str]:
    if a.game != b.game:
        raise NoughtsError(f"{a.name} is for {a.game} and {b.name} for {b.game}.")
    shared = set(a.seeds[0]).intersection(*a.seeds, *b.seeds)
    chosen = []
    for metric in dict.fromkeys(wanted):
        full = [key for key in sorted(shared) if metric in (key, key.partition("/")[2])]
        full = [key for key in full if not key.startswith("0_main/")] or full
        if not full and metric in (STEPS, STEPS.partition("/")[2]):
            raise NoughtsError(
                f"Only a seed that ends unbeatable has {STEPS}, and some here don't. "
                f"Compare {UNBEATABLE} or {AREA}."
            )
        if len(full) != 1:
            raise NoughtsError(
                f"They share no single metric '{metric}'. {suggest(metric, full or shared)}"
            )
        chosen += full
    chosen = chosen or next((list(keys) for keys in _USUAL_METRICS if shared >= set(keys)), [])
    if not chosen:
        raise NoughtsError(f"{a.name} and {b.name} share no headline metric. Choose with --metric.")
    return chosen


def _family(folder: Path) -> Iterator[Path]:
    yield folder
    for child in children(folder):
        yield from _family(child)


def _refuse_a_grid(text: str, params: Mapping[str, Any], points: list[str]) -> None:
    if any(key.split(".")[0] == "grid" for key in params):
        raise NoughtsError(f"{text} is a grid. Choose one of its points, such as {points[0]}.")


def _is_exact(family: str, params: Mapping[str, Any]) -> bool:
    is_table = family == "custom" and not is_code(params["source"])
    return is_table or family == "builtin" or params.get("algorithm") == "value_iteration"


def _past_run(text: str, store: Store) -> Side:
    if not store.outside_uri and not store.database.is_file():
        raise NoughtsError("There are no runs yet. Run `dvc repro` or `noughts track` first.")
    store.get_ready()
    from noughts.tracking.current import entry_of
    from noughts.tracking.experiment import PARENT_TAG, all_runs, connected

    with connected(store) as client:
        experiment = client.get_experiment_by_name(EXPERIMENT)
        runs = list(all_runs(client, experiment.experiment_id)) if experiment else []
    labels = {f"{entry_of(r)}@{r.data.tags.get('dvc_experiment')}": r for r in reversed(runs)}
    labels = {label: run for label, run in labels.items() if "dvc_experiment" in run.data.tags}
    found = (
        [labels[text]] if text in labels else [r for r in runs if r.info.run_id.startswith(text)]
    )
    if len(found) != 1:
        hint = suggest(text, labels) if "@" in text else "`noughts ui` shows each run's full id."
        hint += " A result that was seen before keeps its earlier run." * ("@" in text)
        raise NoughtsError(f"MLflow has {len(found) or 'no'} runs like '{text}'. {hint}")
    run = found[0]
    parts = [part for part in runs if part.data.tags.get(PARENT_TAG) == run.info.run_id]
    _refuse_a_grid(text, run.data.params, [part.info.run_id for part in parts] or ["a child run"])
    exact = _is_exact(run.data.tags.get("family", ""), run.data.params)
    seeds = [part.data.metrics for part in parts or [run]]

    def curves() -> list[Curves]:
        with connected(store) as client:
            histories = [
                {key: client.get_metric_history(part.info.run_id, key) for key in part.data.metrics}
                for part in parts or [run]
            ]
        # A figure that has no curve was logged at step 0.
        return [
            {
                key: sorted((at.step, at.value) for at in points)
                for key, points in seed.items()
                if any(at.step for at in points)
            }
            for seed in histories
        ]

    return Side(text, run.data.tags.get("game", ""), seeds, exact, curves)
