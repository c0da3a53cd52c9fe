"""The classic bot's two networks, which prune or bias a search on playouts.

Source: a write-up of an entry to theAiGames' Ultimate Tic Tac Toe contest, inspired by AlphaGo.
Both see the board from the mover's side, as planes of 81 inputs in the order of the moves:

    move-value net   own marks, the opponent's, and both again after the move -> lose, win
    cell net         own marks, the opponent's, and nine inputs for the forced board -> nine cells
"""

import math
from itertools import pairwise
from typing import Any, ClassVar, Literal, NamedTuple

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
from noughts.kernels.structs import aligned_copy
from noughts.search.evaluator import Layout, Net, Ratings, leaf_value, rate_moves
from noughts.search.playouts import WithPlayouts
from noughts.search.ultimate.playouts import UltimatePlayouts, new_playouts
from noughts.support.settings import Settings, Share, validate

Weights = NDArray[np.float32]

LAYERS = ("first", "second", "last")
# This is where each net's inputs go on, after the first two planes.
AFTER_MOVE = FORCED_BOARD = 2 * MOVES
# No chance is this low, so this threshold keeps every move.
KEEP_ALL = -1.0


class Shape(Settings):
    hidden: tuple[PositiveInt, PositiveInt]

    def layers(self, kind: str) -> list[tuple[int, int]]:
        """Return how many inputs and outputs each layer has."""
        inputs, outputs = (4 * MOVES, 2) if kind == "move_value" else (2 * MOVES + 9, 9)
        return list(pairwise([inputs, *self.hidden, outputs]))


class ClassicGuide(WithPlayouts):
    """The base of the evaluators that add a classic net's opinion of the moves to playouts."""

    endgame_boards: int = Field(default=4, ge=0, le=9)
    """Once this many small boards are closed, drop the net. 9 never does."""

    def can_play(self, game: str) -> bool:
        return game in rule_sets("ultimate")

    @property
    def net_kind(self) -> str:
        return "move_value"

    def layout(self, shape: dict[str, Any]) -> Layout:
        sizes = validate(shape, "shape", Shape).layers(self.net_kind)
        layout: Layout = {}
        for name, (inputs, outputs) in zip(LAYERS, sizes, strict=True):
            layout[f"{name}_weights"] = np.float32, (inputs, outputs)
            layout[f"{name}_bias"] = np.float32, (outputs,)
        return layout

    def prepare(self, game: Game, net: Net | None) -> "ClassicNet":
        """Return the move-value net, which keeps every move unless a subclass says otherwise."""
        assert net is not None
        first, second, last = (_layer(net, name) for name in LAYERS)
        return ClassicNet(
            first,
            second,
            last,
            shared=aligned_copy(first.bias),
            playouts=new_playouts(self.playout == "smart", self.progressive_bias),
            top_k=0,
            threshold=KEEP_ALL,
            endgame_boards=self.endgame_boards,
        )


class ThresholdGuide(ClassicGuide):
    """Playouts, with the moves pruned by the move-value net."""

    guide: Literal["threshold"]
    threshold: Share = 0.5
    """Keep the moves with a higher chance to win than this, or all if there are none."""

    @property
    def prunes(self) -> bool:
        return True

    def prepare(self, game: Game, net: Net | None) -> "ClassicNet":
        return super().prepare(game, net)._replace(threshold=self.threshold)


class BiasGuide(ClassicGuide):
    """Playouts, with the move-value net's prediction added to the selection score."""

    for_mcts_alone: ClassVar = frozenset({"bias"})

    guide: Literal["bias"]
    bias: float = Field(default=0.2, ge=0, le=100)
    """The weight of the net's prediction beside the win ratio."""

    @property
    def estimate_weight(self) -> float:
        # The published bias is added to a win ratio, whose range is half that of our mean.
        return 2 * self.bias


class TopKGuide(ClassicGuide):
    """Playouts, with only the cells that the cell net rates highest."""

    guide: Literal["top_k"]
    top_k: int = Field(default=4, ge=1, le=9)
    """How many cells to keep."""

    @property
    def net_kind(self) -> str:
        return "cell"

    @property
    def prunes(self) -> bool:
        return True

    def prepare(self, game: Game, net: Net | None) -> "ClassicNet":
        return super().prepare(game, net)._replace(top_k=self.top_k)


def _layer(net: Net, name: str) -> "Layer":
    weights, bias = net.arrays[f"{name}_weights"], net.arrays[f"{name}_bias"]
    return Layer(aligned_copy(weights), bias, aligned_copy(bias), np.zeros(len(weights), np.uint32))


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
    """How many cells the cell net keeps, or 0 if this is the move-value net."""
    threshold: float
    endgame_boards: int

    def rate_moves(self, state: State, ratings: Ratings, found: int) -> tuple[int, bool]:
        in_endgame = 9 - count(state.open) >= self.endgame_boards
        # The cell net has no opinion of a free move.
        has_opinion = self.top_k == 0 or state.forced != ANYWHERE
        if has_opinion and not in_endgame:
            found = _consult(self, state, ratings.moves, found, ratings.estimates)
        return rate_moves(self.playouts, state, ratings, found)

    def leaf_value(self, state: State, rng: Rng) -> float:
        return leaf_value(self.playouts, state, rng)


@subroutine
def _consult(net: ClassicNet, state: State, moves: Moves, found: int, chances: Weights) -> int:
    """Sort the moves by their chances, and return how many to keep."""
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
    """Sort by insertion, since there are seldom more than nine moves."""
    for unsorted in range(1, found):
        at = unsorted
        while at > 0 and chances[at] > chances[at - 1]:
            chances[at], chances[at - 1] = chances[at - 1], chances[at]
            moves[at], moves[at - 1] = moves[at - 1], moves[at]
            at -= 1


@inline
def _win_chances(net: ClassicNet, state: State, moves: Moves, found: int, chances: Weights) -> None:
    """Fill in the move-value net's chance that the mover wins, for each of the moves."""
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
    """Fill in the cell net's probability for each move. They all lie in the forced board."""
    _copy(net.first.sums, net.first.bias)
    _add_marks(net.first.sums, net.first.weights, state, 0)
    _add(net.first.sums, net.first.weights[FORCED_BOARD + state.forced], np.float32(1))
    _forward(net)
    # The softmax is over the legal cells alone, so that weight on the others changes nothing.
    top = -np.inf
    total = 0.0
    for index in range(found):
        top = max(top, net.last.sums[moves[index] % 9])
    for index in range(found):
        chances[index] = math.exp(net.last.sums[moves[index] % 9] - top)
        total += chances[index]
    for index in range(found):
        chances[index] /= total


@subroutine
def _add_marks(sums: Weights, weights: Weights, state: State, first_input: int) -> None:
    """Add the row of each mark: the mover's plane from `first_input` on, and then the other."""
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
    """Work out a layer's sums from the ReLU of its inputs. Most are zero, and are skipped."""
    sums, weights, active = layer.sums, layer.weights, layer.active
    # Every unit is written, and only an active one is kept, so there is no branch to mispredict.
    found = 0
    for unit in range(len(inputs)):
        active[unsigned(found)] = unit
        found += inputs[unit] > 0
    _copy(sums, layer.bias)
    # It adds four rows at a time, so that the sums are read and written a quarter as often.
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
