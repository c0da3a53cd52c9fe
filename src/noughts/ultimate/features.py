"""What the value net sees: a few hundred inputs that are on or off, from the mover's side.

They come in ten groups, one for each small board and one for the big board. A group is a bit mask
of four 3x3 planes and then four flags, so a move changes two masks, and few bits in each.

    plane   of an open small board             of the big board
    0, 1    the marks of each side             the small boards that would win each side the game
    2, 3    the cells that would take it       the forced board, and the same if it can be taken

    flag    of a closed small board            of the big board
    0, 1    won by each side                   a free move, and the mover can win at once
    2       drawn                              the opponent threatens to win the game
"""

import numpy as np
from numpy.typing import NDArray

from noughts.core.kernels import inline, kernel
from noughts.core.records import Records
from noughts.ultimate.bits import COMPLETING, count, lowest_bit
from noughts.ultimate.grid import CELL_IMAGES
from noughts.ultimate.rules import ANYWHERE, State, playable, taking_cells, threatened

GROUPS, GROUP_SIZE = 10, 39
BIG_BOARD = 9
FLAGS = 4 * 9
FEATURES = GROUPS * GROUP_SIZE


def _images(cells: NDArray[np.int64]) -> NDArray[np.int64]:
    within = np.concatenate([*(9 * plane + cells for plane in range(4)), range(FLAGS, GROUP_SIZE)])
    return np.asarray(np.append(cells, BIG_BOARD)[:, None] * GROUP_SIZE + within).ravel()


# Where each input ends up under each symmetry.
FEATURE_IMAGES = np.array([_images(cells) for cells in CELL_IMAGES])


@inline
def small_board_features(state: State, me: int, board: int) -> int:
    """The marks inside a closed board no longer matter, and are left out."""
    if state.free[board] == 0:
        mine, yours = state.won[me] >> board & 1, state.won[me ^ 1] >> board & 1
        return int(np.int64(mine | yours << 1 | (1 ^ mine ^ yours) << 2) << FLAGS)
    marks = state.marks[me, board] | state.marks[me ^ 1, board] << 9
    takes = taking_cells(state, me, board) | taking_cells(state, me ^ 1, board) << 9
    return int(np.int64(marks | takes << 18))


@inline
def big_board_features(state: State, my_threats: int, your_threats: int) -> int:
    mine = COMPLETING[state.won[state.mover]] & state.open
    yours = COMPLETING[state.won[state.mover ^ 1]] & state.open
    forced = 0 if state.forced == ANYWHERE else 1 << state.forced
    wins_now = mine & my_threats & playable(state) != 0
    flags = (forced == 0) | wins_now << 1 | (yours & your_threats != 0) << 2
    return int(mine | yours << 9 | forced << 18 | (forced & my_threats) << 27 | flags << FLAGS)


@kernel
def fill_inputs(
    states: Records[State], symmetries: NDArray[np.int64], inputs: NDArray[np.float32]
) -> None:
    """Sets the inputs that are on, in rows of zeros, for torch to train on."""
    for row in range(len(states)):
        state, images = states[row], FEATURE_IMAGES[symmetries[row]]
        me = state.mover
        for group in range(GROUPS):
            if group == BIG_BOARD:
                mask = big_board_features(state, threatened(state, me), threatened(state, me ^ 1))
            else:
                mask = small_board_features(state, me, group)
            for _ in range(count(mask)):
                inputs[row, images[group * GROUP_SIZE + lowest_bit(mask)]] = 1
                mask &= mask - 1  # clears the lowest bit
