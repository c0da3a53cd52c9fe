"""The classic bot's two networks, as the search runs them. `learners/classic.py` trains them.

Both see the board from the mover's side, as planes of 81 inputs in the order of the moves:

    move-value net   own marks, the opponent's, and both again after the move -> lose, win
    cell net         own marks, the opponent's, and nine inputs for the forced board -> nine cells
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from noughts.core.kernels import inline, subroutine
from noughts.ultimate.bits import NTH, count
from noughts.ultimate.rules import MOVES, Moves, State

Weights = NDArray[np.float32]

AFTER_MOVE = FORCED_BOARD = 2 * MOVES  # where each net's inputs go on, past the first two planes


class Layer(NamedTuple):
    weights: Weights
    """(inputs, outputs), so that each input adds one row."""
    bias: Weights
    sums: Weights
    """Room for the outputs."""


class ClassicNet(NamedTuple):
    first: Layer
    second: Layer
    last: Layer
    shared: Weights
    """Room for the part of the first layer's sums that all moves of a position share."""


def classic_net(arrays: Mapping[str, Weights]) -> ClassicNet:
    """With no arrays, a net of no size, for searches that use none."""

    def layer(name: str) -> Layer:
        weights = arrays.get(f"{name}_weights", np.zeros((0, 0), dtype=np.float32))
        bias = arrays.get(f"{name}_bias", np.zeros(0, dtype=np.float32))
        return Layer(weights, bias, np.zeros_like(bias))

    first = layer("first")
    return ClassicNet(first, layer("second"), layer("last"), np.zeros_like(first.bias))


@inline
def win_chances(net: ClassicNet, state: State, moves: Moves, found: int, chances: Weights) -> None:
    """The move-value net's chance that the mover wins, for each of the moves."""
    _copy(net.shared, net.first.bias)
    _add_marks(net.shared, net.first.weights, state, 0)
    _add_marks(net.shared, net.first.weights, state, AFTER_MOVE)
    for index in range(found):
        _copy(net.first.sums, net.shared)
        _add(net.first.sums, net.first.weights[AFTER_MOVE + moves[index]], np.float32(1))
        _forward(net)
        chances[index] = 1 / (1 + math.exp(min(net.last.sums[0] - net.last.sums[1], 80.0)))


@inline
def cell_chances(net: ClassicNet, state: State, moves: Moves, found: int, chances: Weights) -> None:
    """The cell net's probability for each of the moves, which all lie in the forced board."""
    _copy(net.first.sums, net.first.bias)
    _add_marks(net.first.sums, net.first.weights, state, 0)
    _add(net.first.sums, net.first.weights[FORCED_BOARD + state.forced], np.float32(1))
    _forward(net)
    # A softmax over the legal cells alone, so that weight on the others changes nothing.
    top, total = -np.inf, 0.0
    for index in range(found):
        top = max(top, net.last.sums[moves[index] % 9])
    for index in range(found):
        chances[index] = math.exp(net.last.sums[moves[index] % 9] - top)
        total += chances[index]
    for index in range(found):
        chances[index] /= total


@subroutine
def _add_marks(sums: Weights, weights: Weights, state: State, first_input: int) -> None:
    for plane in range(2):
        for board in range(9):
            marks = state.marks[state.mover ^ plane, board]
            for nth in range(count(marks)):
                move = 9 * board + NTH[marks, nth]
                _add(sums, weights[first_input + plane * MOVES + move], np.float32(1))


@inline
def _forward(net: ClassicNet) -> None:
    _relu_into(net.second, net.first.sums)
    _relu_into(net.last, net.second.sums)


@subroutine
def _relu_into(layer: Layer, inputs: Weights) -> None:
    """Most ReLU outputs are zero, and their rows are skipped."""
    _copy(layer.sums, layer.bias)
    for unit in range(len(inputs)):
        if inputs[unit] > 0:
            _add(layer.sums, layer.weights[unit], inputs[unit])


@inline
def _add(sums: Weights, row: Weights, times: np.float32) -> None:
    for unit in range(len(sums)):
        sums[unit] += times * row[unit]


@inline
def _copy(target: Weights, source: Weights) -> None:
    for unit in range(len(target)):
        target[unit] = source[unit]
