"""Compiles hot loops with numba, and caches them by what their source says.

numba's own cache goes stale when a called kernel in another file changes, and is keyed by folder,
so every copy of a project compiles again. Ours is keyed by a hash of the kernel's module and of
every module of ours that it imports.
"""

import functools
import hashlib
import os
import re
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core import caching
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# Callers pass in all the memory that a kernel needs, so numba can skip its reference counting.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_PACKAGE = Path(__file__).parent.parent
_IMPORT = re.compile(r"^from noughts\.([\w.]+) import (.*)", re.MULTILINE)


def kernel(function: Function) -> Function:
    """Compiles a function that runs without the GIL and allocates nothing."""
    # Set for this call alone, so that a user's own numba code keeps its usual cache.
    usual = numba.config.CACHE_LOCATOR_CLASSES
    numba.config.CACHE_LOCATOR_CLASSES = f"{__name__}.{SourceHashLocator.__name__}"
    try:
        jit = numba.njit(nogil=True, cache=bool(cache_folder()), **_OPTIONS)
        return cast(Function, jit(function))
    finally:
        numba.config.CACHE_LOCATOR_CLASSES = usual


def inline(function: Function) -> Function:
    """A part of a kernel, merged into each one that calls it. To Python it stays plain Python."""
    return cast(Function, register_jitable(forceinline=True, **_OPTIONS)(function))


def subroutine(function: Function) -> Function:
    """A part of a kernel that is long enough to be worth a call, and is compiled only once."""
    return cast(Function, register_jitable(**_OPTIONS)(function))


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


@functools.cache
def _source_hash(module: Path) -> str:
    sources: dict[Path, str] = {}
    waiting = [module]
    while waiting:
        path = waiting.pop()
        if path in sources or not path.is_file():
            continue
        sources[path] = path.read_text(encoding="utf-8")
        for dotted, names in _IMPORT.findall(sources[path]):
            imported = _PACKAGE.joinpath(*dotted.split("."))
            waiting.append(imported.with_suffix(".py"))
            waiting += [imported / f"{name}.py" for name in re.findall(r"\w+", names)]
    return hashlib.sha256("".join(sorted(sources.values())).encode()).hexdigest()[:16]


class SourceHashLocator(caching._CacheLocator):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any], module: str) -> None:
        self._py_file = module
        self._line = function.__code__.co_firstlineno

    @classmethod
    def from_function(cls, function: Callable[..., Any], module: str) -> "SourceHashLocator":
        return cls(function, module)

    def get_source_stamp(self) -> str:
        return _source_hash(Path(self._py_file))

    def get_cache_path(self) -> str:
        return f"{cache_folder()}/kernels/{Path(self._py_file).stem}-{self.get_source_stamp()}"

    def get_disambiguator(self) -> str:
        return str(self._line)
