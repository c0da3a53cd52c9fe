"""The self-taught net, as the search runs it: one hidden layer, in 16-bit integers.

The hidden sums are a sum of weight rows, one for each input that is on. A move switches only a few
inputs, so a child costs a few rows, and all of a position's children cost about one playout.
Whole numbers also give the same result on every processor.
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from noughts.core.kernels import inline, subroutine
from noughts.core.records import Records, allocate
from noughts.ultimate.bits import ALL, lowest_bit, unsigned
from noughts.ultimate.features import (
    BIG_BOARD,
    GROUP_SIZE,
    GROUPS,
    big_board_features,
    small_board_features,
)
from noughts.ultimate.rules import Moves, State, play, taking_cells, threatened

Integers = NDArray[np.int16]

# What 1.0 is in the hidden sums, and in the output weights.
HIDDEN_ONE, OUTPUT_ONE = 255, 128


class ValueNet(NamedTuple):
    rows: Integers
    """(features, hidden)"""
    heads: Integers
    """(10, hidden): the output weights, which differ with the forced board."""
    head_bias: NDArray[np.float32]
    sums: Integers
    """(2, hidden): for each side to move, the hidden sums of the masks in `seen`."""
    seen: NDArray[np.int64]
    """(2, groups). The last position is usually much like the next, so only changes are added."""
    child_sums: Integers
    child: Records[State]


def value_net(arrays: Mapping[str, NDArray[Any]]) -> ValueNet:
    """With no arrays, a net of no size, for searches that use none."""
    bias = arrays.get("value_bias", np.zeros(0, dtype=np.int16))
    nothing = np.zeros((0, 0), dtype=np.int16)
    return ValueNet(
        rows=_aligned(arrays.get("value_rows", nothing)),
        heads=_aligned(arrays.get("value_heads", nothing)),
        head_bias=arrays.get("value_head_bias", np.zeros(0, dtype=np.float32)),
        sums=_aligned(np.stack([bias, bias])),
        seen=np.zeros((2, GROUPS), dtype=np.int64),
        child_sums=_aligned(bias),
        child=allocate(State, 1),
    )


def _aligned(array: Integers) -> Integers:
    """A copy that starts on a cache line, so that no vector load straddles two."""
    room = np.zeros(array.size + 32, dtype=np.int16)
    start = -room.ctypes.data % 64 // 2
    copy = room[start : start + array.size].reshape(array.shape)
    copy[...] = array
    return copy


@subroutine
def move_values(
    net: ValueNet, state: State, moves: Moves, found: int, values: NDArray[np.float32]
) -> None:
    """What each move is worth to the mover: minus what the net says of the position after it."""
    me, you = state.mover, state.mover ^ 1
    sums, seen = net.sums[you], net.seen[you]
    for group in range(9):
        mask = small_board_features(state, you, group)
        _switch(net.rows, sums, group, seen[group], mask)
        seen[group] = mask
    mine, yours = threatened(state, me), threatened(state, you)

    for index in range(found):
        board = moves[index] // 9
        net.child[0] = state
        child = net.child[0]
        play(child, moves[index])
        others = ALL ^ 1 << board
        big = big_board_features(
            child,
            yours & others | (taking_cells(child, you, board) != 0) << board,
            mine & others | (taking_cells(child, me, board) != 0) << board,
        )
        _switch(net.rows, sums, BIG_BOARD, seen[BIG_BOARD], big)
        seen[BIG_BOARD] = big
        for unit in range(len(sums)):
            net.child_sums[unit] = sums[unit]
        _switch(
            net.rows, net.child_sums, board, seen[board], small_board_features(child, you, board)
        )
        values[index] = -_output(net, child.forced)


@inline
def _switch(rows: Integers, sums: Integers, group: int, old: int, new: int) -> None:
    """Adds the rows of a group's inputs that came on, and subtracts those that went off."""
    changed = old ^ new
    while changed:
        bit = lowest_bit(changed)
        row = rows[unsigned(group * GROUP_SIZE + bit)]
        sign = np.int16(2 * (new >> bit & 1) - 1)
        for unit in range(len(sums)):
            sums[unit] += sign * row[unit]
        changed &= changed - 1  # clears the lowest bit


@inline
def _output(net: ValueNet, forced: int) -> float:
    """Each sum is clipped to 0-1 and squared. The casts let the compiler use 16-bit lanes."""
    weights, total = net.heads[forced], np.int32(0)
    for unit in range(len(net.child_sums)):
        active = min(max(net.child_sums[unit], np.int16(0)), np.int16(HIDDEN_ONE))
        total = np.int32(total + np.int32(np.int16(active * weights[unit])) * np.int32(active))
    lead = total * (1 / (HIDDEN_ONE * HIDDEN_ONE * OUTPUT_ONE)) + net.head_bias[forced]
    return float(lead / math.sqrt(1 + lead * lead))
