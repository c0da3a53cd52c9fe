"""Compiles hot loops with numba, and caches them by what their source says.

numba's own cache goes stale when a called kernel in another file changes, and is keyed by folder,
so every copy of a project compiles again. Ours is keyed by a hash of the kernel's module and of
every module of ours that it imports.
"""

import functools
import os
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core import caching
from numba.extending import overload, register_jitable

from noughts.runtime.imports import source_hash
from noughts.runtime.structs import STRUCTS

Function = TypeVar("Function", bound=Callable[..., Any])

# Callers pass in all the memory that a kernel needs, so numba can skip its reference counting.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_compiled: dict[tuple[Any, ...], Any] = {}
_lock = threading.Lock()


def kernel(function: Function, *classes: type) -> Function:
    """Compiles a function that runs without the GIL and allocates nothing.

    One that calls `polymorphic` functions is compiled for the classes whose methods those run.
    """
    with _lock:
        if (function, *classes) not in _compiled:
            _compiled[function, *classes] = _compile(function, classes)
    return cast(Function, _compiled[function, *classes])


def _compile(function: Any, classes: tuple[type, ...]) -> Any:
    copy = FunctionType(function.__code__, function.__globals__)
    stamp = source_hash(function.__module__, *(each.__module__ for each in classes))
    copy.__qualname__ = "_".join([function.__name__, *(each.__name__ for each in classes), stamp])
    # Set for this call alone, so that a user's own numba code keeps its usual cache.
    usual = numba.config.CACHE_LOCATOR_CLASSES
    numba.config.CACHE_LOCATOR_CLASSES = f"{__name__}.{_NameLocator.__name__}"
    try:
        return numba.njit(nogil=True, cache=bool(cache_folder()), **_OPTIONS)(copy)
    finally:
        numba.config.CACHE_LOCATOR_CLASSES = usual


def inline(function: Function) -> Function:
    """A part of a kernel, merged into each one that calls it. To Python it stays plain Python."""
    return cast(Function, register_jitable(forceinline=True, **_OPTIONS)(function))


def subroutine(function: Function) -> Function:
    """A part of a kernel that is long enough to be worth a call, and is compiled only once."""
    return cast(Function, register_jitable(**_OPTIONS)(function))


def polymorphic(default: Function) -> Function:
    """In a kernel, `f(x, ...)` runs the method `f` of a struct or a named tuple, if it has one.

    The method is chosen as the kernel is compiled, so the call costs nothing.
    """

    def choose(first: Any, *_: Any) -> Any:
        owner = getattr(first, "instance_class", None)
        owner = owner or next(STRUCTS[title] for title in first.fields if title in STRUCTS)
        return getattr(owner, default.__name__, default)

    overload(default, jit_options={"forceinline": True, **_OPTIONS}, strict=False)(choose)
    return default


@functools.cache
def cache_folder() -> Path | None:
    """Where work is kept that can always be redone, or None if there is nowhere to write."""
    folder = Path(os.environ.get("NOUGHTS_CACHE_DIR") or platformdirs.user_cache_path("noughts"))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return None
    return folder


class _NameLocator(caching._CacheLocator):  # type: ignore[misc]
    """A kernel's name ends in the hash of its source, and so says all that its cache needs."""

    def __init__(self, function: Callable[..., Any], module: str) -> None:
        self._py_file, self._name = module, function.__qualname__

    @classmethod
    def from_function(cls, function: Callable[..., Any], module: str) -> "_NameLocator":
        return cls(function, module)

    def get_source_stamp(self) -> str:
        return self._name

    def get_cache_path(self) -> str:
        return f"{cache_folder()}/kernels/{self._name}"

    def get_disambiguator(self) -> str:
        return "0"
