"""What a user's code calls, reads and writes, as far as its text shows.

It goes by names alone, so it can be wrong either way. Nothing is graded by it. It only helps to
decide whether to tell the user that some code which matters was not run.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

Function = ast.FunctionDef | ast.AsyncFunctionDef

_CHANGING_METHODS = {
    *("append", "extend", "insert", "add", "update", "setdefault"),
    *("fit", "partial_fit", "load_state_dict"),
}
_IMPLICIT_METHODS = ("__init__", "__post_init__", "__call__", "forward")
_TRAINING_WORDS = {"train", "training", "learn", "learning", "fit", "selfplay", "evolve"}
_OTHER_WORDS = {"rate", "curve", "curves", "plot", "data", "is", "set", "get", "stop", "print"}


class Use(NamedTuple):
    """A global variable, or an attribute of any object."""

    name: str
    is_attribute: bool


class Outline:
    def __init__(self, trees: Mapping[str, ast.Module]) -> None:
        """`trees` has each file or cell, by its place."""
        self.trees = trees
        self.places: dict[Function, str] = {}
        self.classes: dict[Function, str] = {}
        """The class of each method."""
        self._by_name: defaultdict[str, list[Function]] = defaultdict(list)
        for place, tree in trees.items():
            for node in ast.walk(tree):
                if isinstance(node, Function):
                    self.places[node] = place
                    self._by_name[node.name].append(node)
                elif isinstance(node, ast.ClassDef):
                    self._add_class(node)

    def _add_class(self, node: ast.ClassDef) -> None:
        for method in node.body:
            if isinstance(method, Function):
                self.classes[method] = node.name
                if method.name in _IMPLICIT_METHODS:
                    self._by_name[node.name].append(method)

    def function_at(self, place: str, first_line: int) -> Function | None:
        """Finds the function whose `def`, or whose first decorator, is on that line."""
        for function, its_place in self.places.items():
            lines = [node.lineno for node in (function, *function.decorator_list)]
            if its_place == place and first_line in lines:
                return function
        return None

    def reached_from(self, code: Iterable[ast.AST]) -> list[Function]:
        """The functions that the code names, those that these name, and so on."""
        found: dict[Function, None] = {}
        waiting = list(code)
        while waiting:
            for node in nodes_run_by(waiting.pop()):
                name = last_name(node) if isinstance(node, ast.Name | ast.Attribute) else None
                for function in self._by_name.get(name or "", ()):
                    if function not in found:
                        found[function] = None
                        waiting += function.body
        return list(found)


def nodes_run_by(node: ast.AST) -> Iterator[ast.AST]:
    """Like `ast.walk`, but a `def` does not run its body."""
    yield node
    children = node.decorator_list if isinstance(node, Function) else ast.iter_child_nodes(node)
    for child in children:
        yield from nodes_run_by(child)


def last_name(node: ast.AST) -> str | None:
    """Gives the name `q` for each of `q`, `self.q`, `self.q[state][move]` and `self.q(state)`."""
    use = _use_in(node)
    return use.name if use else None


def reads(function: Function) -> set[Use]:
    nodes = [node for statement in function.body for node in ast.walk(statement)]
    loaded = [
        node
        for node in nodes
        if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load)
    ]
    return _without_locals(filter(None, map(_use_in, loaded)), function)


def writes(code: ast.AST) -> set[Use]:
    """What a function, or a statement outside any, assigns to or changes in place."""
    if not isinstance(code, Function):
        return set(_targets_in(nodes_run_by(code)))
    nodes = [node for statement in code.body for node in nodes_run_by(statement)]
    return _without_locals(_targets_in(nodes), code)


def is_named_for_training(name: str) -> bool:
    words = re.findall(r"[A-Z]?[a-z]+", re.sub("(?i)self_?play", "selfplay", name))
    lower = {word.lower() for word in words}
    return bool(lower & _TRAINING_WORDS) and not lower & _OTHER_WORDS


def _use_in(node: ast.AST) -> Use | None:
    while isinstance(node, ast.Subscript | ast.Call):
        node = node.value if isinstance(node, ast.Subscript) else node.func
    if isinstance(node, ast.Attribute):
        return Use(node.attr, is_attribute=True)
    return Use(node.id, is_attribute=False) if isinstance(node, ast.Name) else None


def _targets_in(nodes: Iterable[ast.AST]) -> Iterator[Use]:
    for node in nodes:
        use = None
        if isinstance(getattr(node, "ctx", None), ast.Store):
            use = _use_in(node)
        elif isinstance(node, ast.Attribute) and node.attr in _CHANGING_METHODS:
            use = _use_in(node.value)
        if use:
            yield use


def _without_locals(uses: Iterable[Use], function: Function) -> set[Use]:
    local, shared = set[str](), set[str]()
    for node in ast.walk(function):
        if isinstance(node, ast.arg):
            local.add(node.arg)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            local.add(node.id)
        elif isinstance(node, ast.Global):
            shared.update(node.names)
    return {use for use in uses if use.is_attribute or use.name not in local - shared}
