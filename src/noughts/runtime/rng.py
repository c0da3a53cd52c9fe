"""Random numbers inside kernels: Knuth's 64-bit linear congruential generator."""

import numpy as np
from numpy.typing import NDArray

from noughts.runtime.kernels import inline

Rng = NDArray[np.uint64]


def new_rng(seed: int) -> Rng:
    return np.array([seed % 2**64], dtype=np.uint64)


@inline
def _bits(rng: Rng) -> np.uint64:
    """32 random bits. They are the top half of the state, since its low bits repeat soon."""
    state: np.uint64 = rng[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    rng[0] = state
    return state >> np.uint64(32)


@inline
def below(rng: Rng, bound: int) -> int:
    """A whole number from 0 to `bound - 1`. Multiplying and shifting avoids a slow division."""
    return int(np.int64((_bits(rng) * np.uint64(bound)) >> np.uint64(32)))


@inline
def uniform(rng: Rng) -> float:
    """A number from 0 up to, but not including, 1."""
    return float(np.int64(_bits(rng))) / 2.0**32
