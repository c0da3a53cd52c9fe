"""The results that a project has on disk."""

from pathlib import Path

from noughts.config.sections import BENCHMARK_SECTIONS, FIXED_RESULTS, SECTIONS
from noughts.core.project import Project
from noughts.core.results import RECORD_FILE


def built_results(project: Project) -> list[Path]:
    """Goes by `params.yaml`, since an entry that is removed leaves its folder behind."""
    folders = [project.root / folder for folder in FIXED_RESULTS.values()]
    for listing, sections in ((project, SECTIONS), (project.benchmarks(), BENCHMARK_SECTIONS)):
        if (project.root / listing.params_file).is_file():
            for section, about in sections.items():
                folders += [project.root / about.folder / name for name in listing.names(section)]
    return [folder for folder in folders if (folder / RECORD_FILE).is_file()]
