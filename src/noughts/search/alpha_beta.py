"""An exact solver for late positions: alpha-beta over win, draw and loss, with a table of bounds.

Source: Knuth and Moore, "An Analysis of Alpha-Beta Pruning" (1975).
It shares nothing with the tree search but the rules, so that each can check the other.
"""

from typing import Annotated, NamedTuple

import numpy as np

from noughts.games import state as rules
from noughts.games.game import Position, get_game
from noughts.games.state import ONGOING, GameState, Moves
from noughts.kernels.compiling import inline, kernel
from noughts.kernels.structs import Structs, allocate
from noughts.parallel.threads import checkpoint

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

    states: Structs[GameState]
    frames: Structs[Frame]
    moves: Moves
    table: Structs[Bounds]


def solve_moves(position: Position, steps: int | None = None) -> dict[str, int] | None:
    """Each legal move's result for the mover under best play, or None if `steps` run out."""
    struct, plies = get_game(position.game).state_class, position.free_cells + 2
    moves = np.zeros((plies, len(struct.moves)), dtype=np.uint8)
    stack = Stack(
        allocate(struct, plies), allocate(Frame, plies), moves, allocate(Bounds, TABLE_SIZE)
    )
    begin, advance = kernel(_begin, struct), kernel(_advance, struct)
    values, spent = {}, 0
    for move in position.legal:
        stack.states[0] = position.play(move).state[0]
        begin(stack)
        ply = 0
        while (ply := advance(stack, ply, STEPS_PER_CALL)) != FINISHED:
            checkpoint()
            spent += STEPS_PER_CALL
            if steps is not None and spent >= steps:
                return None
        values[move] = -int(stack.frames[0].best)
    return values


def _begin(stack: Stack) -> None:
    _enter(stack, 0, -1, 1)


def _advance(stack: Stack, ply: int, steps: int) -> int:
    for _ in range(steps):
        frame = stack.frames[ply]
        if frame.untried > 0 and frame.best < frame.beta:
            frame.untried -= 1
            stack.states[ply + 1] = stack.states[ply]
            rules.play(stack.states[ply + 1], stack.moves[ply, frame.untried])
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
        frame.best = rules.value_for(state, state.mover)
        return
    if rules.wins_at_once(state):
        frame.best = 1
        return
    key = rules.key(state)
    known = stack.table[_slot(key)]
    if known.key == key and (known.low >= beta or known.high <= alpha or known.low == known.high):
        frame.best = known.low if known.low >= beta else known.high
        return
    frame.key, frame.best = key, -1
    frame.untried = rules.list_moves(state, stack.moves[ply])
    rules.put_worst_first(state, stack.moves[ply], frame.untried)


@inline
def _remember(table: Structs[Bounds], frame: Frame) -> None:
    """A value outside the window is only a bound, since some moves were cut off."""
    entry = table[_slot(frame.key)]
    if entry.key != frame.key:
        entry.key, entry.low, entry.high = frame.key, -1, 1
    if frame.best > frame.alpha:
        entry.low = frame.best
    if frame.best < frame.beta:
        entry.high = frame.best


@inline
def _slot(key: int) -> int:
    return key >> 20 & TABLE_SIZE - 1
