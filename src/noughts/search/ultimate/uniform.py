"""Ultimate's uniform playout, which is most of the time of a plain search.

Drawing a small board's cells one by one is the same as shuffling them once, and playing them in
that order. So all the boards are shuffled first, and after that only a free move needs a random
number. It picks a board with a chance in proportion to the board's free cells.
"""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from noughts.games.bits import ALL, HAS_LINE, count, either, signed, unsigned
from noughts.games.ultimate.state import State, without_a_line
from noughts.kernels.compiling import inline, subroutine
from noughts.kernels.rng import Rng, advance, split
from noughts.search.ultimate.shuffles import DIGIT, DIGIT_BITS, Shuffles, shuffled

_ONE = unsigned(1)
_BIT = np.array([1 << board for board in range(9)], np.uint64)
# This has all nine bits for the marks that hold a line, and none for the others.
_IF_LINE = np.where(HAS_LINE, ALL, 0).astype(np.uint64)
# Running totals of free cells are packed into 64 bits, in which byte b counts those of the small
# boards 0 to b. The last board needs no byte. Adding _FROM_BOARD[b] counts one more cell in board
# b, since it has a 1 in byte b and in each byte above.
_FROM_BOARD = np.array([(0x0101010101010101 << (8 * at)) % 2**64 for at in range(9)], np.uint64)
_EACH_BYTE = _FROM_BOARD[0]
_TOP_BITS = _EACH_BYTE << np.uint64(7)


class Boards:
    """The small boards during a playout. Turn 0 is that of the side that moves first in it."""

    orders: Annotated[NDArray[Any], "(9,)u8"]
    """For each small board, its free cells in the order in which they will be played."""
    free_cells: Annotated[NDArray[Any], "(10,)u8"]
    """For each small board, how many cells can still be played. ANYWHERE, the tenth, has none."""
    marks: Annotated[NDArray[Any], "(2,9)u8"]
    """For each turn and small board, the cells that it holds."""


@inline
def play_uniformly(state: State, rng: Rng, shuffles: Shuffles, boards: Boards) -> None:
    """Play random moves to the end. Afterwards, only the state's result can be relied on."""
    drawn = rng[0]
    for board in range(9):
        drawn = advance(drawn)
        boards.orders[board] = shuffled(shuffles, state.free[board], drawn)
    for turn in range(2):
        side = unsigned(state.mover ^ turn)
        for board in range(9):
            boards.marks[turn, board] = state.marks[side, board]

    turn, mine, yours, rng[0] = _play_in_order(state, boards, advance(drawn))

    me = signed(state.mover ^ turn)
    state.won[unsigned(me)] = mine
    state.won[unsigned(me ^ 1)] = yours
    state.result = either(HAS_LINE[mine], me, without_a_line(state))


@subroutine
def _play_in_order(state: State, boards: Boards, rng: np.uint64) -> tuple[int, int, int, np.uint64]:
    """Play until a turn makes a line of boards, or has no move.

    Return that turn, the boards that it has won, its opponent's, and the generator's state.
    """
    free_cells = unsigned(0)
    # Each byte holds 128 less its running total, which is how `_board_of` wants it.
    gaps = _TOP_BITS
    for each in range(9):
        cells = unsigned(count(state.free[each]))
        boards.free_cells[each] = cells
        free_cells += cells
        gaps -= _FROM_BOARD[each] * cells
    board = unsigned(state.forced)
    mine = unsigned(state.won[state.mover])
    yours = unsigned(state.won[unsigned(state.mover ^ 1)])

    while True:
        # The compiler writes these two turns out, so that changing places costs nothing.
        for turn in range(2):
            if boards.free_cells[board] == 0:
                if free_cells == 0:
                    return turn, mine, yours, rng
                nth, _ = split(rng, free_cells)
                board = _board_of(nth, gaps)
                rng = advance(rng)

            # The move is the last digit of the board's order.
            cell = boards.orders[board] & DIGIT
            boards.orders[board] >>= DIGIT_BITS
            marks = boards.marks[turn, board] | (_ONE << cell)
            boards.marks[turn, board] = marks

            # A line wins the board, and takes its other cells out of play. No processor can guess
            # when one comes, so masks do that work on every move, in place of a branch.
            left = (boards.free_cells[board] - _ONE) & ~_IF_LINE[marks]
            gone = boards.free_cells[board] - left
            boards.free_cells[board] = left
            free_cells -= gone
            gaps += _FROM_BOARD[board] * gone
            mine |= _IF_LINE[marks] & _BIT[board]
            if HAS_LINE[mine]:
                return turn, mine, yours, rng

            board = cell
            mine, yours = yours, mine


@inline
def _board_of(nth: int, gaps: np.uint64) -> int:
    """Return the small board that holds the nth free cell, by comparing all the totals at once."""
    # Each byte gets 128 + nth, less its total. So it has its top bit only if its board ends
    # before that cell, and the number of such boards is the number of the board that holds it.
    differences = nth * _EACH_BYTE + gaps
    return unsigned(count(signed(differences & _TOP_BITS)))
