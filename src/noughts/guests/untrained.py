"""Finds training that never ran, so that an untrained agent is not graded as if it were whole.

There are three signs of it: code that was skipped and would have trained the agent, a table that
the agent reads and that is still blank, and a saved model that is not there.
"""

import ast
import inspect
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from noughts.guests.blame import is_a_library, name_of
from noughts.guests.loading import Script, Skipped
from noughts.guests.outline import Function, Use, is_named_for_training, reads, writes

CURE = "Train at the top level of the file, or in a method `learn(self)` with no arguments."
_MODEL_SUFFIXES = (".pkl", ".pickle", ".pt", ".pth", ".npy", ".npz", ".h5", ".keras", ".joblib")
_LEARNING_CALLS = ("backward", "step", "fit", "partial_fit", "apply_gradients")
# An array of zeros with no more cells than this is a board, and no table.
_LARGEST_BOARD = 81


class Inspection:
    """Compares what a loaded agent reads with what its file's code did and did not run."""

    def __init__(
        self,
        script: Script,
        agent: Any,
        playing: Iterable[Any],
        called: Iterable[Any],
        *,
        has_read_data: bool,
    ) -> None:
        """`playing` has the functions that choose its moves, and `called` those run beforehand."""
        self._script = script
        self._outline = script.outline()
        self._agent = agent
        self._has_read_data = has_read_data
        self._playing = self._with_all_they_reach(playing)
        self._ran = {*self._outline.reached_from(script.ran), *self._with_all_they_reach(called)}
        self._variables = _variables_of(script, agent)
        self._read = {use for one in self._playing for use in reads(one)} & self._variables.keys()
        # A board that a search marks and unmarks, or a cache, is not what it has learned.
        self._scratch = {use for one in self._playing for use in writes(one)}

    def blank_tables(self) -> list[str]:
        """The names of the tables that the agent reads, and that hold nothing."""
        # The agent may have put a new object under a name since it was loaded.
        variables = _variables_of(self._script, self._agent)
        written_elsewhere = {
            use for one in self._outline.places.keys() - self._playing for use in writes(one)
        }
        has_a_trainer = any(is_named_for_training(one.name) for one in self._outline.places)
        return [
            use.name
            for use in sorted(self._read)
            if _is_a_blank_table(variables.get(use))
            and (use not in self._scratch or (use in written_elsewhere and has_a_trainer))
        ]

    def missed_training(self, blank_tables: list[str]) -> str | None:
        """Sentences that say what the agent lacks, and what to do about it."""
        return next(self._signs(blank_tables), None)

    def _signs(self, blank_tables: list[str]) -> Iterator[str]:
        # A file of data stands in for training, unless it has left a table blank.
        is_loaded = self._has_read_data and not blank_tables
        if not is_loaded:
            for skipped in self._script.skipped:
                yield from self._effects_of(skipped)
        has_trained = any(map(self._is_a_trainer, self._ran))
        if not is_loaded and not has_trained:
            for name in self._missing_models():
                yield f"It names the file {name}, which is not there. Put that beside it."
            for function in filter(self._is_a_trainer, self._outline.places):
                where = name_of(self._outline.places[function], function.lineno)
                yield f"{where}: nothing calls `{function.name}`, so it was not trained. {CURE}"
        for name in blank_tables:
            yield f"`{name}`, which the agent reads, was still empty when it played. {CURE}"

    def _effects_of(self, skipped: Skipped) -> Iterator[str]:
        unfinished = [one for one in skipped.code if isinstance(one, Function)]
        statements = [one for one in skipped.code if not isinstance(one, Function)]
        reached = self._outline.reached_from(statements)
        not_run = [one for one in reached if one not in self._playing | self._ran]
        for function in filter(self._is_a_trainer, (*unfinished, *not_run)):
            yield f"{skipped.reason} So `{function.name}` did not train the agent. {CURE}"
        for code in (*statements, *(one for one in not_run if one.name != "__init__")):
            for use in sorted((writes(code) & self._read) - self._scratch):
                # Skipped code may make an object of its own, under the same name as the agent's.
                if is_a_library(type(self._variables[use]).__module__):
                    yield (
                        f"{skipped.reason} That code would have changed `{use.name}`, which the "
                        "agent reads. If that matters, move it to the top level of the file."
                    )

    def _missing_models(self) -> list[str]:
        names = [text for text in self._script.texts() if text.endswith(_MODEL_SUFFIXES)]
        return sorted(name for name in names if Path(name).suffix and not _exists(name))

    def _is_a_trainer(self, function: Function) -> bool:
        """Whether it is named for training, and has a way to change the agent."""
        if function in self._playing or self._belongs_to_another_agent(function):
            return False
        if not is_named_for_training(function.name):
            return False
        reached = [function, *self._outline.reached_from(function.body)]
        nodes = [node for one in reached if one not in self._playing for node in ast.walk(one)]
        return any(map(_may_learn, nodes))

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


def _may_learn(node: ast.AST) -> bool:
    """Whether it stores something that outlives its function, or takes a step of training."""
    if isinstance(node, ast.Subscript | ast.Attribute) and isinstance(node.ctx, ast.Store):
        return True
    if isinstance(node, ast.Attribute):
        return node.attr in (*_LEARNING_CALLS, "update", "setdefault", "learn", "train")
    return isinstance(node, ast.Global)


def _exists(name: str) -> bool:
    try:
        return Path(name).exists()
    except (OSError, ValueError):
        return False


def _variables_of(script: Script, agent: Any) -> dict[Use, Any]:
    """The data in the user's modules, and in the agent and the other objects of their classes."""
    variables = {}
    for module in (*script.helper_modules(), script.module):
        for name, value in vars(module).items():
            if not (inspect.ismodule(value) or inspect.isclass(value) or inspect.isroutine(value)):
                variables[Use(name, is_attribute=False)] = value
                # Another module's data is reached as its attribute.
                if module is not script.module:
                    variables[Use(name, is_attribute=True)] = value
    for owner in (*variables.values(), agent):
        if not is_a_library(type(owner).__module__):
            attributes = {**vars(type(owner)), **getattr(owner, "__dict__", {})}
            for name, value in attributes.items():
                if not inspect.isroutine(value):
                    variables[Use(name, is_attribute=True)] = value
    return variables


def _is_a_blank_table(value: Any) -> bool:
    numpy = sys.modules.get("numpy")
    is_a_large_array = numpy and isinstance(value, numpy.ndarray) and value.size > _LARGEST_BOARD
    is_a_long_list = isinstance(value, list) and len(value) > _LARGEST_BOARD
    is_a_table = bool(isinstance(value, Mapping) or is_a_large_array or is_a_long_list)
    return is_a_table and _is_blank(value)


def _is_blank(value: Any) -> bool:
    """Whether it holds no number but 0. A `defaultdict` fills with zeros as it is read."""
    if isinstance(value, Mapping):
        return all(map(_is_blank, value.values()))
    if isinstance(value, list):
        return all(map(_is_blank, value))
    if hasattr(value, "any") and hasattr(value, "dtype"):
        return not value.any()
    return isinstance(value, int | float) and value == 0
