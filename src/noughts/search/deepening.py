"""Alpha-beta with iterative deepening, on the same evaluators as the tree search.

The evaluator values all of a position's moves at once. That orders them, gives the last ply for
nothing, and says which to search less deeply: the further a move lags, the more it is reduced.

Sources: Knuth and Moore (1975), and Slate and Atkin, "Chess 4.5" (1977), for the deepening and the
transposition table.
"""

from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from noughts.games import state as rules
from noughts.games.bits import signed, single
from noughts.games.game import Game
from noughts.games.state import ONGOING, GameState, Moves
from noughts.kernels.compiling import inline
from noughts.kernels.rng import Rng
from noughts.kernels.structs import Structs, allocate
from noughts.search.evaluator import Ratings, leaf_value, new_ratings, rate_moves

# A value of that size is a proof. An evaluator's run from -1 to 1.
WON, BEYOND = 2.0, 3.0
TABLE_SIZE = 1 << 18


class Frame:
    """One ply of the search. Values are from the side of its mover."""

    key: Annotated[int, "i8"]
    depth: Annotated[float, "f4"]
    alpha: Annotated[float, "f4"]
    beta: Annotated[float, "f4"]
    best: Annotated[float, "f4"]
    floor: Annotated[float, "f4"]
    top_estimate: Annotated[float, "f4"]
    volatility: Annotated[float, "f4"]
    below: Annotated[float, "f8"]
    """The depth for the move being tried."""
    best_move: Annotated[int, "u1"]
    count: Annotated[int, "u1"]
    tried: Annotated[int, "u1"]
    is_valued: Annotated[bool, "?"]
    may_end: Annotated[bool, "?"]
    is_repeat: Annotated[bool, "?"]


class Entry:
    key: Annotated[int, "i8"]
    low: Annotated[float, "f4"]
    high: Annotated[float, "f4"]
    depth: Annotated[float, "f4"]
    move: Annotated[int, "u1"]


class Progress:
    ply: Annotated[int, "i4"]
    depth: Annotated[int, "i4"]
    """Of the iteration that is under way."""
    value: Annotated[float, "f4"]
    """Of `move`, which is the best so far."""
    move: Annotated[int, "u1"]
    is_over: Annotated[bool, "?"]


class Stack(NamedTuple):
    """Kept by hand, so that the search can pause for the clock and go on where it was."""

    states: Structs[GameState]
    frames: Structs[Frame]
    moves: Moves
    estimates: NDArray[np.float32]
    ratings: Ratings
    table: Structs[Entry]
    progress: Structs[Progress]


def new_stack(game: Game) -> Stack:
    room = np.zeros((plies := len(game.moves) + 2, len(game.moves)), np.float32)
    return Stack(
        states=allocate(game.state_class, plies),
        frames=allocate(Frame, plies),
        moves=room.astype(np.uint8),
        estimates=room,
        ratings=new_ratings(game),
        table=allocate(Entry, TABLE_SIZE),
        progress=allocate(Progress, 1),
    )


def advance(stack: Stack, evaluator: Any, reduction: float, rng: Rng, wanted: int) -> int:
    """Enters up to `wanted` more positions, and returns how many. It starts from zero progress."""
    now = stack.progress[0]
    for entered in range(wanted):
        if now.is_over:
            return entered
        frame, depth, alpha, beta = stack.frames[now.ply], now.depth + 1.0, -BEYOND, BEYOND
        if now.depth and not _is_done(frame):
            depth, alpha, beta = frame.below, -frame.beta, -max(frame.alpha, frame.best)
            stack.states[now.ply + 1] = stack.states[now.ply]
            rules.play(stack.states[now.ply + 1], stack.moves[now.ply, frame.tried])
            now.ply += 1
        else:
            now.depth += 1
        frame = stack.frames[now.ply]
        frame.depth, frame.alpha, frame.beta = depth, alpha, beta
        _enter(stack, evaluator, rng, now.ply)
        _settle(stack, reduction)
    return wanted


@inline
def _is_done(frame: Frame) -> bool:
    return frame.tried >= frame.count or frame.best >= frame.beta


