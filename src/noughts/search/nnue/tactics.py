"""Tactics: inputs that say where moves would lead, which a small net can hardly work out itself.

A cell's number is that of the board it sends to, so a mask of cells is also a mask of boards. A
threat is *real* if the board can be taken without giving a free move. A move is *safe* if it gives
neither a free move nor a real threat, and it *builds* if its side then threatens that board.

Each tactic is a mask of nine inputs. They depend on all the boards together, so no table can hold
them in advance, and only a move that gets a second look pays for them.
"""

from typing import Annotated, Any, cast

import numpy as np
from numpy.typing import NDArray

from noughts.games.bits import COMPLETING, signed, unsigned
from noughts.games.ultimate.state import ANYWHERE
from noughts.kernels.compiling import inline
from noughts.kernels.structs import Structs, allocate
from noughts.search.nnue.patterns import FACTS, FULL, PATTERNS, pattern_inputs

TACTICS = 14
MASKS = 512

Masks = NDArray[np.uint16]


class Cells:
    """The cells of a pattern with which each side would take the board, or build in it."""

    free: Annotated[int, "u2"]
    my_takes: Annotated[int, "u2"]
    your_takes: Annotated[int, "u2"]
    my_builds: Annotated[int, "u2"]
    your_builds: Annotated[int, "u2"]


def _cells() -> Structs[Cells]:
    cells: Any = allocate(Cells, PATTERNS)
    bits = 1 << np.arange(9)
    inputs = pattern_inputs()
    cells["free"] = free = np.asarray(FACTS)["free"]
    for side in ("my", "your"):
        marks = inputs[f"{side}_marks"] @ bits
        cells[f"{side}_takes"] = takes = COMPLETING[marks] & free
        takes_after_each_cell = COMPLETING[marks[:, None] | bits] & free[:, None] & ~bits
        cells[f"{side}_builds"] = ((takes_after_each_cell != 0) @ bits) & free & ~takes
    return cast(Structs[Cells], cells)


CELLS = _cells()


@inline
def fill_tactics(patterns: NDArray[np.uint32], forced: int, your_goals: int, masks: Masks) -> None:
    """Work out the masks for "me", who is to move in the board `forced`."""
    unfinished = my_threats = your_threats = 0
    for board in range(9):
        cells = CELLS[patterns[board]]
        unfinished |= (cells.free != 0) << board
        my_threats |= (cells.my_takes != 0) << board
        your_threats |= (cells.your_takes != 0) << board

    # A board is cramped if at most one of its cells sends to another open board.
    my_real = your_real = cramped = 0
    for board in range(9):
        cells = CELLS[patterns[board]]
        others = unfinished & ~(1 << board)
        my_real |= ((cells.my_takes & others) != 0) << board
        your_real |= ((cells.your_takes & others) != 0) << board
        ways_out = cells.free & others
        cramped |= ((ways_out & (ways_out - 1)) == 0) << board
    my_safe, your_safe = unfinished & ~your_real, unfinished & ~my_real

    i_build_safely = you_build_safely = 0
    for board in range(9):
        cells = CELLS[patterns[board]]
        i_build_safely |= ((cells.my_builds & my_safe & ~(1 << board)) != 0) << board
        you_build_safely |= ((cells.your_builds & your_safe & ~(1 << board)) != 0) << board

    # The other masks are cells of the forced board. With a free move, they are empty.
    here = CELLS[unsigned(FULL if forced == ANYWHERE else signed(patterns[unsigned(forced)]))]
    exits = here.free & unfinished
    masks[0] = my_real
    masks[1] = your_real
    masks[2] = i_build_safely
    masks[3] = you_build_safely
    masks[4] = exits
    masks[5] = exits & ~(your_threats & your_goals)
    masks[6] = exits & ~your_threats
    masks[7] = exits & ~my_threats
    masks[8] = exits & ~my_threats & ~your_threats
    masks[9] = exits & cramped
    masks[10] = exits & my_safe
    masks[11] = exits & my_safe & ~you_build_safely
    masks[12] = here.your_takes & my_safe
    masks[13] = here.my_builds & my_safe
