"""The classic bot's two networks, which prune or bias a search on playouts.

Source: a write-up of an entry to theAiGames' Ultimate Tic Tac Toe contest, inspired by AlphaGo.
Both see the board from the mover's side, as planes of 81 inputs in the order of the moves:

    move-value net   own marks, the opponent's, and both again after the move -> lose, win
    cell net         own marks, the opponent's, and nine inputs for the forced board -> nine cells
"""

import math
from itertools import pairwise
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, PositiveInt

from noughts.games.bits import NTH, count, unsigned
from noughts.games.game import Game
from noughts.games.registry import rule_sets
from noughts.games.state import Moves
from noughts.games.ultimate.state import ANYWHERE, MOVES, State
from noughts.kernels.compiling import inline, subroutine
from noughts.kernels.rng import Rng
from noughts.kernels.structs import aligned_zeros
from noughts.search.evaluator import Layout, Net, Ratings, leaf_value, rate_moves
from noughts.search.playouts import WithPlayouts
from noughts.search.ultimate.playouts import UltimatePlayouts, prepare
from noughts.support.settings import Settings, Share, validate

Weights = NDArray[np.float32]

LAYERS = ("first", "second", "last")
AFTER_MOVE = FORCED_BOARD = 2 * MOVES  # where each net's inputs go on, past the first two planes


class Shape(Settings):
    hidden: tuple[PositiveInt, PositiveInt]

    def layers(self, kind: str) -> list[tuple[int, int]]:
        """The inputs and outputs of each."""
        inputs, outputs = (4 * MOVES, 2) if kind == "move_value" else (2 * MOVES + 9, 9)
        return list(pairwise([inputs, *self.hidden, outputs]))


class ClassicGuide(WithPlayouts):
    """Playouts, with a classic net that judges the moves."""

    guide: Literal["threshold", "bias", "top_k"]
    """Prune by a threshold, bias the selection score, or keep the cell net's top cells."""
    threshold: Share = 0.5
    """Keep the moves with a higher chance to win than this, or all if there are none."""
    bias: float = Field(default=0.2, ge=0, le=100)
    """The weight of the net's prediction beside the win ratio."""
    top_k: int = Field(default=4, ge=1, le=9)
    """How many cells to keep."""
    endgame_boards: int = Field(default=4, ge=0, le=9)
    """Once this many small boards are closed, drop the net. 9 never does."""

    def can_play(self, game: str) -> bool:
        return game in rule_sets("ultimate")

    @property
    def net_kind(self) -> str:
        return "cell" if self.guide == "top_k" else "move_value"

    @property
    def estimate_weight(self) -> float:
        """The published bias is added to a win ratio, whose range is half that of our mean."""
        return 2 * self.bias if self.guide == "bias" else 0.0

    @property
    def prunes(self) -> bool:
        return self.guide != "bias"

    def layout(self, shape: dict[str, Any]) -> Layout:
        layers = dict(
            zip(LAYERS, validate(shape, "shape", Shape).layers(self.net_kind), strict=True)
        )
        layout: Layout = {f"{name}_weights": (np.float32, size) for name, size in layers.items()}
        return layout | {f"{name}_bias": (np.float32, size[1:]) for name, size in layers.items()}

    def prepare(self, game: Game, net: Net | None) -> "ClassicNet":
        assert net is not None
        parts = [(net.arrays[f"{name}_weights"], net.arrays[f"{name}_bias"]) for name in LAYERS]
        first, second, last = (
            Layer(_aligned(weights), bias, _aligned(bias), np.zeros(len(weights), np.uint32))
            for weights, bias in parts
        )
        return ClassicNet(
            *(first, second, last),
            shared=_aligned(first.bias),
            playouts=prepare(self),
            top_k=self.top_k if self.guide == "top_k" else 0,
            threshold=self.threshold if self.guide == "threshold" else -1.0,
            endgame_boards=self.endgame_boards,
        )


def _aligned(array: Weights) -> Weights:
    copy = aligned_zeros(array.shape, array.dtype)
    copy[...] = array
    return copy


class Layer(NamedTuple):
    weights: Weights
    """(inputs, outputs), so that each input adds one row."""
    bias: Weights
    sums: Weights
    """Room for the outputs."""
    active: NDArray[np.uint32]
    """Room for a list of the inputs that are not zero."""


class ClassicNet(NamedTuple):
    first: Layer
    second: Layer
    last: Layer
    shared: Weights
    """Room for the part of the first layer's sums that all moves of a position share."""
    playouts: UltimatePlayouts
    top_k: int
    """0 for the move-value net."""
    threshold: float
    endgame_boards: int

    def rate_moves(self, state: State, ratings: Ratings, found: int) -> tuple[int, bool]:
        in_endgame = 9 - count(state.open) >= self.endgame_boards
        if not in_endgame and not (self.top_k and state.forced == ANYWHERE):
            found = _consult(self, state, ratings.moves, found, ratings.estimates)
        return rate_moves(self.playouts, state, ratings, found)

    def leaf_value(self, state: State, rng: Rng) -> float:
        return leaf_value(self.playouts, state, rng)


@subroutine
def _consult(net: ClassicNet, state: State, moves: Moves, found: int, chances: Weights) -> int:
    """Sorts the moves by their chances, and returns how many to keep."""
    if net.top_k:
        _cell_chances(net, state, moves, found, chances)
    else:
        _win_chances(net, state, moves, found, chances)
    _sort_best_first(moves, chances, found)
    if net.top_k:
        return min(found, net.top_k)
    promising = 0
    while promising < found and chances[promising] > net.threshold:
        promising += 1
    return promising if promising else found


@inline
def _sort_best_first(moves: Moves, chances: Weights, found: int) -> None:
    """An insertion sort, since there are seldom more than nine."""
    for unsorted in range(1, found):
        at = unsorted
        while at > 0 and chances[at] > chances[at - 1]:
            chances[at], chances[at - 1] = chances[at - 1], chances[at]
            moves[at], moves[at - 1] = moves[at - 1], moves[at]
            at -= 1


@inline
def _win_chances(net: ClassicNet, state: State, moves: Moves, found: int, chances: Weights) -> None:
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
def _cell_chances(
    net: ClassicNet, state: State, moves: Moves, found: int, chances: Weights
) -> None:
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
    sums, weights, active, found = layer.sums, layer.weights, layer.active, 0
    # Listing them first takes no branch to mispredict.
    for unit in range(len(inputs)):
        active[unsigned(found)] = unit
        found += inputs[unit] > 0
    _copy(sums, layer.bias)
    # Four rows at a time, so that the sums are read and written a quarter as often.
    for nth in range(0, found - 3, 4):
        a, b, c, d = active[nth], active[nth + 1], active[nth + 2], active[nth + 3]
        of_a, of_b, of_c, of_d = inputs[a], inputs[b], inputs[c], inputs[d]
        for unit in range(len(sums)):
            half = sums[unit] + of_a * weights[a, unit] + of_b * weights[b, unit]
            sums[unit] = half + of_c * weights[c, unit] + of_d * weights[d, unit]
    for nth in range(found - found % 4, found):
        _add(sums, weights[active[nth]], inputs[active[nth]])


@inline
def _add(sums: Weights, row: Weights, times: np.float32) -> None:
    for unit in range(len(sums)):
        sums[unit] += times * row[unit]


@inline
def _copy(target: Weights, source: Weights) -> None:
    for unit in range(len(target)):
        target[unit] = source[unit]