@inline
def _enter(stack: Stack, evaluator: Any, rng: Rng, ply: int) -> None:
    """Fills in a frame. One whose value is plain at once gets no moves."""
    state, frame = stack.states[ply], stack.frames[ply]
    frame.count = frame.tried = 0
    frame.is_repeat = False
    if state.result != ONGOING:
        frame.best = WON * rules.value_for(state, state.mover)
        return
    frame.key = rules.key(state)
    known = stack.table[_slot(frame.key)]
    if ply and known.key == frame.key and _settles(known, frame):
        frame.best = known.low if known.low >= frame.beta else known.high
    elif ply and rules.wins_at_once(state):
        frame.best = WON
    else:
        _list_moves(stack, evaluator, ply, known.move if known.key == frame.key else -1)
        if ply == 0:
            stack.progress[0].move = stack.moves[0, 0]
        if frame.depth <= 0 and not frame.is_valued:
            frame.count, frame.best = 0, -leaf_value(evaluator, state, rng)


@inline
def _settles(known: Entry, frame: Frame) -> bool:
    is_deep_enough = known.depth >= frame.depth or known.low == WON or known.high == -WON
    is_exact = known.low == known.high
    return is_deep_enough and (is_exact or known.low >= frame.beta or known.high <= frame.alpha)


@inline
def _list_moves(stack: Stack, evaluator: Any, ply: int, first: int) -> None:
    """Best first by their estimates, after the move that was best before."""
    state, frame = stack.states[ply], stack.frames[ply]
    moves, estimates, ratings = stack.moves[ply], stack.estimates[ply], stack.ratings
    legal = rules.list_moves(state, ratings.moves)
    for index in range(legal):
        ratings.estimates[index] = ratings.priors[index] = 0
    frame.count, frame.is_valued = rate_moves(evaluator, state, ratings, legal)
    # With some moves pruned, losing all the others proves nothing.
    frame.floor, frame.volatility = -1 if frame.count < legal else -WON, ratings.volatility[0]
    frame.best, frame.top_estimate, frame.may_end = -BEYOND, -BEYOND, rules.may_end(state)
    for index in range(signed(frame.count)):
        move, estimate, at = ratings.moves[index], ratings.estimates[index], index
        estimate += single(0) if frame.is_valued else ratings.priors[index]
        frame.top_estimate = max(frame.top_estimate, estimate)
        while at and moves[at - 1] != first and (move == first or estimates[at - 1] < estimate):
            moves[at], estimates[at], at = moves[at - 1], estimates[at - 1], at - 1
        moves[at], estimates[at] = move, estimate


@inline
def _settle(stack: Stack, reduction: float) -> None:
    """Passes values up, until a position must be entered."""
    now = stack.progress[0]
    while True:
        frame = stack.frames[now.ply]
        if _is_done(frame):
            if frame.count:
                frame.best = max(frame.best, frame.floor)
                _remember(stack.table[_slot(frame.key)], frame)
            if now.ply == 0:
                now.is_over = abs(frame.best) == WON or now.depth >= len(stack.frames)
                now.value = frame.best
                return
            now.ply -= 1
            _take(stack, -frame.best)
            continue
        estimate, frame.below = stack.estimates[now.ply, frame.tried], frame.depth - 1
        if frame.is_valued and frame.tried and not frame.is_repeat:
            frame.below -= reduction * (frame.top_estimate - estimate) / frame.volatility
        if frame.below > 0 or frame.may_end or not frame.is_valued:
            return
        _take(stack, estimate)


@inline
def _take(stack: Stack, value: float) -> None:
    """The value of the move being tried. A reduced one that looks best is tried again in full."""
    now = stack.progress[0]
    frame = stack.frames[now.ply]
    was_reduced = frame.below < frame.depth - 1 and frame.depth > 1
    frame.is_repeat = was_reduced and value > max(frame.alpha, frame.best)
    if frame.is_repeat:
        return
    if value > frame.best:
        frame.best, frame.best_move = value, stack.moves[now.ply, frame.tried]
        if now.ply == 0:
            now.value, now.move = max(value, -1), frame.best_move
    frame.tried += 1


@inline
def _remember(entry: Entry, frame: Frame) -> None:
    """A value outside the window is only a bound, since some moves were cut off."""
    entry.key, entry.depth, entry.move = frame.key, frame.depth, frame.best_move
    entry.low = frame.best if frame.best > frame.alpha else -WON
    entry.high = frame.best if frame.best < frame.beta else WON


@inline
def _slot(key: int) -> int:
    return (key >> 20 ^ key) & TABLE_SIZE - 1
