"""What makes one searching agent differ from another.

The search asks its evaluator which moves of a position deserve a child (`choose_children`), what
it makes of each before trying it (`hint`), and what a leaf is worth (`leaf_value`).
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from noughts.core.dice import Dice
from noughts.core.kernels import inline, subroutine
from noughts.ultimate.bits import count, holds
from noughts.ultimate.classic_net import ClassicNet, Weights, cell_chances, classic_net, win_chances
from noughts.ultimate.playouts import play_out
from noughts.ultimate.rules import ANYWHERE, MOVES, Moves, State, taking_cells, value_for
from noughts.ultimate.settings import Search
from noughts.ultimate.value_net import ValueNet, move_values, value_net

UNGUIDED, THRESHOLD, BIAS, TOP_K, VALUE = range(5)
GUIDES = {"none": UNGUIDED, "threshold": THRESHOLD, "bias": BIAS, "top_k": TOP_K, "value": VALUE}


class Evaluator(NamedTuple):
    smart: bool
    hints: float
    guide: int
    threshold: float
    bias: float
    top_k: int
    endgame_boards: int
    net: ClassicNet
    value_net: ValueNet
    estimates: Weights
    """Room for the evaluator's opinion of each move that it keeps."""
    upcoming: Moves
    """Room for the uniform playout."""


def new_evaluator(settings: Search, weights: Mapping[str, NDArray[Any]]) -> Evaluator:
    return Evaluator(
        smart=settings.playout == "smart",
        hints=settings.hints,
        guide=GUIDES[settings.guide],
        threshold=settings.threshold,
        bias=settings.bias if settings.guide == "bias" else 0.0,
        top_k=settings.top_k,
        endgame_boards=settings.endgame_boards,
        net=classic_net(weights),
        value_net=value_net(weights),
        estimates=np.zeros(MOVES, dtype=np.float32),
        upcoming=np.zeros(9, dtype=np.uint8),
    )


@inline
def leaf_value(evaluator: Evaluator, state: State, dice: Dice) -> float:
    """What a position is worth to the side that just moved. It uses up `state`."""
    side = state.mover ^ 1
    play_out(state, evaluator.smart, dice, evaluator.upcoming)
    return value_for(state, side)


@inline
def hint(evaluator: Evaluator, state: State, board: int, cell: int) -> float:
    """Taking a small board is good, and giving a free move is twice as bad."""
    takes = holds(taking_cells(state, state.mover, board), cell)
    return float(evaluator.hints * (takes - 2 * (state.free[cell] == 0)))


@inline
def choose_children(evaluator: Evaluator, state: State, moves: Moves, found: int) -> int:
    """Leaves the moves to keep at the front of `moves`, with their estimates, and counts them."""
    if evaluator.guide == VALUE:
        move_values(evaluator.value_net, state, moves, found, evaluator.estimates)
        return found
    in_endgame = 9 - count(state.open) >= evaluator.endgame_boards
    beyond_cell_net = evaluator.guide == TOP_K and state.forced == ANYWHERE
    if evaluator.guide == UNGUIDED or in_endgame or beyond_cell_net:
        for index in range(found):
            evaluator.estimates[index] = 0
        return found
    return _consult_net(evaluator, state, moves, found)


@subroutine
def _consult_net(evaluator: Evaluator, state: State, moves: Moves, found: int) -> int:
    chances = evaluator.estimates
    if evaluator.guide == TOP_K:
        cell_chances(evaluator.net, state, moves, found, chances)
    else:
        win_chances(evaluator.net, state, moves, found, chances)
    _sort_best_first(moves, chances, found)
    if evaluator.guide == TOP_K:
        return min(found, evaluator.top_k)
    if evaluator.guide == BIAS:
        return found
    promising = 0
    while promising < found and chances[promising] > evaluator.threshold:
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
