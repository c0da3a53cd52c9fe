"""Reads the seeds of a past run from MLflow."""

import functools
import json
from dataclasses import replace
from typing import Any

from mlflow import MlflowClient
from mlflow.entities import Run

from noughts.experiment.groups import Group, grid_points, is_exact
from noughts.experiment.steps import unit_in
from noughts.experiment.summary import Scale
from noughts.support.errors import NoughtsError, suggest
from noughts.support.grid import label_of
from noughts.support.metrics import Curves
from noughts.tracking import tags
from noughts.tracking.connection import connected
from noughts.tracking.inventory import Inventory
from noughts.tracking.labels import experiment_label
from noughts.tracking.store import Store


def groups_of_run(text: str, store: Store) -> list[Group]:
    """Find a run by the start of its id or as ENTRY@EXPERIMENT. A grid has a group a point."""
    with connected(store) as client:
        experiment = client.get_experiment_by_name(store.experiment_name)
        if experiment is None:
            raise NoughtsError(
                f"MLflow has no experiment '{store.experiment_name}'. Run `noughts track` first."
            )
        inventory = Inventory(client, experiment.experiment_id)
        run = _by_label(text, inventory) if "@" in text else _by_id(text, inventory)

    params = run.data.params
    grid = {
        name.removeprefix("grid."): json.loads(values)
        for name, values in params.items()
        if name.startswith("grid.")
    }
    if not grid:
        return [_group(text, run, inventory, store)]
    if points := _points(run, grid, inventory, store):
        return points
    raise NoughtsError(f"{text} is a grid, but MLflow no longer has a run for any of its points.")


def _points(
    run: Run, grid: dict[str, list[Any]], inventory: Inventory, store: Store
) -> list[Group]:
    """Return a group for each point of a grid that still has its run."""
    groups = []
    for point in grid_points(grid):
        plays = all(
            run.data.params.get(f"plays.{key}") in (value, json.dumps(value))
            for key, value in point.items()
        )
        for part in inventory.parts_of(run):
            name = inventory.result_name(part)
            if _is_named_after(name, point):
                group = _group(experiment_label(name, part.data.tags), part, inventory, store)
                groups.append(replace(group, point=point, plays=plays))
    return groups


def _is_named_after(name: str, point: dict[str, Any]) -> bool:
    """MLflow does not keep the order of a grid's settings, so they are looked for one by one."""
    label = name.partition(":")[2]
    return all(f",{label_of({key: value})}," in f",{label}," for key, value in point.items())


def _group(name: str, run: Run, inventory: Inventory, store: Store) -> Group:
    seeds = sorted(inventory.parts_of(run), key=lambda seed: int(seed.data.params["seed"])) or [run]
    family = run.data.tags.get(tags.FAMILY, "")
    numbers = [seed.data.params.get("seed") for seed in seeds]
    return Group(
        name,
        run.data.tags.get("game", ""),
        [seed.data.metrics for seed in seeds],
        is_exact(family, run.data.params),
        functools.cache(lambda: _curves_of(seeds, store)),
        [None if number is None else int(number) for number in numbers],
        unit_in(family, run.data.params),
        scale=Scale.of(run.data.params),
    )


def _curves_of(runs: list[Run], store: Store) -> list[Curves]:
    with connected(store) as client:
        return [_curves(client, run) for run in runs]


def _by_label(label: str, inventory: Inventory) -> Run:
    # If two experiments had the same name, the newer comes last here, and so is the one kept.
    labelled = {
        experiment_label(inventory.result_name(run), run.data.tags): run
        for run in reversed(inventory.runs)
        if tags.DVC_EXPERIMENT in run.data.tags
    }
    if label not in labelled:
        raise NoughtsError(
            f"MLflow has no runs like '{label}'. {suggest(label, labelled)} "
            "A result that was seen before keeps its earlier run."
        )
    return labelled[label]


def _by_id(start: str, inventory: Inventory) -> Run:
    found = [run for run in inventory.runs if run.info.run_id.startswith(start)]
    if len(found) != 1:
        raise NoughtsError(
            f"MLflow has {len(found) or 'no'} runs like '{start}'. "
            "`noughts ui` shows each run's full id."
        )
    return found[0]


def _curves(client: MlflowClient, run: Run) -> Curves:
    curves = {}
    for key in run.data.metrics:
        history = client.get_metric_history(run.info.run_id, key)
        points = sorted({(point.step, point.value) for point in history})
        # A figure that has no curve was logged at step 0.
        if any(step > 0 for step, _ in points):
            curves[key] = points
    return curves
