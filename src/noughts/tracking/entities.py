"""Turns the fields of a result's record into MLflow's params, metrics and inputs."""

import json
import re
import zlib

from mlflow.entities import Dataset, DatasetInput, InputTag, Metric

from noughts.experiment.results import Record
from noughts.support.metrics import Curves, Metrics

# MLflow lists metrics by name, so the main ones are repeated under names that come first.
HEADLINES = {
    "0_main/optimal_move_rate": "grade/optimal_move_rate",
    "0_main/unbeatable": "grade/unbeatable",
    "0_main/win_rate_o": "grade/win_rate_o",
    "0_main/win_rate_x": "grade/win_rate_x",
    "0_main/score_vs_mcts": "vs_mcts/score",
}


def params_of(record: Record) -> dict[str, str]:
    """The record's settings as text. A setting inside a map is named `map.setting`."""
    flat: dict[str, object] = {}
    for name, value in record.params.items():
        if isinstance(value, dict):
            flat |= {f"{name}.{key}": inner for key, inner in value.items()}
        else:
            flat[name] = value
    return {
        safe_name(name): value if isinstance(value, str) else json.dumps(value)
        for name, value in flat.items()
    }


def run_metrics(record: Record, timings: Metrics, timestamp: int) -> list[Metric]:
    """Every point of every curve, and the other figures at step 0."""
    curves = _curves(record, timings)
    return [Metric(key, value, timestamp, step) for key in curves for step, value in curves[key]]


def model_metrics(record: Record, model_id: str, timestamp: int) -> list[Metric]:
    """The last point of every curve, and the other figures, marked as that model's."""
    metrics = []
    for key, points in _curves(record, {}).items():
        step, value = points[-1]
        metrics.append(Metric(key, value, timestamp, step, model_id))
    return metrics


def dataset_input(name: str, fingerprint: str) -> DatasetInput:
    source = json.dumps({"uri": f"data/{name}"})
    dataset = Dataset(name, fingerprint[:12], "local", source)
    return DatasetInput(dataset, [InputTag("mlflow.data.context", "training")])


def safe_name(name: str) -> str:
    """Make the name of a param or a tag, which may be a user's, into one that MLflow accepts."""
    if re.fullmatch(r"[\w -]+([./][\w -]+)*", name) and len(name) <= 250:
        return name
    safe = re.sub(r"[^A-Za-z0-9_.-]|\.\.+|^\.", "_", name)
    return f"{safe[:200]}_{_checksum(name)}"


def _curves(record: Record, timings: Metrics) -> Curves:
    figures = record.metrics | timings
    curves = {key: [(0, value)] for key, value in figures.items()} | record.curves
    for headline, key in HEADLINES.items():
        if key in curves:
            curves[headline] = curves[key]
    return {_safe_key(key): points for key, points in curves.items()}


def _safe_key(key: str) -> str:
    """Replace the punctuation that MLflow refuses in a metric, as in `mcts:simulations=10`."""
    group, name = key.split("/", 1)
    safe = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    if safe == name:
        return key
    return f"{group}/{safe[:150]}_{_checksum(name)}"


def _checksum(name: str) -> str:
    """A suffix that keeps apart two names which differ only in what was replaced or cut off."""
    return f"{zlib.crc32(name.encode()):08x}"
