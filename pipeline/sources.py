import json
from pathlib import Path

from noughts.experiment.project import Project
from noughts.runtime.files import atomic, write_json
from pipeline.fingerprints import fingerprints


def roots_file(project: Project) -> Path:
    """Where `check` says which modules each stage starts from."""
    return project.root / ("benchmarks" if project.is_benchmarks else "data") / ".roots.json"


def main(benchmark: bool = False) -> None:
    """List the code that each stage runs, with its hashes, for the stage to depend on."""
    project = Project.find(benchmark)
    with atomic(roots_file(project).with_name(".sources")) as folder:
        folder.mkdir()
        for name, roots in json.loads(roots_file(project).read_bytes()).items():
            write_json(folder / name, fingerprints(["pipeline.__main__", *roots], project.root))
