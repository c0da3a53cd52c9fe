"""Alpha-beta with iterative deepening and a transposition table, for any game and any evaluator.

The evaluator values all of a position's moves at once. That orders them, gives the last ply for
nothing, and says which to search less deeply: the further a move lags, the more it is reduced.

With no limit to its depth, the same search is the exact solver, `solve_moves`. It shares nothing
with the tree search but the rules, so that each can check the other.

Sources: Knuth and Moore, "An Analysis of Alpha-Beta Pruning" (1975), and Slate and Atkin,
"Chess 4.5" (1977), for the deepening and the transposition table.
"""

import math
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from noughts.games import state as rules
from noughts.games.bits import signed
from noughts.games.catalog import get_game
from noughts.games.game import Game, Position
from noughts.games.state import ONGOING, GameState, Moves
from noughts.kernels.compiling import inline, kernel
from noughts.kernels.rng import Rng, new_rng
from noughts.kernels.structs import Structs, allocate
from noughts.parallel.threads import checkpoint
from noughts.search.evaluator import Ratings, leaf_value, new_ratings, rate_moves

# An evaluator's values run from -1 to 1, so a proven win is above them all.
WON = 2.0
INFINITY = 3.0
# The depth of a search that goes on to the end of the game.
UNLIMITED = math.inf
NO_MOVE = -1
TABLE_BITS = 18
# A kernel does not hear Ctrl-C, so the solver returns to Python after this many positions.
POSITIONS_PER_CALL = 100_000


class Frame:
    """One ply of the search. Values are from the side of its mover."""

    key: Annotated[int, "i8"]
    depth: Annotated[float, "f4"]
    """The plies that are left to search. Reductions make it a fraction."""
    alpha: Annotated[float, "f4"]
    beta: Annotated[float, "f4"]
    best: Annotated[float, "f4"]
    floor: Annotated[float, "f4"]
    """The lowest value that the position can be given."""
    top_estimate: Annotated[float, "f4"]
    volatility: Annotated[float, "f4"]
    child_depth: Annotated[float, "f8"]
    """The depth for the move that is being tried."""
    best_move: Annotated[int, "u1"]
    count: Annotated[int, "u1"]
    """How many moves there are to try."""
    tried: Annotated[int, "u1"]
    is_valued: Annotated[bool, "?"]
    """Whether the estimates of its moves are values, and not only an order."""
    trusts_estimates: Annotated[bool, "?"]
    """Whether a move's estimate may stand in for a search of it, once the depth is used up."""
    is_repeat: Annotated[bool, "?"]
    """Whether a reduced move is being tried again at full depth."""


class Entry:
    """What the transposition table knows of a position: bounds on its value, and its best move."""

    key: Annotated[int, "i8"]
    low: Annotated[float, "f4"]
    high: Annotated[float, "f4"]
    depth: Annotated[float, "f4"]
    move: Annotated[int, "u1"]


class Progress:
    """Where the search stands, and what it has found so far."""

    ply: Annotated[int, "i4"]
    depth: Annotated[float, "f4"]
    """The depth of the iteration that is under way."""
    move: Annotated[int, "u1"]
    """The best move so far."""
    value: Annotated[float, "f4"]
    is_over: Annotated[bool, "?"]


class Stack(NamedTuple):
    """The recursion, kept by hand so that the search can pause and go on where it was."""

    states: Structs[GameState]
    frames: Structs[Frame]
    moves: Moves
    """(plies, moves): each frame's moves, in the order in which it tries them."""
    estimates: NDArray[np.float32]
    ratings: Ratings
    table: Structs[Entry]
    progress: Structs[Progress]


def new_stack(game: Game, table_bits: int = TABLE_BITS) -> Stack:
    plies = len(game.moves) + 2
    return Stack(
        states=allocate(game.state_class, plies),
        frames=allocate(Frame, plies),
        moves=np.zeros((plies, len(game.moves)), np.uint8),
        estimates=np.zeros((plies, len(game.moves)), np.float32),
        ratings=new_ratings(game),
        table=allocate(Entry, 2**table_bits),
        progress=allocate(Progress, 1),
    )


def begin(stack: Stack, position: Position, depth: float = 1) -> None:
    """Set up a search whose first iteration has this depth. The table keeps what it knows."""
    stack.states[0] = position.state[0]
    stack.frames[0].count = 0
    stack.progress[0] = allocate(Progress, 1)[0]
    stack.progress[0].depth = depth - 1


