"""Random streams that depend on a seed and a purpose, never on what ran before."""

import hashlib
import os
import random
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np


def derive(seed: int, *purpose: str | int) -> int:
    """A 63-bit seed for one purpose, such as `derive(seed, "game", 17)`."""
    text = "/".join(str(part) for part in (seed, *purpose))
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8], "little") >> 1


def generator(seed: int, *purpose: str | int) -> "np.random.Generator":
    import numpy as np

    return np.random.default_rng(derive(seed, *purpose))


def make_reproducible(seed: int) -> None:
    """Seeds the shared generators, and keeps libraries to one thread: sums differ with more."""
    import numpy as np
    from threadpoolctl import threadpool_limits

    random.seed(seed)
    np.random.seed(seed % 2**32)
    threadpool_limits(1)
    # The same for libraries that are loaded later.
    os.environ |= {f"{library}_NUM_THREADS": "1" for library in ("OMP", "MKL", "OPENBLAS")}
    seed_torch(seed)


def seed_torch(seed: int) -> None:
    """If it is loaded, since it takes seconds to."""
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)
        torch.manual_seed(seed)
        if torch.cuda.is_available():
            os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
            torch.use_deterministic_algorithms(True, warn_only=True)
