"""Results as tidy tables, with a row for each point and seed."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from noughts.evaluate.learning import AREA, STEPS, UNBEATABLE
from noughts.experiment.groups import Group
from noughts.experiment.results import by_step
from noughts.support.grid import text_of
from noughts.support.metrics import Curves


def results_table(groups: Sequence[Group]) -> pd.DataFrame:
    rows = []
    for group in groups:
        for seed, metrics in zip(group.seed_numbers, group.seeds, strict=True):
            row = _labels(group, seed) | metrics
            if UNBEATABLE in metrics and AREA in metrics:
                # The column is there even if no seed became unbeatable.
                row.setdefault(STEPS, float("nan"))
            rows.append(row)
    return _labels_first(pd.DataFrame(rows), groups)


def curves_table(groups: Sequence[Group]) -> pd.DataFrame:
    rows = []
    for group in groups:
        for seed, curves in zip(group.seed_numbers, group.curves(), strict=True):
            for step, metrics in by_step(curves).items():
                rows.append(_labels(group, seed) | {"step": step} | metrics)
    return _labels_first(pd.DataFrame(rows), groups, "step")


def curve_table(curves: Curves) -> pd.DataFrame:
    """Return the curves of one seed, with a row for each snapshot."""
    rows = [{"step": step, **metrics} for step, metrics in by_step(curves).items()]
    return pd.DataFrame(rows, columns=["step", *curves])


def _labels(group: Group, seed: int | None) -> dict[str, Any]:
    # pandas can't group rows by a list or a dict, and drops those with None without a word. So
    # those values are written as in the run's name.
    settings = {
        key: text_of(value) if isinstance(value, list | dict | None) else value
        for key, value in group.point.items()
    }
    return {"entry": group.entry, **settings, "seed": seed}


def _labels_first(table: pd.DataFrame, groups: Sequence[Group], *others: str) -> pd.DataFrame:
    settings = dict.fromkeys(key for group in groups for key in group.point)
    labels = ["entry", *settings, "seed", *others]
    metrics = [column for column in table.columns if column not in labels]
    return table.reindex(columns=labels + metrics)
