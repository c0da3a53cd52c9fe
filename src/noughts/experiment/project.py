"""A project folder: its `params.yaml`, and where its stages keep things."""

import functools
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from noughts.experiment.params_file import read_params
from noughts.experiment.sections import BENCHMARK_SECTIONS, SECTIONS
from noughts.support.choices import PARAMS, project_folder
from noughts.support.errors import NoughtsError


@dataclass(frozen=True)
class Project:
    root: Path
    is_benchmarks: bool = False
    """The opt-in pipeline has entries and reports of its own, but shares the models."""

    @classmethod
    def nearest(cls) -> "Project | None":
        """The project that holds the working folder, if any."""
        folder = project_folder()
        return cls(folder) if folder else None

    @classmethod
    def find(cls, benchmarks: bool = False) -> "Project":
        project = cls.nearest()
        if project is None:
            raise NoughtsError(f"No {PARAMS} here or in a folder above. Run this in a project.")
        return cls(project.root, benchmarks)

    def benchmarks(self) -> "Project":
        return Project(self.root, is_benchmarks=True)

    @property
    def params_file(self) -> str:
        return "benchmarks/benchmarks.yaml" if self.is_benchmarks else PARAMS

    @property
    def reports(self) -> str:
        return "benchmarks" if self.is_benchmarks else "reports"

    @functools.cached_property
    def params(self) -> dict[str, Any]:
        return read_params(self.root / self.params_file)

    @property
    def seed(self) -> int:
        return int(self.params["seed"])

    @functools.cached_property
    def section_of(self) -> dict[str, str]:
        """Each entry's map, by the entry's name."""
        return {name: section for section in self.sections for name in self.names(section)}

    def names(self, section: str) -> list[str]:
        entries = self.params.get(section)
        return [str(name) for name in entries] if isinstance(entries, dict) else []

    @property
    def sections(self) -> tuple[str, ...]:
        return BENCHMARK_SECTIONS if self.is_benchmarks else tuple(SECTIONS)

    def folder(self, section: str, name: str) -> str:
        """Where an entry's result goes, from the root."""
        parent = f"{self.reports}/{section}" if self.is_benchmarks else SECTIONS[section].folder
        return f"{parent}/{name}"

    def listings(self) -> list["Project"]:
        """Lists each pipeline that has a params file: this one, and the benchmarks."""
        return [one for one in (self, self.benchmarks()) if (self.root / one.params_file).is_file()]

    @property
    def own_files(self) -> Path:
        """The folder that has, for each entry, the hashes of the user's files that it declares."""
        return self.root / ("benchmarks" if self.is_benchmarks else "data") / ".own_files"

    def model(self, name: str) -> Path:
        return self.root / "models" / name

    def dataset(self, name: str) -> Path:
        return self.root / "data" / name

    def report(self, *parts: str) -> Path:
        return self.root.joinpath(self.reports, *parts)

    @property
    def home(self) -> Path:
        """The lasting project folder: `dvc exp run --temp` works in a copy that is thrown away."""
        home = Path(os.environ.get("DVC_ROOT", self.root)).resolve()
        return home if self.root.resolve().is_relative_to(home / ".dvc") else self.root

    def scratch(self, *parts: str) -> Path:
        """A place for what must stay out of the hashed outputs, such as timings."""
        return self.home.joinpath(".noughts", *parts)
