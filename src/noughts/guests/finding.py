"""Finds the agent among all that a user's file defines."""

import inspect
import re
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any, NamedTuple

from noughts.support.errors import NoughtsError, suggest

# In the order in which they count, each with how many arguments it takes.
METHODS = {"probabilities": 1, "move": 1, "evaluate": 2}
USUAL_NAME = re.compile(r"move|choose|play|agent|policy|act", re.IGNORECASE)
WHAT_COUNTS = "`move(position)`, `probabilities(position)` or `evaluate(observations, masks)`"


class NoAgentError(NoughtsError):
    """The file follows some other convention."""


def takes(function: Any, count: int) -> bool:
    """Whether it can be called with that many arguments."""
    try:
        inspect.signature(function).bind(*[None] * count)
    except (TypeError, ValueError):
        return False
    return True


def methods_of(candidate: Any) -> list[str]:
    """Lists the `METHODS` that it has. A class has no instance yet, so only their names count."""
    found = {name: getattr(candidate, name, None) for name in METHODS}
    if inspect.isclass(candidate):
        return [name for name in METHODS if callable(found[name])]
    return [name for name, count in METHODS.items() if takes(found[name], count)]


def as_agent(candidate: Any) -> Any:
    """A plain function stands for the method of its name, or else for `move`."""
    if methods_of(candidate) or inspect.isclass(candidate) or not callable(candidate):
        return candidate
    name = getattr(candidate, "__name__", "")
    return SimpleNamespace(**{name if name in METHODS else "move": candidate})


class Found(NamedTuple):
    agent: Any
    """An object, or a class to make one of."""
    name: str
    others: dict[str, Any]
    """What else in the file might be the agent that its author meant."""


def find(module: ModuleType, member: str | None, *, is_notebook: bool) -> Found:
    """Gives the `member` of that name or, with none, the likeliest agent in the module."""
    names = {name: value for name, value in vars(module).items() if not name.startswith("__")}
    if member:
        if member in names and methods_of(as_agent(names[member])):
            return Found(as_agent(names[member]), member, {})
        hint = suggest(member, [name for name in names if methods_of(names[name])] or names)
        raise NoughtsError(f"it has no {member} with {WHAT_COUNTS}. {hint}")

    def own(value: Any) -> bool:
        """Whether the file defines it, and does not just import it."""
        return getattr(value, "__module__", None) == module.__name__

    # An agent may be a class, an object of such a class, a function or the module itself.
    classes = {
        name: value
        for name, value in names.items()
        if inspect.isclass(value) and own(value) and methods_of(value)
    }
    objects = {
        name: value
        for name, value in names.items()
        if type(value) in classes.values() and methods_of(value)
    }
    public = {
        name: value
        for name, value in names.items()
        if callable(value) and own(value) and not name.startswith("_")
    }
    functions = {
        name: as_agent(value)
        for name, value in public.items()
        if inspect.isroutine(inspect.unwrap(value))
    }
    functions = {name: agent for name, agent in functions.items() if methods_of(agent)}
    outer = _not_called_by_another(functions, public)
    named = {name: agent for name, agent in outer.items() if USUAL_NAME.search(name)}
    with_probabilities = {
        name: kind for name, kind in classes.items() if "probabilities" in methods_of(kind)
    }
    methods = [name for name in methods_of(module) if own(names.get(name))]
    as_a_module = {methods[0]: module} if methods else {}
    lone_functions = named or outer

    # The first group that is not empty has the agent. A class with `probabilities` leads, except
    # in a notebook, where the object is the one that was trained.
    surest = {} if is_notebook else with_probabilities
    best_first = [objects, classes, as_a_module, lone_functions]
    # A board's `move(cell)` is no agent, so what takes a `position` comes first.
    likely = [
        {name: one for name, one in group.items() if takes_a_position(one)} for group in best_first
    ]
    found = next(filter(None, [surest, *likely, *best_first]), None)
    if found is None:
        raise NoAgentError(f"it has no class, object or function with {WHAT_COUNTS}.")
    name, agent = next(iter(found.items()))
    if any(one is not agent for one in found.values()):
        if found is lone_functions and not named:
            raise NoAgentError(f"it has no class, object or function with {WHAT_COUNTS}.")
        example = f"{Path(module.__file__ or '').name}:{list(found)[-1]}"
        raise NoughtsError(
            f"it has the agents {' and '.join(found)}. Choose one, as in {example}, or with "
            "`class_name` in an entry."
        )
    # A function that is called `move` has said that it is the one, among the functions.
    candidates = objects | classes | as_a_module
    if not methods:
        candidates |= outer
    return Found(agent, name, _rivals(agent, candidates))


def _rivals(agent: Any, candidates: dict[str, Any]) -> dict[str, Any]:
    """Leaves out the agent itself, its class and their bases, and classes that have an object."""
    is_a_class = inspect.isclass(agent)
    own_objects = [one for one in candidates.values() if is_a_class and type(one) is agent]
    its_own = [agent, *own_objects] if len(own_objects) == 1 else [agent]
    kinds = {base for one in candidates.values() for base in type(one).__mro__}
    if is_a_class:
        kinds.update(agent.__mro__)
    return {
        name: one
        for name, one in candidates.items()
        if not any(one is own for own in its_own) and not (inspect.isclass(one) and one in kinds)
    }


def _not_called_by_another(functions: dict[str, Any], public: dict[str, Any]) -> dict[str, Any]:
    def calls(name: str) -> set[str]:
        codes = [getattr(inspect.unwrap(public[name]), "__code__", None)]
        # The list grows as it is read, so that nested functions are reached at any depth.
        for code in filter(None, codes):
            codes += filter(inspect.iscode, code.co_consts)
        return {called for code in filter(None, codes) for called in code.co_names} - {name}

    helpers = set().union(*map(calls, functions))
    return {name: agent for name, agent in functions.items() if name not in helpers}


def takes_a_position(agent: Any) -> bool:
    signatures = (inspect.signature(getattr(agent, name)) for name in methods_of(agent))
    return any({"position", "observations"} & set(one.parameters) for one in signatures)
