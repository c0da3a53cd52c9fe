"""Ultimate's playouts: fast uniform ones, smart ones, and a prior from two rules of thumb.

Source: Chaslot et al., "Progressive Strategies for Monte-Carlo Tree Search" (2008).
"""

from typing import Any, NamedTuple

import numpy as np

from noughts.games.bits import ALL, COMPLETING, HAS_LINE, NTH, count, holds, signed, unsigned
from noughts.games.state import ONGOING, Moves, value_for
from noughts.games.ultimate.state import ANYWHERE, State, judge, place, taking_cells, threatened
from noughts.kernels.compiling import inline, subroutine
from noughts.kernels.rng import Rng, advance, below, scaled
from noughts.kernels.structs import aligned_zeros
from noughts.kernels.vectors import LANES
from noughts.search.evaluator import Ratings
from noughts.search.playouts import WithPlayouts
from noughts.search.ultimate import lockstep

_BIT = (1 << np.arange(9)).astype(np.uint16)
# A 1 in the byte of each board from this one on. The last board needs none.
_FROM_BOARD = np.array([(0x0101010101010101 << 8 * at) % 2**64 for at in range(9)], np.uint64)


class UltimatePlayouts(NamedTuple):
    smart: bool
    progressive_bias: float
    upcoming: Moves
    """Room for a cell of each small board."""
    lanes: lockstep.Room

    def tally_at_once(self, start: State, spare: State, games: int, rng: Rng, results: Any) -> bool:
        if not self.smart:
            lockstep.tally(start, spare, self.lanes, games, rng, results)
        return not self.smart

    def rate_moves(self, state: State, ratings: Ratings, count: int) -> tuple[int, bool]:
        bias_moves(state, ratings, count, self.progressive_bias)
        return count, False

    def leaf_value(self, state: State, rng: Rng) -> float:
        side = state.mover ^ 1
        if self.smart:
            _play_smartly(state, rng)
        else:
            _play_uniformly(state, rng, self.upcoming)
        return float(value_for(state, side))


def prepare(settings: WithPlayouts) -> UltimatePlayouts:
    smart = settings.playout == "smart"
    upcoming, lanes = np.zeros(9, np.uint8), aligned_zeros((lockstep.ROWS, LANES), np.int16)
    return UltimatePlayouts(smart, settings.progressive_bias, upcoming, lanes)


@inline
def bias_moves(state: State, ratings: Ratings, count: int, weight: float) -> None:
    """Taking a small board is good, and giving a free move is twice as bad."""
    for index in range(count):
        board, cell = ratings.moves[index] // 9, ratings.moves[index] % 9
        takes = holds(taking_cells(state, state.mover, board), cell)
        ratings.priors[index] = weight * (takes - 2 * (state.free[cell] == 0))


@inline
def _play_uniformly(state: State, shared_rng: Rng, upcoming: Moves) -> None:
    """Each small board's next cell is drawn in advance, so that no move waits for the rng.

    All that can be is kept in registers, and of the state only the result is left right.
    """
    rng, cells, so_far = shared_rng[0], 0, unsigned(0)
    for each in range(9):
        rng = advance(rng)
        upcoming[each] = _drawn(state.free[each], rng)
        cells += count(state.free[each])
        so_far += _FROM_BOARD[each] * unsigned(count(state.free[each]))
    mine, yours, board = (
        state.marks[state.mover],
        state.marks[state.mover ^ 1],
        unsigned(state.forced),
    )
    side, is_free = unsigned(state.mover), state.forced == ANYWHERE
    while True:
        if is_free:
            rng = advance(rng)
            board = _board_of(scaled(rng, cells), so_far)
        cell = unsigned(upcoming[board])
        marks, free = mine[board] | _BIT[cell], state.free[board] ^ _BIT[cell]
        mine[board], state.free[board] = marks, free
        cells, so_far = cells - 1, so_far - _FROM_BOARD[board]
        if HAS_LINE[marks] | (free == 0):
            cells, so_far = cells - count(free), so_far - _FROM_BOARD[board] * unsigned(count(free))
            state.free[board] = free = unsigned(0)
            state.won[side] |= HAS_LINE[marks] << board
            if HAS_LINE[state.won[side]] | (cells == 0):
                break
        rng = advance(rng)
        upcoming[board] = _drawn(free, rng)
        mine, yours, side = yours, mine, side ^ unsigned(1)
        board, is_free = cell, state.free[cell] == 0
    shared_rng[0], state.open = rng, 0
    state.result = judge(state)


@inline
def _drawn(options: int, rng: np.uint64) -> int:
    return int(NTH[options, unsigned(scaled(rng, count(options)))])


@inline
def _board_of(cell: int, so_far: int) -> int:
    """Of the nth free cell, where byte b of `so_far` counts those of the boards up to b.

    A byte keeps its top bit through the subtraction just if its board ends before that cell.
    """
    ones, tops = _FROM_BOARD[0], _FROM_BOARD[0] << unsigned(7)
    return unsigned(count(signed((unsigned(cell) * ones | tops) - so_far & tops)))


@subroutine
def _play_smartly(state: State, rng: Rng) -> None:
    """Random moves, among those that pass a few rules of thumb."""
    # The small boards that the mover, and the opponent, could take with one move.
    mine, yours = threatened(state, state.mover), threatened(state, state.mover ^ 1)
    while state.result == ONGOING:
        me, you = state.mover, state.mover ^ 1
        boards = state.open if state.forced == ANYWHERE else 1 << state.forced
        if boards & mine & COMPLETING[state.won[me]]:
            state.result = me
            return
        board = _pick(_narrow(boards, mine), rng) if state.forced == ANYWHERE else state.forced
        place(state, board, _pick(_sensible_cells(state, board, mine, yours, rng), rng))
        others = ALL ^ 1 << board
        mine, yours = (
            yours & others | (taking_cells(state, you, board) != 0) << board,
            mine & others | (taking_cells(state, me, board) != 0) << board,
        )


@inline
def _sensible_cells(state: State, board: int, mine: int, yours: int, rng: Rng) -> int:
    """A cell is also the small board that it sends the opponent to, so the masks line up."""
    me, you, closed = state.mover, state.mover ^ 1, ALL ^ state.open
    # Don't hand over the game.
    fatal = yours & COMPLETING[state.won[you]]
    cells = _narrow(state.free[board], ~(fatal | closed) if fatal else ALL)
    # Take the small board three times in four. Always taking it plays worse.
    cells = _narrow(cells, COMPLETING[state.marks[me, board]] if below(rng, 4) else ALL)
    # Don't give a free move, or a chance to spoil a small board that would win the game.
    cells = _narrow(cells, ~closed)
    return _narrow(cells, ~((mine | yours) & COMPLETING[state.won[me]]))


@inline
def _narrow(options: int, wanted: int) -> int:
    """The wanted options, or all of them if none is wanted."""
    return options & wanted if options & wanted else options


@inline
def _pick(options: int, rng: Rng) -> int:
    return int(NTH[options, unsigned(below(rng, count(options)))])
