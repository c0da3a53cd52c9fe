"""An exact solver for late positions: alpha-beta over win, draw and loss, with a table of bounds.

It shares nothing with the tree search but the rules, so that each can check the other.
"""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from noughts.core.kernels import inline, kernel
from noughts.core.parallel import checkpoint
from noughts.core.records import Records, allocate
from noughts.ultimate.bits import COMPLETING, holds
from noughts.ultimate.position import Ultimate
from noughts.ultimate.rules import (
    MOVES,
    ONGOING,
    Moves,
    State,
    list_moves,
    play,
    playable,
    taking_cells,
    value_for,
)

TABLE_SIZE = 1 << 18
STEPS_PER_CALL = 200_000
FINISHED = -1


class Frame:
    """One ply of the search. Values are from the side of its mover."""

    key: Annotated[int, "i8"]
    alpha: Annotated[int, "i1"]
    beta: Annotated[int, "i1"]
    best: Annotated[int, "i1"]
    untried: Annotated[int, "i1"]


class Bounds:
    key: Annotated[int, "i8"]
    low: Annotated[int, "i1"]
    high: Annotated[int, "i1"]


class Stack(NamedTuple):
    """Kept by hand, so that the search can pause for Ctrl-C and go on where it was."""

    states: Records[State]
    frames: Records[Frame]
    moves: Moves
    table: Records[Bounds]


def solve_moves(position: Ultimate, steps: int | None = None) -> dict[str, int] | None:
    """Each legal move's result for the mover under best play, or None if `steps` run out."""
    plies = MOVES + 2
    moves: NDArray[np.uint8] = np.zeros((plies, MOVES), dtype=np.uint8)
    stack = Stack(
        allocate(State, plies), allocate(Frame, plies), moves, allocate(Bounds, TABLE_SIZE)
    )
    values, spent = {}, 0
    for move in position.legal:
        stack.states[0] = position.play(move).state[0]
        _begin(stack)
        ply = 0
        while (ply := _advance(stack, ply, STEPS_PER_CALL)) != FINISHED:
            checkpoint()
            spent += STEPS_PER_CALL
            if steps is not None and spent >= steps:
                return None
        values[move] = -int(stack.frames[0].best)
    return values


@kernel
def _begin(stack: Stack) -> None:
    _enter(stack, 0, -1, 1)


@kernel
def _advance(stack: Stack, ply: int, steps: int) -> int:
    for _ in range(steps):
        frame = stack.frames[ply]
        if frame.untried > 0 and frame.best < frame.beta:
            frame.untried -= 1
            stack.states[ply + 1] = stack.states[ply]
            play(stack.states[ply + 1], stack.moves[ply, frame.untried])
            ply += 1
            _enter(stack, ply, -frame.beta, -max(frame.alpha, frame.best))
            continue
        if frame.key:
            _remember(stack.table, frame)
        if ply == 0:
            return FINISHED
        ply -= 1
        stack.frames[ply].best = max(stack.frames[ply].best, -frame.best)
    return ply


@inline
def _enter(stack: Stack, ply: int, alpha: int, beta: int) -> None:
    """Sets up a frame. One whose value is plain at once gets no moves and no key."""
    state, frame = stack.states[ply], stack.frames[ply]
    frame.key, frame.untried, frame.alpha, frame.beta = 0, 0, alpha, beta
    if state.result != ONGOING:
        frame.best = value_for(state, state.mover)
        return
    if _wins_at_once(state):
        frame.best = 1
        return
    key = _key(state)
    known = stack.table[_slot(key)]
    if known.key == key and (known.low >= beta or known.high <= alpha or known.low == known.high):
        frame.best = known.low if known.low >= beta else known.high
        return
    frame.key, frame.best = key, -1
    frame.untried = list_moves(state, stack.moves[ply])
    _put_gifts_last(state, stack.moves[ply], frame.untried)


@inline
def _wins_at_once(state: State) -> bool:
    boards = playable(state) & COMPLETING[state.won[state.mover]]
    for board in range(9):
        if holds(boards, board) and taking_cells(state, state.mover, board):
            return True
    return False


@inline
def _put_gifts_last(state: State, moves: Moves, found: int) -> None:
    """Moves are tried from the end of the list, so those that give a free move go to its front."""
    gifts = 0
    for index in range(found):
        if state.free[moves[index] % 9] == 0:
            moves[gifts], moves[index] = moves[index], moves[gifts]
            gifts += 1


@inline
def _remember(table: Records[Bounds], frame: Frame) -> None:
    """A value outside the window is only a bound, since some moves were cut off."""
    entry = table[_slot(frame.key)]
    if entry.key != frame.key:
        entry.key, entry.low, entry.high = frame.key, -1, 1
    if frame.best > frame.alpha:
        entry.low = frame.best
    if frame.best < frame.beta:
        entry.high = frame.best


@inline
def _key(state: State) -> int:
    """A hash that is never 0. The marks inside closed boards no longer matter, and are left out."""
    key = _mix(0, state.won[0] | state.won[1] << 9 | state.forced << 18 | state.mover << 22)
    for board in range(9):
        key = _mix(key, state.marks[0, board] << 9 | state.free[board] if state.free[board] else 0)
    return key | 1


@inline
def _mix(key: int, part: int) -> int:
    mixed = np.uint64(key ^ np.int64(part)) * np.uint64(0x9E3779B97F4A7C15)
    return int(np.int64(mixed ^ mixed >> np.uint64(29)))


@inline
def _slot(key: int) -> int:
    return key >> 20 & TABLE_SIZE - 1
