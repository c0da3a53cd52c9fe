"""What a learner's steps count."""

from collections.abc import Mapping
from typing import Any

from noughts.experiment.results import Record

_UNITS = {
    "tabular": "games",
    "torch": "epochs",
    "ultimate_nets": "epochs",
    "deep_rl": "moves",
    "selfplay": "generations",
}


def unit_of(record: Record) -> str:
    return unit_in(record.family, record.params)


def unit_in(family: str, params: Mapping[str, Any]) -> str:
    is_planner = params.get("algorithm") == "value_iteration"
    return "sweeps" if is_planner else _UNITS.get(family, "steps")
