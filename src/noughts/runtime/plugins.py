"""Classes that are found by what their files say, so that a new one is listed nowhere."""

import difflib
import functools
import importlib
import re
from dataclasses import dataclass
from typing import Any, Generic, get_args

from noughts.runtime.errors import NoughtsError, suggest
from noughts.runtime.imports import SOURCE
from noughts.runtime.settings import Model


@dataclass(frozen=True)
class Plugins(Generic[Model]):
    """The settings classes in a package that have a line `key: Literal["a", "b"]`.

    An entry that says `key: a` gets that class, and no other one is imported.
    """

    package: str
    key: str

    @functools.cached_property
    def modules(self) -> dict[str, str]:
        """The module of each choice."""
        line, found = re.compile(rf"(?m)^    {self.key}: Literal\[([^]]*)\]"), dict[str, str]()
        for file in sorted(SOURCE.joinpath(*self.package.split(".")).rglob("*.py")):
            module = ".".join(file.relative_to(SOURCE).with_suffix("").parts)
            choices = "".join(line.findall(file.read_text(encoding="utf-8")))
            for choice in re.findall(r"[\w-]+", choices):
                if found.setdefault(choice, module) != module:
                    raise NoughtsError(f"{found[choice]} and {module} both have '{choice}'.")
        return found

    def choose(self, given: dict[Any, Any], path: str) -> type[Model]:
        """The class that an entry asks for. `path` is where it stands, for error messages."""
        if self.key not in given:
            for misspelt in difflib.get_close_matches(self.key, list(map(str, given)), n=1):
                raise NoughtsError(
                    f"{path}.{misspelt}: unknown setting. Did you mean '{self.key}'?"
                )
            raise NoughtsError(f"{path}.{self.key}: this setting is required.")
        choice = given[self.key]
        if not isinstance(choice, str) or choice not in self.modules:
            hint = suggest(choice, self.modules)
            raise NoughtsError(f"{path}.{self.key}: {choice!r} is not a choice. {hint}")
        try:
            members: Any = vars(importlib.import_module(self.modules[choice])).values()
        except ModuleNotFoundError as error:
            raise NoughtsError(
                f"{path}: this needs {error.name}. Install it, or remove the entry."
            ) from None
        chosen: type[Model] = next(one for one in members if choice in self._choices_of(one))
        return chosen

    def _choices_of(self, member: object) -> tuple[object, ...]:
        field = getattr(member, "__pydantic_fields__", {}).get(self.key)
        return get_args(field.annotation) if field else ()
