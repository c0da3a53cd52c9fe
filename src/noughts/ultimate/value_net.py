"""The self-taught net, as the search runs it: one hidden layer, in 16-bit integers.

The hidden sums are a sum of weight rows, one for each input that is on. A table adds those up in
advance for every key, so a position costs 13 rows, of which siblings share eight. Whole numbers
also give the same result on every processor.
"""

import functools
import math
import threading
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from noughts.core.kernels import inline, kernel, subroutine
from noughts.core.records import Records, allocate
from noughts.ultimate import vectors
from noughts.ultimate.bits import ALL
from noughts.ultimate.features import (
    EXITS,
    FIRST_KEY,
    KEYS,
    MY_GOALS,
    PARTS,
    TURN,
    YOUR_GOALS,
    Keys,
    board_key,
    fill_shared_keys,
    part_inputs,
    rows_by_part,
)
from noughts.ultimate.rules import MOVES, Moves, State, play, taking_cells, threatened

Integers = NDArray[np.int16]

# What 1.0 is in the hidden sums, and in the output weights.
HIDDEN_ONE, OUTPUT_ONE = 255, 128
# A line of the processor's cache, which is a whole number of vectors.
LINE_BYTES, LINE_UNITS = 64, 2 * vectors.LANES
_ONE_TABLE_AT_A_TIME = threading.Lock()


class ValueNet(NamedTuple):
    table: Integers
    """(keys, hidden): the sum of the rows of each key's inputs."""
    bias: Integers
    heads: Integers
    """(10, hidden): the output weights, which differ with the forced board."""
    head_bias: NDArray[np.float32]
    rest: Integers
    """Room for the bias plus the rows of the small boards that a move leaves alone."""
    rest_keys: Keys
    child: Records[State]
    child_keys: Keys
    """(moves, parts)"""
    child_forced: Moves


def value_net(arrays: Mapping[str, NDArray[Any]]) -> ValueNet:
    """With no arrays, a net of no size, for searches that use none."""
    bias = arrays.get("value_bias", np.zeros(0, dtype=np.int16))
    nothing = np.zeros((0, 0), dtype=np.int16)
    with _ONE_TABLE_AT_A_TIME:
        table = _table(arrays["value_rows"].tobytes(), len(bias)) if len(bias) else nothing
    return ValueNet(
        table=table,
        bias=_in_lines(bias),
        heads=_in_lines(arrays.get("value_heads", nothing)),
        head_bias=arrays.get("value_head_bias", np.zeros(0, dtype=np.float32)),
        rest=_in_lines(bias),
        rest_keys=np.zeros(8, dtype=np.uint32),
        child=allocate(State, 1),
        child_keys=np.zeros((MOVES, PARTS), dtype=np.uint32),
        child_forced=np.zeros(MOVES, dtype=np.uint8),
    )


@functools.lru_cache(maxsize=2)
def _table(weights: bytes, hidden: int) -> Integers:
    """It takes up to 53 MB, so all the players of one net share it."""
    rows = np.frombuffer(weights, dtype=np.int16).reshape(-1, hidden)
    table = _zero_lines((KEYS, hidden))
    for first, inputs, own_rows in zip(FIRST_KEY, part_inputs(), rows_by_part(rows), strict=True):
        _add_rows(inputs, own_rows, table[first:])
    return table


@kernel
def _add_rows(inputs: NDArray[np.bool_], rows: Integers, table: Integers) -> None:
    for key in range(len(inputs)):
        for row in range(len(rows)):
            if inputs[key, row]:
                for unit in range(rows.shape[1]):
                    table[key, unit] += rows[row, unit]


def _zero_lines(shape: tuple[int, ...]) -> Integers:
    """Each row is padded to fill whole cache lines, so that no vector is short or straddles two."""
    shape = (*shape[:-1], math.ceil(shape[-1] / LINE_UNITS) * LINE_UNITS)
    room = np.zeros(2 * math.prod(shape) + LINE_BYTES, dtype=np.uint8)
    start = -room.ctypes.data % LINE_BYTES
    return room[start : start - LINE_BYTES].view(np.int16).reshape(shape)


def _in_lines(array: Integers) -> Integers:
    copy = _zero_lines(array.shape)
    copy[..., : array.shape[-1]] = array
    return copy


@subroutine
def move_values(
    net: ValueNet, state: State, moves: Moves, found: int, values: NDArray[np.float32]
) -> None:
    """What each move is worth to the mover: minus what the net says of the position after it."""
    _find_keys(net, state, moves, found)
    for index in range(found):
        board = moves[index] // 9
        if index == 0 or board != moves[index - 1] // 9:
            _sum_rest(net, state, board)
        values[index] = -_output(net, net.child_keys[index], board, net.child_forced[index])


@inline
def _find_keys(net: ValueNet, state: State, moves: Moves, found: int) -> None:
    """For all the children first, so that their rows can be on the way from memory together."""
    me, you = state.mover, state.mover ^ 1
    mine, yours = threatened(state, me), threatened(state, you)
    for index in range(found):
        board, keys = moves[index] // 9, net.child_keys[index]
        net.child[0] = state
        child = net.child[0]
        play(child, moves[index])
        net.child_forced[index] = child.forced
        keys[board] = board_key(child, you, board)
        for unit in range(0, len(net.rest), LINE_UNITS):
            vectors.prefetch(net.table[keys[board]], unit)
        others = ALL ^ 1 << board
        fill_shared_keys(
            child,
            yours & others | (taking_cells(child, you, board) != 0) << board,
            mine & others | (taking_cells(child, me, board) != 0) << board,
            keys,
        )


@inline
def _sum_rest(net: ValueNet, state: State, board: int) -> None:
    for nth in range(8):
        net.rest_keys[nth] = board_key(state, state.mover ^ 1, nth + (nth >= board))
    for unit in range(0, len(net.rest), vectors.LANES):
        sums = vectors.load(net.bias, unit)
        for nth in range(8):
            sums = vectors.add(sums, vectors.load(net.table[net.rest_keys[nth]], unit))
        vectors.store(net.rest, unit, sums)


@inline
def _output(net: ValueNet, keys: Keys, board: int, forced: int) -> float:
    """Each hidden sum is clipped to 0-1, squared and weighted."""
    products = vectors.no_products()
    for unit in range(0, len(net.rest), vectors.LANES):
        sums = vectors.load(net.rest, unit)
        for key in (keys[board], keys[MY_GOALS], keys[YOUR_GOALS], keys[TURN], keys[EXITS]):
            sums = vectors.add(sums, vectors.load(net.table[key], unit))
        active = vectors.clip(sums, HIDDEN_ONE)
        weighted = vectors.multiply(active, vectors.load(net.heads[forced], unit))
        products = vectors.add(products, vectors.products(weighted, active))
    lead = vectors.total(products) * (1 / (HIDDEN_ONE**2 * OUTPUT_ONE)) + net.head_bias[forced]
    return float(lead / math.sqrt(1 + lead * lead))
