"""Random numbers inside kernels: Knuth's 64-bit linear congruential generator."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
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


def _wide_product(context: Any, fraction: Any, bound: Any) -> Any:
    """Gives numba the signature of `split`, and a function that writes its instructions."""

    def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        word, wide = ir.IntType(64), ir.IntType(128)
        product = builder.mul(*(builder.zext(value, wide) for value in values))
        halves = builder.lshr(product, wide(64)), product
        parts = [builder.trunc(half, word) for half in halves]
        return context.make_tuple(builder, signature.return_type, parts)

    return types.UniTuple(types.uint64, 2)(types.uint64, types.uint64), write


# `split(state, bound)` takes a state as a fraction of 2**64, and multiplies it by the bound. It
# returns the whole part, which is from 0 to `bound - 1`, and the fraction that is left, which can
# be split again. That is one instruction, which numba has no name for. For kernels only.
split = cast(Callable[[np.uint64, int], tuple[int, np.uint64]], intrinsic(_wide_product))


@inline
def below(rng: Rng, bound: int) -> int:
    """Draw a whole number from 0 to `bound - 1`."""
    rng[0] = advance(rng[0])
    return scaled(rng[0], bound)


@inline
def uniform(rng: Rng) -> float:
    """Draw a number from 0 up to, but not including, 1."""
    return below(rng, 2**32) / 2.0**32
