"""All that an agent can remember: every object that its code can reach.

Copying a process takes milliseconds, and most moves change nothing. So after a move these objects
are compared with how they stood, and the process is used again if they are the same. An object that
we can't see into, such as an iterator, counts as changed by every move.
"""

import functools
import gc
import sys
import threading
import types
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from operator import is_
from typing import Any, NamedTuple

from noughts.games.game import Game
from noughts.guests.blame import is_a_library
from noughts.guests.chance import is_a_generator

# Past these sizes, comparing would cost more than copying.
MAX_OBJECTS = 100_000
MAX_BYTES = 20_000_000
# Past these, so would saving and restoring.
QUICK_OBJECTS = 20_000
QUICK_BYTES = 1_000_000
# Some agents replace a few objects at every move. Once we watch this many times as many objects as
# we last found in reach, we look again, so that the dropped ones don't slow every later move.
MOST_GROWTH = 1.5

_MISSING = object()
_PLAIN = {type(None), bool, int, float, complex, str, bytes, range, slice, object, type(...)}
_CONTAINERS = (dict, list, set, deque)
# These never change, but may hold something that does.
_HOLDERS = (
    *(tuple, frozenset, types.MethodType, types.BuiltinFunctionType, types.MappingProxyType),
    *(functools.partial, staticmethod, classmethod, property, types.SimpleNamespace),
)
_SEEN_INTO = {*_PLAIN, *_CONTAINERS, *_HOLDERS, defaultdict, OrderedDict}
# Nothing that these modules make, or of a type with these names, can change how an agent plays.
_INERT_MODULES = {"logging", "typing", "re", "pathlib", "datetime", "decimal", "_abc", "operator"}
_INERT_TYPES = {
    *("code", "getset_descriptor", "member_descriptor", "method_descriptor", "wrapper_descriptor"),
    *("_tuplegetter", "_lru_list_elem", "GenericAlias", "UnionType", "lock", "RLock"),
    *("generic", "dtype", "ufunc", "_ArrayFunctionDispatcher", "device", "Size"),
}
_REFLECTION = {"globals", "vars", "eval", "exec", "modules"}
# This is CPython's Py_TPFLAGS_IMMUTABLETYPE, which no class written in Python has.
_IMMUTABLE_TYPE = 1 << 8
_CACHED = type(functools.cache(len))


class Variable(NamedTuple):
    """One name in a namespace, or anything else that holds a single object."""

    read: Callable[[], Any]
    write: Callable[[Any], object]


class Snapshot(NamedTuple):
    containers: list[tuple[Any, list[Any]]]
    variables: list[tuple[Variable, Any]]
    classes: list[tuple[type, dict[str, Any]]]
    arrays: list[tuple[Any, Any]]
    caches: list[tuple[Any, int]]


