"""Compiles hot loops with numba, and caches them by what their source says.

numba's own cache goes stale when a called kernel in another file changes, and is keyed by folder,
so every copy of a project compiles again. Ours is keyed by a hash of every folder that the kernel
can call into, and is checked before it is used. A kernel with a user's code in it is not cached.
"""

import functools
import hashlib
import pickle
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, cast

import numba
from numba.core import caching
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps
from numba.extending import overload, register_jitable

from noughts.kernels.structs import STRUCTS
from noughts.support.cache import cache_folder, read_cached, write_cached
from noughts.support.versions import PACKAGE, hash_of

Function = TypeVar("Function", bound=Callable[..., Any])

# Callers pass in all the memory that a kernel needs, so numba can skip its reference counting.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
# A kernel calls only into these folders and its own, which a test checks.
SHARED_FOLDERS = frozenset({"support", "kernels", "games", "search", "envs"})
_compiled: dict[tuple[Any, ...], Any] = {}
_lock = threading.Lock()


def kernel(function: Function, *classes: type) -> Function:
    """Compiles a function that runs without the GIL and allocates nothing.

    One that calls `polymorphic` functions is compiled for the classes whose methods those run.
    """
    key = (function, *classes)
    with _lock:
        if key not in _compiled:
            _compiled[key] = _compile(function, classes)
    return cast(Function, _compiled[key])


def _compile(function: Any, classes: tuple[type, ...]) -> Any:
    copy = FunctionType(function.__code__, function.__globals__)
    parts = [function, *classes]
    stamp = _stamp([part.__module__ for part in parts])
    copy.__qualname__ = "_".join([*(part.__name__ for part in parts), stamp or "own"])
    compiled = numba.njit(nogil=True, **_OPTIONS)(copy)
    folder = cache_folder()
    if folder and stamp:
        compiled._cache = _Cache(folder / "kernels" / copy.__qualname__)
    return compiled


def _stamp(modules: list[str]) -> str | None:
    """A hash of all the code that those modules' kernels can run, if it is all ours."""
    if not all(module.startswith("noughts.") for module in modules):
        return None
    folders = SHARED_FOLDERS | {module.split(".")[1] for module in modules}
    hashes = [_hash_of_folder(folder) for folder in sorted(folders)]
    return hashlib.sha256(" ".join([*modules, *hashes]).encode()).hexdigest()[:16]


@functools.cache
def _hash_of_folder(name: str) -> str:
    return hash_of(PACKAGE / name)


def inline(function: Function) -> Function:
    """A part of a kernel, merged into each one that calls it. To Python it stays plain Python."""
    return cast(Function, register_jitable(forceinline=True, **_OPTIONS)(function))


def subroutine(function: Function) -> Function:
    """A part of a kernel that is long enough to be worth a call, and is compiled only once."""
    # Left unsaid, `forceinline` would be inherited from the caller.
    return cast(Function, register_jitable(forceinline=False, **_OPTIONS)(function))


def polymorphic(default: Function) -> Function:
    """In a kernel, `f(x, ...)` runs the method `f` of a struct or a named tuple, if it has one.

    The method is chosen as the kernel is compiled, so the call costs nothing.
    """

    def choose(first: Any, *_: Any) -> Any:
        # numba knows a named tuple's class. A struct's class is found by its first field's title.
        owner = getattr(first, "instance_class", None)
        owner = owner or next(STRUCTS[title] for title in first.fields if title in STRUCTS)
        return getattr(owner, default.__name__, default)

    overload(default, jit_options={"forceinline": True, **_OPTIONS}, strict=False)(choose)
    return default


class _Cache(caching.NullCache):  # type: ignore[misc]
    """A file for each signature. A kernel's name ends in the hash of its source."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def _file(self, signature: Any, context: Any) -> Path:
        made_by = sys.version, numba.__version__, context.codegen().magic_tuple()
        return self._folder / hashlib.sha256(repr((signature, made_by)).encode()).hexdigest()[:32]

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Machine code needs only numba's runtime. Its own cache also imports all that the compiler
        # knows, which would cost each process most of a second.
        rtsys.initialize(context)
        data = read_cached(self._file(signature, context))
        return data and CompileResult._rebuild(context, *pickle.loads(data))

    def save_overload(self, signature: Any, result: Any) -> None:
        if not result.library.has_dynamic_globals:
            write_cached(self._file(signature, result.target_context), dumps(result._reduce()))
