"""What a learner's steps count."""

from noughts.experiment.results import Record

_UNITS = {"tabular": "games", "torch": "epochs", "deep_rl": "moves", "selfplay": "generations"}


def unit_of(record: Record) -> str:
    is_planner = record.params.get("algorithm") == "value_iteration"
    return "sweeps" if is_planner else _UNITS.get(record.family, "steps")
