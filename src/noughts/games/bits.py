"""A 3x3 grid as a nine-bit mask, with bit `i` for cell `i`, and tables over all 512 masks.

The same tables serve the cells of a small board and the small boards of the big one.
"""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from noughts.kernels.compiling import inline

ALL = 0b111_111_111
# An octal digit is one row, so these are the three rows, the three columns and the two diagonals.
LINES = (0o007, 0o070, 0o700, 0o111, 0o222, 0o444, 0o421, 0o124)

HAS_LINE = np.array([any((mask & line) == line for line in LINES) for mask in range(ALL + 1)])
# The cells that would give this mask a line, whether or not they are free.
COMPLETING = np.array(
    [
        sum(1 << cell for cell in range(9) if HAS_LINE[mask | (1 << cell)])
        for mask in range(ALL + 1)
    ],
    dtype=np.uint16,
)
# NTH[mask, n] is the cell of the mask's nth set bit. The sort puts the set bits first, in order.
NTH = np.array(
    [sorted(range(9), key=lambda cell: not ((mask >> cell) & 1)) for mask in range(ALL + 1)],
    dtype=np.uint8,
)


def cells_of(masks: NDArray[Any]) -> NDArray[np.bool_]:
    """(masks, 9): which cells each mask holds."""
    return np.asarray(((masks[:, None] >> np.arange(9)) & 1) == 1)


def _population_count(context: Any, mask: Any) -> Any:
    """Gives numba the signature of `count`, and a function that writes its instruction."""

    def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.ctpop(values[0])

    return types.int64(types.int64), write


# How many bits are set: one instruction, which numba has no name for. For kernels only.
count = cast(Callable[[int], int], intrinsic(_population_count))


def _select(context: Any, condition: Any, if_so: Any, if_not: Any) -> Any:
    """Gives numba the signature of `either`, and a function that writes its instruction."""
    kind = context.unify_types(if_so, if_not)

    def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        chosen = builder.select(*values)
        # Without this mark, the compiler turns the choice back into a branch.
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return kind(types.boolean, kind, kind), write


# `either(condition, a, b)` is `a if condition else b`, with no branch. A processor guesses which
# way each branch will go, and loses some twenty cycles when it is wrong. For kernels only.
either = cast(Callable[[bool, Any, Any], Any], intrinsic(_select))


@inline
def lowest(mask: int) -> int:
    """The first cell of a mask."""
    # Subtracting 1 sets just the zeros below the lowest bit, and the compiler knows this idiom.
    return count(~mask & (mask - 1))


@inline
def holds(mask: int, cell: int) -> bool:
    """Says whether a cell's bit is set in a mask."""
    return ((mask >> cell) & 1) == 1


@inline
def mix(key: int, part: int) -> int:
    """Adds a part to a hash. The product carries low bits up, and the shift high ones down."""
    mixed = np.uint64(key ^ np.int64(part)) * np.uint64(0x9E3779B97F4A7C15)
    return int(np.int64(mixed ^ (mixed >> np.uint64(29))))


# An index that can't be negative spares the check for one that counts from the end.
unsigned = cast(Callable[[int], int], np.uint64)
# Where a variable may hold either kind of whole number, numba would make it a float.
signed = cast(Callable[[int], int], np.int64)
# Arithmetic with one of Python's floats would be done in double precision, which is slower.
single = cast(Callable[[float], float], np.float32)
