"""A key that chooses a class of settings, by a built-in name or by an import path."""

import difflib
import functools
import pkgutil
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic

from pydantic import create_model

from noughts.support.errors import NoughtsError, suggest
from noughts.support.reads import watch_reads
from noughts.support.settings import Model

PARAMS = "params.yaml"


@dataclass(frozen=True)
class Choices(Generic[Model]):
    key: str
    base: type[Any]
    """The class that every choice inherits from."""
    names: Sequence[str]
    built_in: Callable[[str], type[Model]]
    """Gives the class of one of the names."""

    def choose(self, given: dict[Any, Any], path: str) -> type[Model]:
        """The class that an entry asks for. `path` is where it stands, for error messages."""
        if self.key not in given:
            misspelt = difflib.get_close_matches(self.key, list(map(str, given)), n=1)
            if misspelt:
                raise NoughtsError(
                    f"{path}.{misspelt[0]}: unknown setting. Did you mean '{self.key}'?"
                )
            raise NoughtsError(f"{path}.{self.key}: this setting is required.")
        choice = given[self.key]
        where = f"{path}.{self.key}"
        if is_an_import_path(choice):
            return self._users_class(choice, where)
        if not isinstance(choice, str) or choice not in self.names:
            raise NoughtsError(
                f"{where}: {choice!r} is not a choice. {suggest(choice, self.names)}"
            )
        try:
            return self.built_in(choice)
        except ModuleNotFoundError as error:
            raise NoughtsError(
                f"{path}: this needs {error.name}. Install it, or remove the entry."
            ) from None

    def _users_class(self, import_path: str, where: str) -> type[Model]:
        try:
            found = resolve(import_path)
        except Exception as error:
            raise NoughtsError(
                f"{where}: {import_path} can't be imported. {type(error).__name__}: {error}"
            ) from None
        if not (isinstance(found, type) and issubclass(found, self.base)):
            base = f"{self.base.__module__}.{self.base.__name__}"
            raise NoughtsError(f"{where}: {import_path} should be a subclass of {base}.")
        chosen: type[Model] = _known_as(found, self.key, import_path)
        return chosen


def is_an_import_path(choice: object) -> bool:
    """Whether it has the form `module:Class`."""
    return isinstance(choice, str) and ":" in choice


def project_folder() -> Path | None:
    """The nearest folder, from the working one upwards, that has a `params.yaml`."""
    here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if (folder / PARAMS).is_file()), None)


def resolve(import_path: str) -> Any:
    """Imports what a path names, from the installed modules or else the project's folder."""
    folder = str(project_folder() or Path.cwd())
    if folder not in sys.path:
        sys.path.append(folder)
    watch_reads()
    return pkgutil.resolve_name(import_path)


@functools.cache
def _known_as(model: Any, key: str, import_path: str) -> Any:
    """A subclass whose key holds the import path, so that a stored result can find it again."""
    field: dict[str, Any] = {key: (str, import_path)}
    about = {"__module__": model.__module__, "__doc__": model.__doc__}
    return create_model(model.__name__, __base__=model, **about, **field)
