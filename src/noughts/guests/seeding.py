"""Seeds all that a user's code can draw from as it loads and learns, so that a regrade agrees."""

import importlib.util
import random
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from noughts.guests.chance import Chance
from noughts.support.seeds import seed_torch

_LIBRARIES = ("numpy.random", "torch")


class Seeding:
    """NumPy and torch are seeded as they are imported, since importing them for all is slow."""

    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._chance = Chance([])
        self._chance.reseed(seed)
        random.seed(seed)
        self._waiting = set(_LIBRARIES)
        self._stack = ExitStack()

    @contextmanager
    def in_force(self) -> Iterator[None]:
        with self._stack:
            self._stack.enter_context(self._chance.watching())
            for name in sorted(self._waiting & sys.modules.keys()):
                self._seed_library(name)
            sys.meta_path.insert(0, self)
            self._stack.callback(sys.meta_path.remove, self)
            yield

    def find_spec(
        self, name: str, path: Any, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        """Python calls this for each import. It has a library seeded once its code has run."""
        if name not in self._waiting:
            return None
        self._waiting.remove(name)
        spec = importlib.util.find_spec(name)
        self._waiting.add(name)
        if spec is None or spec.loader is None:
            return None
        run_module = spec.loader.exec_module

        def run_and_seed(module: ModuleType) -> None:
            run_module(module)
            self._seed_library(name)

        spec.loader.exec_module = run_and_seed  # type: ignore[method-assign]
        return spec

    def _seed_library(self, name: str) -> None:
        self._waiting.discard(name)
        if name == "torch":
            seed_torch(self._seed)
            return
        sys.modules[name].seed(self._seed % 2**32)
        # This time it reaches the generators that NumPy makes with no seed.
        self._stack.enter_context(self._chance.watching())