class Memory:
    """Watches the objects that an agent can reach, and can save and restore their contents."""

    def __init__(self, agent: object) -> None:
        self.generators: list[Any] = []
        self.threads: list[threading.Thread] = []
        self._agent = agent
        self._is_opaque = False
        self._watch_afresh()

    def _watch_afresh(self) -> None:
        """Watches what the agent can reach now, and lets go of all that it has dropped."""
        # The objects are kept, so that no new one can take the id of an old one.
        self._seen: dict[int, object] = {}
        self._named = set[tuple[int, str]]()
        self._dicts: list[dict[Any, Any]] = []
        self._collections: list[Any] = []
        self._variables: list[Variable] = []
        self._namespaces: list[dict[str, Any]] = []
        self._classes: list[type] = []
        self._arrays: list[Any] = []
        self._caches: list[Any] = []
        self._imports = set[str]()
        self._walk([self._agent])
        self._before = self._objects(), self._figures()
        self._reachable = len(self._seen)

    @property
    def is_quick_to_restore(self) -> bool:
        """Whether `restore` puts back all of it, and in less time than a fork takes."""
        is_small = len(self._before[0]) < QUICK_OBJECTS and self._bytes < QUICK_BYTES
        return is_small and not self._is_opaque and not self._caches

    def has_changed(self) -> bool:
        """Whether it may differ from how it stood at the last `update`."""
        if self._is_opaque:
            return True
        objects, figures = self._before
        return figures != self._figures() or not all(map(is_, objects, self._objects()))

    def update(self) -> None:
        """Takes in the objects that are new, and remembers how all of them stand."""
        if not self.has_changed() or len(self._seen) > MAX_OBJECTS:
            return
        if len(self._seen) > MOST_GROWTH * self._reachable:
            self._watch_afresh()
        cached = [part for cache in self._caches for part in _results_of(cache)]
        modules = [sys.modules.get(name) for name in sorted(self._imports)]
        named = [value for one in self._namespaces for value in self._watch_names(one)]
        self._walk([*self._objects(), *cached, *modules, *named])
        self._before = self._objects(), self._figures()

    def save(self) -> Snapshot:
        self.update()
        containers = [(one, list(one.items())) for one in self._dicts]
        containers += [(one, list(one)) for one in self._collections]
        return Snapshot(
            containers,
            [(variable, variable.read()) for variable in self._variables],
            [(kind, dict(vars(kind))) for kind in self._classes],
            [(array, _numbers_of(array).copy()) for array in self._arrays],
            [(cache, cache.cache_info().misses) for cache in self._caches],
        )

    def restore(self, snapshot: Snapshot) -> None:
        """Puts back, in place, all that can be seen into. A cache can only be emptied."""
        for container, items in snapshot.containers:
            _refill(container, items)
        for variable, value in snapshot.variables:
            if variable.read() is not value:
                variable.write(value)
        for kind, attributes in snapshot.classes:
            for name in vars(kind).keys() | attributes.keys():
                if vars(kind).get(name, _MISSING) is not attributes.get(name, _MISSING):
                    _set_attribute(kind, name, attributes.get(name, _MISSING))
        for array, numbers in snapshot.arrays:
            if _numbers_of(array).tobytes() != numbers.tobytes():
                _numbers_of(array)[...] = numbers
        for cache, misses in snapshot.caches:
            if cache.cache_info().misses != misses:
                cache.cache_clear()
        self.update()

    def _objects(self) -> list[Any]:
        return [
            *chain.from_iterable(self._dicts),
            *chain.from_iterable(map(dict.values, self._dicts)),
            *chain.from_iterable(self._collections),
            *(variable.read() for variable in self._variables),
            *chain.from_iterable(map(_own_attributes, self._classes)),
        ]

    def _figures(self) -> list[Any]:
        """Gives sizes and numbers, which are compared by value and not by identity."""
        return [
            len(sys.modules),
            list(map(len, self._dicts)),
            list(map(len, self._collections)),
            list(map(len, self._namespaces)),
            [len(vars(kind)) for kind in self._classes],
            [_numbers_of(array).tobytes() for array in self._arrays],
            [cache.cache_info().misses for cache in self._caches],
        ]

    def _walk(self, start: Iterable[Any]) -> None:
        waiting = deque(start)
        while waiting and len(self._seen) <= MAX_OBJECTS:
            thing = waiting.popleft()
            if type(thing) not in _PLAIN and id(thing) not in self._seen:
                self._seen[id(thing)] = thing
                waiting.extend(self._take_in(thing))
        self._bytes = sum(array.nbytes for array in self._arrays)
        self._is_opaque |= bool(waiting) or self._bytes > MAX_BYTES

    def _take_in(self, thing: Any) -> Iterator[Any]:
        """Starts to watch it, and yields what it holds."""
        kind: Any = type(thing)
        if issubclass(kind, types.ModuleType):
            if not is_a_library(thing.__name__):
                yield from self._take_in_module(vars(thing))
        elif issubclass(kind, type):
            if not is_a_library(thing.__module__):
                self._classes.append(thing)
                yield from (*thing.__bases__, *_own_attributes(thing))
        elif kind is types.FunctionType:
            yield from self._take_in_function(thing)
        elif kind is types.CellType:
            yield self._watch_attribute(thing, "cell_contents")
        elif kind is _CACHED:
            self._caches.append(thing)
            yield from (thing.__wrapped__, *_results_of(thing))
        elif _is_inert(kind):
            return
        elif is_a_generator(thing):
            _add_once(self.generators, thing)
        elif _holds_numbers(thing):
            self._arrays.append(thing)
        elif issubclass(kind, threading.Thread):
            _add_once(self.threads, thing)
        elif _can_see_into(kind):
            yield from self._take_in_object(thing)
        elif not _is_no_input(thing):
            self._is_opaque = True

    def _take_in_object(self, thing: Any) -> Iterator[Any]:
        if isinstance(thing, dict):
            self._dicts.append(thing)
        elif isinstance(thing, _CONTAINERS):
            self._collections.append(thing)
        if type(thing).__dictoffset__:
            yield object.__getattribute__(thing, "__dict__")
        for slot in _slots_of(thing.__class__):
            self._watch_attribute(thing, slot)
        if isinstance(thing, dict):
            yield from thing
        yield from gc.get_referents(thing)

    def _take_in_module(self, namespace: dict[str, Any]) -> Iterator[Any]:
        if not any(known is namespace for known in self._namespaces):
            self._namespaces.append(namespace)
            yield from self._watch_names(namespace)

    def _take_in_function(self, function: types.FunctionType) -> Iterator[Any]:
        yield from function.__closure__ or ()
        yield vars(function)
        namespace = function.__globals__
        if is_a_library(namespace.get("__name__")):
            return
        yield from (function.__defaults__, function.__kwdefaults__)
        names = _names_in(function.__code__)
        if names & _REFLECTION:
            yield from self._take_in_module(namespace)
        # It may import a module as it runs.
        self._imports |= names
        for name in sorted(names):
            value = self._watch_name(namespace, name)
            module = sys.modules.get(name) if value is _MISSING else value
            yield from (value, module)
            if isinstance(module, types.ModuleType) and is_a_library(module.__name__):
                yield from self._take_in_library(vars(module), names)

    def _take_in_library(self, namespace: dict[str, Any], names: set[str]) -> Iterator[Any]:
        """Of a library, only the variables that the user's code names are watched."""
        for name in sorted(names - {"modules"}):
            value = self._watch_name(namespace, name)
            if not callable(value):
                yield value

    def _watch_names(self, namespace: dict[str, Any]) -> list[Any]:
        names = [name for name in namespace if not name.startswith("__")]
        return [self._watch_name(namespace, name) for name in names]

    def _watch_name(self, namespace: dict[str, Any], name: str) -> Any:
        if (id(namespace), name) not in self._named:
            self._named.add((id(namespace), name))
            read = functools.partial(namespace.get, name, _MISSING)
            self._variables.append(Variable(read, functools.partial(_set_name, namespace, name)))
        return namespace.get(name, _MISSING)

    def _watch_attribute(self, owner: object, name: str) -> Any:
        read = functools.partial(_attribute, owner, name)
        self._variables.append(Variable(read, functools.partial(_set_attribute, owner, name)))
        return read()