def advance(stack: Stack, evaluator: Any, reduction: float, rng: Rng, wanted: int) -> int:
    """Enter `wanted` more positions, or fewer if the search ends, and return how many."""
    progress = stack.progress[0]
    for entered in range(wanted):
        if progress.is_over:
            return entered
        if _is_done(stack.frames[progress.ply]):
            _start_iteration(stack)
        else:
            _play_next_move(stack)
        _enter(stack, evaluator, rng)
        _pass_values_up(stack, reduction)
    return wanted


@inline
def _is_done(frame: Frame) -> bool:
    return frame.tried >= frame.count or frame.best >= frame.beta


@inline
def _start_iteration(stack: Stack) -> None:
    progress = stack.progress[0]
    progress.depth += 1
    root = stack.frames[0]
    root.depth = progress.depth
    # The solver wants a value and no move, so its window can end at a win.
    root.beta = WON if root.depth == UNLIMITED else INFINITY
    root.alpha = -root.beta


@inline
def _play_next_move(stack: Stack) -> None:
    ply = stack.progress[0].ply
    parent, child = stack.frames[ply], stack.frames[ply + 1]
    child.depth = parent.child_depth
    child.alpha = -parent.beta
    child.beta = -max(parent.alpha, parent.best)
    stack.states[ply + 1] = stack.states[ply]
    rules.play(stack.states[ply + 1], stack.moves[ply, parent.tried])
    stack.progress[0].ply = ply + 1


@inline
def _enter(stack: Stack, evaluator: Any, rng: Rng) -> None:
    """Fill in the newest frame. One whose value is plain at once gets no moves."""
    ply = stack.progress[0].ply
    state, frame = stack.states[ply], stack.frames[ply]
    frame.count = frame.tried = 0
    frame.is_repeat = False
    if state.result != ONGOING:
        frame.best = WON * rules.value_for(state, state.mover)
        return

    # The root takes neither of the short cuts below, since they give no move to play.
    is_root = ply == 0
    if not is_root and rules.wins_at_once(state):
        frame.best = WON
        return
    frame.key = rules.key(state)
    entry = _entry_for(stack.table, frame.key)
    is_known = entry.key == frame.key
    if not is_root and is_known and _decides(entry, frame):
        frame.best = entry.low if entry.low >= frame.beta else entry.high
        return

    _list_moves(stack, evaluator, ply, entry.move if is_known else NO_MOVE)
    if is_root:
        stack.progress[0].move = stack.moves[0, 0]
    if frame.depth <= 0 and not frame.is_valued:
        frame.count = 0
        frame.best = -leaf_value(evaluator, state, rng)


@inline
def _decides(entry: Entry, frame: Frame) -> bool:
    """Whether the table knows enough of a position to spare its search."""
    is_proven = entry.low == WON or entry.high == -WON
    is_deep_enough = is_proven or entry.depth >= frame.depth
    is_outside_window = entry.low >= frame.beta or entry.high <= frame.alpha
    return is_deep_enough and (entry.low == entry.high or is_outside_window)


@inline
def _list_moves(stack: Stack, evaluator: Any, ply: int, first: int) -> None:
    """List a frame's moves: the one given as `first`, and then the others from best to worst."""
    state, frame = stack.states[ply], stack.frames[ply]
    ratings = stack.ratings
    legal = rules.list_moves(state, ratings.moves)
    for index in range(legal):
        ratings.estimates[index] = ratings.priors[index] = 0
    kept, is_valued = rate_moves(evaluator, state, ratings, legal)

    frame.count = kept
    frame.is_valued = is_valued
    # An estimate can't tell that a move ends the game.
    frame.trusts_estimates = is_valued and not rules.may_end(state)
    frame.volatility = ratings.volatility[0]
    # With some moves pruned, losing all the others proves nothing.
    frame.floor = -1 if kept < legal else -WON
    frame.best = frame.top_estimate = -INFINITY

    # This is an insertion sort, since there are seldom more than nine moves.
    moves, estimates = stack.moves[ply], stack.estimates[ply]
    for index in range(signed(frame.count)):
        move, estimate = ratings.moves[index], ratings.estimates[index]
        if not is_valued:
            estimate += ratings.priors[index]
        frame.top_estimate = max(frame.top_estimate, estimate)
        at = index
        while at > 0 and moves[at - 1] != first and (move == first or estimates[at - 1] < estimate):
            moves[at], estimates[at] = moves[at - 1], estimates[at - 1]
            at -= 1
        moves[at], estimates[at] = move, estimate


