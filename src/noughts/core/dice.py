"""Random numbers inside kernels: SplitMix64, whose whole state is one counter."""

import numpy as np
from numpy.typing import NDArray

from noughts.core.kernels import inline

Dice = NDArray[np.uint64]


def new_dice(seed: int) -> Dice:
    return np.array([seed], dtype=np.uint64)


@inline
def _bits(dice: Dice) -> np.uint64:
    """32 random bits: the counter steps by the golden ratio, and two multiplications mix it."""
    dice[0] += np.uint64(0x9E3779B97F4A7C15)
    mixed: np.uint64 = dice[0]
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return mixed >> np.uint64(32)


@inline
def below(dice: Dice, bound: int) -> int:
    """A whole number from 0 to `bound - 1`. Multiplying and shifting avoids a slow division."""
    return int(np.int64((_bits(dice) * np.uint64(bound)) >> np.uint64(32)))


@inline
def uniform(dice: Dice) -> float:
    """A number from 0 up to, but not including, 1."""
    return float(np.int64(_bits(dice))) / 2.0**32
