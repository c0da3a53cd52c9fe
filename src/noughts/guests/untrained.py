"""Finds training that never ran, so that an untrained agent is not graded as if it were whole."""

import inspect
from collections.abc import Iterable, Iterator
from typing import Any

from noughts.guests.blame import is_a_library, name_of
from noughts.guests.loading import Script, Skipped
from noughts.guests.outline import Function, Use, is_named_for_training, reads, writes

CURE = "Train at the top level of the file, or in a method `learn(self)` with no arguments."


def missed_training(
    script: Script,
    agent: Any,
    playing: Iterable[Any],
    called: Iterable[Any],
    *,
    has_read_data: bool,
) -> list[str]:
    """Sentences that say which code did not run, though it would have changed how the agent plays.

    `playing` has the functions that choose its moves, and `called` those that we call beforehand.
    """
    inspection = _Inspection(script, agent, playing, has_read_data=has_read_data)
    doubts = [
        f"{skipped.reason} {effect}"
        for skipped in script.skipped
        if (effect := inspection.effect_of(skipped))
    ]
    doubts = doubts or list(inspection.never_called(called))
    return [f"{doubts[0]} {CURE}"] if doubts else []


class _Inspection:
    def __init__(
        self, script: Script, agent: Any, playing: Iterable[Any], *, has_read_data: bool
    ) -> None:
        self._script, self._outline, self._agent = script, script.outline(), agent
        self._playing = self._with_all_they_reach(playing)
        self._variables = _variables_of(script, agent)
        self._read = {use for one in self._playing for use in reads(one)} & self._variables.keys()
        # A board that a search marks and unmarks, or a cache, is not what it has learned.
        self._scratch = {use for one in self._playing for use in writes(one)}
        self._has_read_data = has_read_data

    def effect_of(self, skipped: Skipped) -> str | None:
        """What the agent lacks because that code did not run, if anything."""
        unfinished = [one for one in skipped.code if isinstance(one, Function)]
        statements = [one for one in skipped.code if not isinstance(one, Function)]
        reached = [
            one for one in self._outline.reached_from(statements) if one not in self._playing
        ]
        for function in (*unfinished, *reached):
            if self._is_a_trainer(function):
                return f"So `{function.name}` did not train the agent."
        for code in (*statements, *(one for one in reached if one.name != "__init__")):
            for use in sorted(writes(code) & self._read):
                is_learned = use not in self._scratch and not self._has_read_data
                if is_learned or _is_empty(self._variables[use]):
                    return f"That code would have changed `{use.name}`, which the agent uses."
        return None

    def never_called(self, called: Iterable[Any]) -> Iterator[str]:
        ran = {*self._outline.reached_from(self._script.ran), *self._with_all_they_reach(called)}
        has_trained = any(is_named_for_training(function.name) for function in ran)
        for function, place in self._outline.places.items():
            if function in ran or function in self._playing or function.name == "__init__":
                continue
            where = f"{name_of(place, function.lineno)}: nothing calls `{function.name}`"
            filled = (writes(function) & self._read) - self._scratch
            empty = [use.name for use in sorted(filled) if _is_empty(self._variables[use])]
            if not has_trained and self._is_a_trainer(function):
                yield f"{where}, so the agent was not trained."
            elif empty:
                yield f"{where}, so `{empty[0]}`, which the agent uses, is empty."

    def _is_a_trainer(self, function: Function) -> bool:
        if not is_named_for_training(function.name) or self._belongs_to_another_agent(function):
            return False
        if not self._has_read_data:
            return True
        # It has loaded a file, which stands in for the training unless it has left a table empty.
        reached = [function, *self._outline.reached_from(function.body)]
        written = {use for one in reached if one not in self._playing for use in writes(one)}
        return any(_is_empty(self._variables[use]) for use in written & self._read)

    def _belongs_to_another_agent(self, function: Function) -> bool:
        owner = vars(self._script.module).get(self._outline.classes.get(function, ""))
        if not inspect.isclass(owner) or not hasattr(owner, "move"):
            return False
        used = (self._agent, *(self._variables[use] for use in self._read))
        return not any(isinstance(one, owner) for one in used)

    def _with_all_they_reach(self, functions: Iterable[Any]) -> set[Function]:
        codes = filter(None, (getattr(inspect.unwrap(one), "__code__", None) for one in functions))
        found = (self._outline.function_at(code.co_filename, code.co_firstlineno) for code in codes)
        starts = list(filter(None, found))
        bodies = [statement for function in starts for statement in function.body]
        return {*starts, *self._outline.reached_from(bodies)}


def _variables_of(script: Script, agent: Any) -> dict[Use, Any]:
    """The data in the user's modules, and in the agent and the other objects of their classes."""
    variables = {}
    for module in (*script.helper_modules(), script.module):
        for name, value in vars(module).items():
            if not (inspect.ismodule(value) or inspect.isclass(value) or inspect.isroutine(value)):
                # Another module's data is reached as its attribute.
                variables[Use(name, is_attribute=False)] = value
                if module is not script.module:
                    variables[Use(name, is_attribute=True)] = value
    for owner in (*variables.values(), agent):
        if not is_a_library(type(owner).__module__):
            attributes = {**vars(type(owner)), **getattr(owner, "__dict__", {})}
            for name, value in attributes.items():
                if not inspect.isroutine(value):
                    variables[Use(name, is_attribute=True)] = value
    return variables


def _is_empty(value: Any) -> bool:
    return isinstance(value, dict | list | set) and not value