@inline
def _pass_values_up(stack: Stack, reduction: float) -> None:
    """Leave each frame that is done, until a move must be searched or the iteration ends."""
    progress = stack.progress[0]
    while True:
        frame = stack.frames[progress.ply]
        if not _is_done(frame):
            estimate = stack.estimates[progress.ply, frame.tried]
            frame.child_depth = frame.depth - 1
            if frame.is_valued and frame.tried > 0 and not frame.is_repeat:
                frame.child_depth -= reduction * (frame.top_estimate - estimate) / frame.volatility
            if frame.child_depth > 0 or not frame.trusts_estimates:
                return
            _score_move(stack, estimate)
            continue

        if frame.count > 0:
            frame.best = max(frame.best, frame.floor)
            _remember(_entry_for(stack.table, frame.key), frame)
        if progress.ply == 0:
            progress.value = frame.best
            progress.is_over = abs(frame.best) == WON or progress.depth >= len(stack.frames)
            return
        progress.ply -= 1
        _score_move(stack, -frame.best)


@inline
def _score_move(stack: Stack, value: float) -> None:
    """Give the move being tried its value. A reduced one that looks best is tried again in full."""
    progress = stack.progress[0]
    frame = stack.frames[progress.ply]
    was_reduced = frame.child_depth < frame.depth - 1 and frame.depth > 1
    frame.is_repeat = was_reduced and value > max(frame.alpha, frame.best)
    if frame.is_repeat:
        return
    if value > frame.best:
        frame.best = value
        frame.best_move = stack.moves[progress.ply, frame.tried]
        if progress.ply == 0:
            progress.move = frame.best_move
            # A loss is proven only once every move has been tried.
            progress.value = max(value, -1)
    frame.tried += 1


@inline
def _remember(entry: Entry, frame: Frame) -> None:
    """Store a frame's value. Outside the window it is only a bound, since moves were cut off."""
    # Only the solver's bounds are certain, and so still hold after another search.
    if entry.key != frame.key or frame.depth != UNLIMITED:
        entry.low, entry.high = -WON, WON
    entry.key = frame.key
    entry.depth = frame.depth
    entry.move = frame.best_move
    if frame.best > frame.alpha:
        entry.low = frame.best
    if frame.best < frame.beta:
        entry.high = frame.best


@inline
def _entry_for(table: Structs[Entry], key: int) -> Entry:
    # A key's lowest bit is always set, so higher bits are folded in.
    folded = (key >> 20) ^ key
    # The table's length is a power of two, so the mask gives the remainder.
    return table[folded & (len(table) - 1)]


class FewestReplies(NamedTuple):
    """The solver's evaluator. It values nothing, and tries first the moves with few replies.

    Those are the quickest to search, and often the best.
    """

    after: Structs[GameState]
    replies: Moves

    def rate_moves(self, state: GameState, ratings: Ratings, count: int) -> tuple[int, bool]:
        for index in range(count):
            self.after[0] = state
            after = self.after[0]
            rules.play(after, ratings.moves[index])
            if after.result != ONGOING:
                ratings.priors[index] = 0
            elif rules.wins_at_once(after):
                ratings.priors[index] = -np.inf
            else:
                ratings.priors[index] = -rules.list_moves(after, self.replies)
        return count, False


def solve_moves(position: Position, steps: int | None = None) -> dict[str, int] | None:
    """Return each legal move's result for the mover under best play: 1, 0 or -1.

    It gives up, and returns None, once it has entered more positions than `steps`.
    """
    game = get_game(position.game)
    # A late position is solved sooner than a large table is cleared.
    stack = new_stack(game, min(position.free_cells // 2 + 4, TABLE_BITS))
    evaluator = FewestReplies(allocate(game.state_class, 1), np.zeros(len(game.moves), np.uint8))
    search = kernel(advance, game.state_class, FewestReplies)
    progress, rng = stack.progress[0], new_rng(0)
    values, entered = {}, 0
    for move in position.legal:
        begin(stack, position.play(move), UNLIMITED)
        while not progress.is_over:
            checkpoint()
            if steps is not None and entered > steps:
                return None
            entered += search(stack, evaluator, 0.0, rng, POSITIONS_PER_CALL)
        values[move] = -int(progress.value / WON)
    return values