def _add_once(things: list[Any], thing: Any) -> None:
    if not any(known is thing for known in things):
        things.append(thing)


def _names_in(code: types.CodeType) -> set[str]:
    inner = (one for one in code.co_consts if isinstance(one, types.CodeType))
    return set(code.co_names).union(*map(_names_in, inner))


def _own_attributes(kind: type) -> list[Any]:
    """Lists the attributes that a class's author wrote, and not Python's own bookkeeping."""
    items = vars(kind).items()
    return [value for name, value in items if not name.startswith("__") or callable(value)]


def _results_of(cache: Any) -> Iterator[Any]:
    """What a `functools.cache` holds. Its own dict must not be touched."""
    for part in gc.get_referents(cache):
        if type(part) is not dict:
            yield part
        elif part is not vars(cache):
            yield from part.values()


@functools.cache
def _is_inert(kind: type) -> bool:
    # An agent that keeps its environment can reach the game's tree, which is large and fixed.
    if kind is Game:
        return True
    made_by = kind.__module__.partition(".")[0]
    inherited = (base for base in kind.__mro__ if is_a_library(base.__module__))
    return made_by in _INERT_MODULES or any(base.__name__ in _INERT_TYPES for base in inherited)


@functools.cache
def _can_see_into(kind: type) -> bool:
    """Whether every class that it inherits from is written in Python, or is known to us."""

    def is_written_in_c(base: type) -> bool:
        has_own_layout = isinstance(vars(base).get("__new__"), types.BuiltinFunctionType)
        return has_own_layout or bool(base.__flags__ & _IMMUTABLE_TYPE)

    in_c = filter(is_written_in_c, kind.__mro__)
    return all(base in _SEEN_INTO or base.__module__ == "typing" for base in in_c)


@functools.cache
def _slots_of(kind: type) -> list[str]:
    declaring = [base for base in kind.__mro__ if "__slots__" in vars(base)]
    attributes = [item for base in declaring for item in vars(base).items()]
    return [name for name, value in attributes if isinstance(value, types.MemberDescriptorType)]


def _is_no_input(thing: Any) -> bool:
    """Whether it is a file that is closed or only written, such as a log."""
    is_a_file = any(base.__name__ == "_IOBase" for base in type(thing).__mro__)
    return is_a_file and (thing.closed or not thing.readable())


def _holds_numbers(thing: Any) -> bool:
    """Whether it is a NumPy array or a torch tensor that we can read as one."""
    numpy, torch = sys.modules.get("numpy"), sys.modules.get("torch")
    if torch and isinstance(thing, torch.Tensor):
        is_plain = thing.layout == torch.strided and thing.dtype != torch.bfloat16
        return bool(is_plain and thing.device.type == "cpu")
    return bool(numpy and type(thing) is numpy.ndarray and not thing.dtype.hasobject)


def _numbers_of(array: Any) -> Any:
    return array.detach().numpy() if hasattr(array, "detach") else array


def _refill(container: Any, items: list[Any]) -> None:
    container.clear()
    if isinstance(container, dict):
        for key, value in items:
            container[key] = value
    elif isinstance(container, set):
        container.update(items)
    else:
        container.extend(items)


def _attribute(owner: object, name: str) -> Any:
    try:
        return object.__getattribute__(owner, name)
    except (AttributeError, ValueError):  # a cell that is empty raises the second
        return _MISSING


def _set_attribute(owner: object, name: str, value: Any) -> None:
    base: Any = type if isinstance(owner, type) else object
    if value is _MISSING:
        base.__delattr__(owner, name)
    else:
        base.__setattr__(owner, name, value)


def _set_name(namespace: dict[str, Any], name: str, value: Any) -> None:
    if value is _MISSING:
        del namespace[name]
    else:
        namespace[name] = value
