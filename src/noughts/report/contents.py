"""Lists what the report is made from."""

from noughts.experiment.project import Project
from noughts.experiment.results import built_results, fingerprint
from noughts.support.files import digest, write_json

# Of the benchmarks' results, the report reads only these families', which are committed.
COMMITTED_FAMILIES = ("selfplay", "deep_rl")


def list_contents(project: Project) -> None:
    """Write the hash of each result and benchmark summary that the report reads.

    The report depends on this list, since a dependency on a benchmark would make DVC run it.
    """
    benchmarks = project.benchmarks()
    hashes = {}
    for folder in built_results(project):
        is_a_benchmark = folder.is_relative_to(benchmarks.report())
        if not is_a_benchmark or folder.parent.name in COMMITTED_FAMILIES:
            hashes[folder] = fingerprint(folder)
    summaries = benchmarks.report("metrics").glob("*")
    for file in (project.root / benchmarks.params_file, *summaries):
        if file.is_file():
            hashes[file] = digest(file)
    by_path = {path.relative_to(project.root).as_posix(): hashes[path] for path in sorted(hashes)}
    write_json(project.report("contents.json"), by_path)
