"""Ultimate's uniform playout, which is most of the time of a plain search.

Drawing a small board's cells one by one is the same as shuffling them once, and playing them in
that order. So all the boards are shuffled first, and after that only a free move needs a random
number. It picks a board with a chance in proportion to the board's free cells.
"""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from noughts.games.bits import HAS_LINE, count, either, holds, signed, unsigned
from noughts.games.ultimate.state import State, without_a_line
from noughts.kernels.compiling import inline
from noughts.kernels.rng import Rng, advance, split
from noughts.search.ultimate.shuffles import DIGIT, DIGIT_BITS, NO_CELLS, Shuffles, shuffled

_ONE = unsigned(1)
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
    marks: Annotated[NDArray[Any], "(2,9)u8"]
    """For each turn and small board, the cells that it holds."""
    won: Annotated[NDArray[Any], "(2,)u8"]
    """For each turn, the small boards that it has won."""


@inline
def play_uniformly(state: State, rng: Rng, shuffles: Shuffles, boards: Boards) -> None:
    """Play random moves to the end. Afterwards, only the state's result can be relied on."""
    drawn = rng[0]
    for board in range(9):
        drawn = advance(drawn)
        boards.orders[board] = shuffled(shuffles, state.free[board], drawn)
    for turn in range(2):
        side = unsigned(state.mover ^ turn)
        boards.won[turn] = state.won[side]
        for board in range(9):
            boards.marks[turn, board] = state.marks[side, board]

    last_turn, rng[0] = _play_in_order(state, boards, advance(drawn))

    for turn in range(2):
        state.won[unsigned(state.mover ^ turn)] = boards.won[turn]
    has_won = HAS_LINE[boards.won[last_turn]]
    state.result = either(has_won, signed(state.mover ^ last_turn), without_a_line(state))


@inline
def _play_in_order(state: State, boards: Boards, rng: np.uint64) -> tuple[int, np.uint64]:
    """Play to the end, and return the turn that moved last, and the generator's state."""
    free_cells = unsigned(0)
    # Each byte holds 128 less its running total, which is how `_board_of` wants it.
    gaps = _TOP_BITS
    for each in range(9):
        cells = unsigned(count(state.free[each]))
        free_cells += cells
        gaps -= _FROM_BOARD[each] * cells
    # Flipping all the bits sets that of ANYWHERE too, so that it counts as a closed board.
    closed = ~unsigned(state.open)
    board = unsigned(state.forced)

    while True:
        # The compiler writes these two turns out, so that the sides never have to change places.
        for turn in range(2):
            if holds(closed, board):
                nth, _ = split(rng, free_cells)
                board = _board_of(nth, gaps)
                rng = advance(rng)

            # The move is the last digit of the board's order.
            cell = boards.orders[board] & DIGIT
            order = boards.orders[board] >> DIGIT_BITS
            boards.orders[board] = order
            marks = boards.marks[turn, board] | (_ONE << cell)
            boards.marks[turn, board] = marks
            free_cells -= _ONE
            gaps += _FROM_BOARD[board]

            if HAS_LINE[marks] or order == NO_CELLS:
                # The small board closes, and its free cells go out of play.
                unplayed = unsigned(9 - count(marks | boards.marks[1 - turn, board]))
                free_cells -= unplayed
                gaps += _FROM_BOARD[board] * unplayed
                closed |= _ONE << board
                boards.won[turn] |= unsigned(HAS_LINE[marks]) << board
                if HAS_LINE[boards.won[turn]] or free_cells == 0:
                    return turn, rng
            board = cell


@inline
def _board_of(nth: int, gaps: np.uint64) -> int:
    """Return the small board that holds the nth free cell, by comparing all the totals at once."""
    # Each byte gets 128 + nth, less its total. So it has its top bit only if its board ends
    # before that cell, and the number of such boards is the number of the board that holds it.
    differences = nth * _EACH_BYTE + gaps
    return unsigned(count(signed(differences & _TOP_BITS)))
