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
    """Turn a state into a whole number from 0 to `bound - 1`."""
    # Only the top 32 bits are used, since the low ones repeat soon.
    top = state >> np.uint64(32)
    # Taking them as a fraction of 2**32, and multiplying by it, spares a slow division.
    return int(np.int64((top * np.uint64(bound)) >> np.uint64(32)))


@inline
def below(rng: Rng, bound: int) -> int:
    """Draw a whole number from 0 to `bound - 1`."""
    rng[0] = advance(rng[0])
    return scaled(rng[0], bound)


@inline
def uniform(rng: Rng) -> float:
    """Draw a number from 0 up to, but not including, 1."""
    return below(rng, 2**32) / 2.0**32
