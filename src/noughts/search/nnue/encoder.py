"""The pattern encoder: a small net that learns what else is worth seeing in a small board.

All nine boards share it. It turns a pattern's inputs into a few numbers, its codes, which the first
layer reads as it reads any input. The codes depend on the pattern alone, so they are worked into
the table in advance, and cost a search nothing.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from noughts.search.evaluator import Layout
from noughts.search.nnue.features import input_counts, part_inputs

ENCODER_UNITS, CODES = 64, 32
# In its two layers and their weights, 1.0 is 2 to this power.
ENCODER_SHIFT = 7
ENCODER_ONE = 2**ENCODER_SHIFT
# Both layers are clipped here, so that no sum can overflow 32 bits.
ENCODER_TOP = 4 * ENCODER_ONE


def encoder_layout(hidden: int) -> Layout:
    """The last row of each of its layers is the bias. Each board has its own rows for the codes."""
    return {
        "encoder.first": (np.int16, (input_counts()[0] + 1, ENCODER_UNITS)),
        "encoder.second": (np.int16, (ENCODER_UNITS + 1, CODES)),
        "encoder.boards": (np.int16, (9 * CODES, hidden)),
    }


def encoded_rows(
    first: NDArray[np.int16], second: NDArray[np.int16], boards: NDArray[np.int16]
) -> Iterator[NDArray[np.int16]]:
    """Yield, for each small board, what each pattern's codes add to the first layer."""
    units = _layer(ENCODER_ONE * part_inputs()[0], first).clip(0, ENCODER_TOP)
    codes = _layer(units, second).clip(-ENCODER_TOP, ENCODER_TOP)
    for rows in np.split(boards, 9):
        yield _product(codes, rows).astype(np.int16)


def _layer(inputs: NDArray[Any], weights: NDArray[np.int16]) -> NDArray[np.int32]:
    rows, bias = weights[:-1], weights[-1:]
    return _product(inputs, rows) + bias.astype(np.int32)


def _product(inputs: NDArray[Any], weights: NDArray[np.int16]) -> NDArray[np.int32]:
    """Multiply, and round off the inputs' scale. Doubles are exact here, and faster than ints."""
    sums = np.asarray(inputs.astype(float) @ weights.astype(float), np.int32)
    sums += ENCODER_ONE // 2
    sums >>= ENCODER_SHIFT
    return sums
