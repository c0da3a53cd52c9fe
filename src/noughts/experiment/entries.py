"""One entry of `params.yaml`, with its settings checked."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic

from noughts.experiment.own_files import OwnFiles
from noughts.experiment.project import Project
from noughts.experiment.results import Record
from noughts.experiment.sections import SECTIONS, Section
from noughts.games.registry import GameName
from noughts.support.errors import NoughtsError, suggest
from noughts.support.settings import Model, validate


@dataclass(frozen=True)
class Entry(Generic[Model]):
    project: Project
    section: str
    name: str
    settings: Model

    @classmethod
    def read(
        cls,
        project: Project,
        section: str,
        name: str,
        choose: Callable[[dict[str, Any], str], type[Model]],
    ) -> "Entry[Model]":
        """`choose` finds the class of its settings, as `Choices.choose` does."""
        if project.section_of.get(name) != section:
            hint = suggest(name, project.names(section))
            raise NoughtsError(f"{section} has no entry '{name}'. {hint}")
        given = project.params[section][name]
        path = f"{section}.{name}"
        about = SECTIONS[section]
        if not isinstance(given, dict):
            raise NoughtsError(f"{path}: expected settings as `key: value` lines, not {given!r}.")
        model = choose(about.defaults | given, path)
        needs = tuple(model.input_fields())
        if needs != about.needs:
            fitting = [key for key, other in SECTIONS.items() if other.needs == needs]
            raise NoughtsError(
                f"{path}: {section} gives the inputs {list(about.needs)}, but this takes "
                f"{list(needs)}. Move it to {' or '.join(fitting) or 'a new map'}."
            )
        # A setting whose own default is None is left to follow the entry's data.
        takes = [key for key, field in model.model_fields.items() if field.default is not None]
        defaults = {key: value for key, value in about.defaults.items() if key in takes}
        return cls(project, section, name, validate(defaults | given, path, model))

    @property
    def key(self) -> str:
        return f"{self.section}.{self.name}"

    @property
    def about(self) -> Section:
        return SECTIONS[self.section]

    @property
    def folder(self) -> str:
        return self.project.folder(self.section, self.name)

    @property
    def game(self) -> GameName | None:
        """The entry's game, or None if only its data can tell."""
        return getattr(self.settings, "game", None)

    def new_record(self, game: str) -> Record:
        params = {"seed": self.project.seed, **self.settings.as_params()}
        # What is built on this result must be rebuilt after an edit, even if no figure changes.
        if hashes := OwnFiles(self.project, self.section, self.name).hashes():
            params["own_files"] = {path: digest[:12] for path, digest in hashes.items()}
        return Record(self.name, self.about.makes, self.section, game, params)
