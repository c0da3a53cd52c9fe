"""The stage that records the speeds."""

from noughts.bench.everything import measure_all
from noughts.bench.learning import measure_learning
from noughts.experiment.project import Project
from noughts.experiment.results import Record, publishing

ROUNDS = 15


def measure_speeds(project: Project) -> None:
    record = Record("speed", "benchmark", "speed", "all", {"rounds": ROUNDS})
    with publishing(project, project.report("speed"), record, ("*",)):
        for name, figures in (measure_all(ROUNDS) | measure_learning()).items():
            for key, value in figures.items():
                if value is not None:
                    record.metrics[f"{name}/{key}"] = value
