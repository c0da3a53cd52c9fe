from noughts.evaluate.bench import measure_all
from noughts.evaluate.speed_learning import measure_learning
from noughts.experiment.project import Project
from noughts.experiment.results import Record, publishing

ROUNDS = 15


def main() -> None:
    """Time the kernels, the environments and the deep learners beside their peers."""
    project = Project.find().benchmarks()
    record = Record("speed", "benchmark", "speed", "all", {"rounds": ROUNDS})
    with publishing(project, project.report("speed"), record, ("*",)):
        for name, figures in (measure_all(ROUNDS) | measure_learning()).items():
            record.metrics |= {f"{name}/{key}": value for key, value in figures.items() if value}
