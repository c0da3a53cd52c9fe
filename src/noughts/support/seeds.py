"""Random streams that depend on a seed and a purpose, never on what ran before."""

import hashlib
import os
import random
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np

# Libraries read these as they load.
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")


def derive(seed: int, *purpose: str | int) -> int:
    """Returns a 63-bit seed for one purpose, such as `derive(seed, "game", 17)`."""
    text = "/".join(str(part) for part in (seed, *purpose))
    first_bytes = hashlib.sha256(text.encode()).digest()[:8]
    # One bit is dropped, so that the seed fits a signed 64-bit integer.
    return int.from_bytes(first_bytes, "little") >> 1


def generator(seed: int, *purpose: str | int) -> "np.random.Generator":
    """Returns a NumPy generator for one purpose."""
    import numpy as np

    return np.random.default_rng(derive(seed, *purpose))


def make_reproducible(seed: int) -> None:
    """Seeds the shared generators, and keeps libraries to one thread: sums differ with more.

    torch takes seconds to load. So if it is not loaded yet, it is seeded when it is imported.
    """
    import numpy as np
    from threadpoolctl import threadpool_limits

    random.seed(seed)
    np.random.seed(seed % 2**32)
    threadpool_limits(1)
    for variable in _THREAD_VARIABLES:
        os.environ[variable] = "1"
    if "torch" in sys.modules:
        seed_torch(seed)
    else:
        _TorchFinder.seed = seed
        if _TorchFinder not in sys.meta_path:
            sys.meta_path.insert(0, _TorchFinder)


@contextmanager
def undoing_reproducibility() -> Iterator[None]:
    """Puts back what `make_reproducible` changes inside it, for a process that is a user's own."""
    import numpy as np
    from threadpoolctl import threadpool_limits

    with ExitStack() as undo:
        undo.callback(random.setstate, random.getstate())
        undo.callback(np.random.set_state, np.random.get_state())
        undo.enter_context(threadpool_limits(None))
        for variable in _THREAD_VARIABLES:
            if variable in os.environ:
                undo.callback(os.environ.update, {variable: os.environ[variable]})
            else:
                undo.callback(os.environ.pop, variable, None)
        if torch := sys.modules.get("torch"):
            undo.callback(torch.set_num_threads, torch.get_num_threads())
            undo.callback(torch.set_rng_state, torch.get_rng_state())
            was_deterministic = torch.are_deterministic_algorithms_enabled()
            undo.callback(torch.use_deterministic_algorithms, was_deterministic)
        undo.callback(_TorchFinder.remove)
        yield


def seed_torch(seed: int) -> None:
    """Seeds torch and keeps it to one thread, if it is loaded."""
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)
        torch.manual_seed(seed)
        if torch.cuda.is_available():
            os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
            torch.use_deterministic_algorithms(True, warn_only=True)


class _TorchFinder:
    """An import hook that finds torch as Python would, and has `_SeedingLoader` load it."""

    seed = 0

    @classmethod
    def remove(cls) -> None:
        if cls in sys.meta_path:
            sys.meta_path.remove(cls)

    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name != "torch":
            return None
        spec = PathFinder.find_spec(name, path, target)
        if spec and spec.origin:
            spec.loader = _SeedingLoader(name, spec.origin)
        return spec


class _SeedingLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        seed_torch(_TorchFinder.seed)
