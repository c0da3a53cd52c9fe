"""Random numbers inside kernels: Knuth's 64-bit linear congruential generator."""

import numpy as np
from numpy.typing import NDArray

from noughts.kernels.compiling import inline

Rng = NDArray[np.uint64]


def new_rng(seed: int) -> Rng:
    return np.array([seed % 2**64], dtype=np.uint64)


@inline
def advance(state: np.uint64) -> np.uint64:
    return state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)


@inline
def scaled(state: np.uint64, bound: int) -> int:
    """From the top half, since the low bits repeat soon. A product spares a slow division."""
    return int(np.int64(((state >> np.uint64(32)) * np.uint64(bound)) >> np.uint64(32)))


@inline
def below(rng: Rng, bound: int) -> int:
    """A whole number from 0 to `bound - 1`."""
    rng[0] = advance(rng[0])
    return scaled(rng[0], bound)


@inline
def uniform(rng: Rng) -> float:
    """A number from 0 up to, but not including, 1."""
    return below(rng, 2**32) / 2.0**32
