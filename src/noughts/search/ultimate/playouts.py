"""Ultimate's playouts: fast uniform ones, smart ones, and a prior from two rules of thumb.

Source: Chaslot et al., "Progressive Strategies for Monte-Carlo Tree Search" (2008).
"""

from typing import NamedTuple

import numpy as np

from noughts.games.bits import ALL, COMPLETING, HAS_LINE, NTH, count, holds, signed, unsigned
from noughts.games.state import ONGOING, Moves, value_for
from noughts.games.ultimate.state import ANYWHERE, State, judge, place, taking_cells, threatened
from noughts.kernels.compiling import inline, subroutine
from noughts.kernels.rng import Rng, advance, below, scaled
from noughts.search.evaluator import Ratings

_BIT = (1 << np.arange(9)).astype(np.uint16)
# A running total of free cells is packed into 64 bits, in which byte b counts those of the small
# boards 0 to b. The last board needs no byte. Adding _FROM_BOARD[b] counts one more cell in board
# b, since it has a 1 in byte b and in each byte above.
_FROM_BOARD = np.array([(0x0101010101010101 << (8 * at)) % 2**64 for at in range(9)], np.uint64)


class UltimatePlayouts(NamedTuple):
    smart: bool
    progressive_bias: float
    upcoming: Moves
    """Room for the next cell to play in each small board."""

    def rate_moves(self, state: State, ratings: Ratings, count: int) -> tuple[int, bool]:
        """Favour taking a small board, and disfavour giving a free move twice as much."""
        for index in range(count):
            board, cell = ratings.moves[index] // 9, ratings.moves[index] % 9
            takes_board = holds(taking_cells(state, state.mover, board), cell)
            gives_free_move = state.free[cell] == 0
            ratings.priors[index] = self.progressive_bias * (takes_board - 2 * gives_free_move)
        return count, False

    def leaf_value(self, state: State, rng: Rng) -> float:
        just_moved = state.mover ^ 1
        if self.smart:
            _play_smartly(state, rng)
        else:
            _play_uniformly(state, rng, self.upcoming)
        return float(value_for(state, just_moved))


def new_playouts(smart: bool, progressive_bias: float) -> UltimatePlayouts:
    return UltimatePlayouts(smart, progressive_bias, upcoming=np.zeros(9, np.uint8))


@inline
def _play_uniformly(state: State, shared_rng: Rng, upcoming: Moves) -> None:
    """Play random moves to the end. Afterwards, only the state's result can be relied on.

    Each small board's next cell is drawn in advance, so that no move waits for the generator, and
    as much as possible is kept in local variables, which become registers.
    """
    rng = shared_rng[0]
    free_cells = 0
    totals = unsigned(0)
    for each in range(9):
        rng = advance(rng)
        upcoming[each] = _random_cell(state.free[each], rng)
        free_cells += count(state.free[each])
        totals += _FROM_BOARD[each] * unsigned(count(state.free[each]))

    side = unsigned(state.mover)
    mine, yours = state.marks[state.mover], state.marks[state.mover ^ 1]
    board = unsigned(state.forced)
    is_free_move = state.forced == ANYWHERE
    while True:
        if is_free_move:
            rng = advance(rng)
            board = _board_of(scaled(rng, free_cells), totals)
        cell = unsigned(upcoming[board])
        marks = mine[board] | _BIT[cell]
        free = state.free[board] ^ _BIT[cell]
        mine[board] = marks
        state.free[board] = free
        free_cells -= 1
        totals -= _FROM_BOARD[board]

        # With `|` in place of `or`, each of these two tests is a single branch.
        if HAS_LINE[marks] | (free == 0):
            # The small board closes, and its free cells go out of play.
            free_cells -= count(free)
            totals -= _FROM_BOARD[board] * unsigned(count(free))
            state.free[board] = free = unsigned(0)
            state.won[side] |= HAS_LINE[marks] << board
            if HAS_LINE[state.won[side]] | (free_cells == 0):
                break

        rng = advance(rng)
        upcoming[board] = _random_cell(free, rng)
        mine, yours = yours, mine
        side ^= unsigned(1)
        board = cell
        is_free_move = state.free[cell] == 0
    shared_rng[0] = rng
    state.open = 0
    state.result = judge(state)


@inline
def _random_cell(cells: int, rng: np.uint64) -> int:
    return int(NTH[cells, unsigned(scaled(rng, count(cells)))])


@inline
def _board_of(nth: int, totals: int) -> int:
    """Return the small board that holds the nth free cell, by comparing all the totals at once."""
    ones = _FROM_BOARD[0]
    top_bits = ones << unsigned(7)
    # Each byte gets 128 + nth, less its total. So it keeps its top bit only if its board ends
    # before that cell, and the number of such boards is the number of the board that holds it.
    differences = ((unsigned(nth) * ones) | top_bits) - totals
    return unsigned(count(signed(differences & top_bits)))


@subroutine
def _play_smartly(state: State, rng: Rng) -> None:
    """Play to the end, at random among the moves that pass a few rules of thumb."""
    # These are the small boards that the mover, and the opponent, could take with one move.
    mine, yours = threatened(state, state.mover), threatened(state, state.mover ^ 1)
    while state.result == ONGOING:
        me, you = state.mover, state.mover ^ 1
        boards = state.open if state.forced == ANYWHERE else 1 << state.forced
        # The mover wins if it may play in a board that it can take, and that completes a line.
        if boards & mine & COMPLETING[state.won[me]]:
            state.result = me
            return
        board = _pick(_narrow(boards, mine), rng) if state.forced == ANYWHERE else state.forced
        cell = _pick(_sensible_cells(state, board, mine, yours, rng), rng)
        place(state, board, cell)

        # Only this board's bit can have changed in either mask. Then the sides change places.
        others = ALL ^ (1 << board)
        your_threats = (yours & others) | ((taking_cells(state, you, board) != 0) << board)
        my_threats = (mine & others) | ((taking_cells(state, me, board) != 0) << board)
        mine, yours = your_threats, my_threats


@inline
def _sensible_cells(state: State, board: int, mine: int, yours: int, rng: Rng) -> int:
    """Return the cells of a board that pass the rules of thumb, the most important rule first.

    A cell has the number of the small board that it sends the opponent to, so their masks can mix.
    """
    me, you = state.mover, state.mover ^ 1
    closed = ALL ^ state.open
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
    """Return the wanted options, or all of them if none is wanted."""
    both = options & wanted
    return both if both else options


@inline
def _pick(options: int, rng: Rng) -> int:
    return int(NTH[options, unsigned(below(rng, count(options)))])
