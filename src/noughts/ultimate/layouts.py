"""How each kind of net is stored. Kernels check no bounds, so loading checks this."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from noughts.ultimate.features import FIRST_390, HEADS, input_counts
from noughts.ultimate.rules import MOVES
from noughts.ultimate.settings import MAX_HIDDEN

Arrays = Mapping[str, NDArray[Any]]
Layout = dict[str, tuple[type, tuple[int, ...]]]

# Inputs and outputs.
CLASSIC_SIZES = {"move_value": (4 * MOVES, 2), "cell": (2 * MOVES + 9, 9)}


def misfit(net_kind: str | None, arrays: Arrays) -> str | None:
    """The name of an array that is missing, or whose type or shape is not what the net needs."""
    if net_kind == "value":
        layout = _value_layout(arrays)
    elif net_kind in CLASSIC_SIZES:
        layout = _classic_layout(arrays, *CLASSIC_SIZES[net_kind])
    else:
        return None
    for name, (kind, shape) in layout.items():
        if name not in arrays or arrays[name].dtype != kind or arrays[name].shape != shape:
            return name
    return None


def _value_layout(arrays: Arrays) -> Layout:
    hidden = min(max(_size(arrays, "value_bias"), 1), MAX_HIDDEN)
    has_fewer = _size(arrays, "value_rows") == sum(FIRST_390) * hidden
    return {
        "value_bias": (np.int16, (hidden,)),
        "value_rows": (np.int16, (sum(FIRST_390 if has_fewer else input_counts()), hidden)),
        "value_heads": (np.int16, (HEADS, hidden)),
        "value_head_bias": (np.float32, (HEADS,)),
    }


def _classic_layout(arrays: Arrays, inputs: int, outputs: int) -> Layout:
    widths = [inputs, _size(arrays, "first_bias"), _size(arrays, "second_bias"), outputs]
    layout: Layout = {}
    for depth, layer in enumerate(("first", "second", "last")):
        layout[f"{layer}_bias"] = np.float32, (widths[depth + 1],)
        layout[f"{layer}_weights"] = np.float32, (widths[depth], widths[depth + 1])
    return layout


def _size(arrays: Arrays, name: str) -> int:
    return arrays[name].size if name in arrays else 0
