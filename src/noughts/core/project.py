"""A project folder: its `params.yaml`, and where its stages keep things."""

import functools
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar, overload

from noughts.core.errors import NoughtsError, suggest
from noughts.core.params_file import read_params
from noughts.core.settings import Model, Settings, validate

Other = TypeVar("Other", bound=Settings)

PARAMS = "params.yaml"

# DVC wants a real path for each thing that an entry may name, so these have one too.
NOTHING = "models/none"
ITSELF = "models/self"
MCTS = "models/mcts"


@dataclass(frozen=True)
class Project:
    root: Path
    params_file: str = PARAMS
    reports: str = "reports"

    @classmethod
    def nearest(cls) -> "Project | None":
        """The project that holds the working folder, if any."""
        here = Path.cwd()
        return next((cls(at) for at in (here, *here.parents) if (at / PARAMS).is_file()), None)

    @classmethod
    def find(cls) -> "Project":
        project = cls.nearest()
        if project is None:
            raise NoughtsError(f"No {PARAMS} here or in a folder above. Run this in a project.")
        return project

    def benchmarks(self) -> "Project":
        """The opt-in pipeline, which has entries and reports of its own but shares the models."""
        return Project(self.root, "benchmarks/benchmarks.yaml", "benchmarks")

    @functools.cached_property
    def params(self) -> dict[str, Any]:
        return read_params(self.root / self.params_file)

    @property
    def seed(self) -> int:
        return int(self.params["seed"])

    def names(self, section: str) -> list[str]:
        entries = self.params.get(section)
        return [str(name) for name in entries] if isinstance(entries, dict) else []

    @overload
    def entry(
        self, section: str, name: str, a: type[Model], b: type[Other], /
    ) -> Model | Other: ...

    @overload
    def entry(self, section: str, name: str, /, *models: type[Model]) -> Model: ...

    def entry(self, section: str, name: str, /, *models: type[Settings]) -> Settings:
        if name not in self.names(section):
            raise NoughtsError(
                f"{section} has no entry '{name}'. {suggest(name, self.names(section))}"
            )
        return validate(self.params[section][name], f"{section}.{name}", *models)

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
