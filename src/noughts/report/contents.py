"""Lists what the report is made from."""

from noughts.experiment.project import Project
from noughts.experiment.results import built_results, fingerprint
from noughts.support.files import digest, write_json

COMMITTED = ("selfplay", "deep_rl")


def list_contents(project: Project) -> None:
    """A dependency on a benchmark would make DVC run it, so the report depends on this list."""
    benchmarks = project.benchmarks()
    # Of the benchmarks, the report reads only what is committed.
    hashes = {
        folder: fingerprint(folder)
        for folder in built_results(project)
        if not folder.is_relative_to(benchmarks.report()) or folder.parent.name in COMMITTED
    }
    for file in (project.root / benchmarks.params_file, *benchmarks.report("metrics").glob("*")):
        if file.is_file():
            hashes[file] = digest(file)
    listed = {path.relative_to(project.root).as_posix(): hashes[path] for path in sorted(hashes)}
    write_json(project.report("contents.json"), listed)
