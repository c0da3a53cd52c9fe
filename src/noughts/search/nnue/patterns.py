"""Every way that a small board can look from one side, numbered, and what the value net sees in it.

The marks inside a closed board no longer matter, so all closed boards share three patterns.
"""

from typing import Annotated, Any, cast

import numpy as np
from numpy.typing import NDArray

from noughts.games.bits import ALL, COMPLETING, HAS_LINE, LINES, cells_of, unsigned
from noughts.kernels.compiling import inline
from noughts.kernels.structs import Structs, allocate

WON, LOST, FULL, FIRST_OPEN = range(4)
DISTANCES = 4
STANDINGS = DISTANCES * DISTANCES

Blocks = dict[str, NDArray[np.bool_]]
"""Named blocks of inputs, in their order. Each has a row for each state, and a column an input."""


def _marks_on_lines(own: NDArray[Any], other: NDArray[Any]) -> NDArray[np.int64]:
    """Count a side's marks on each of the 8 lines, with -1 where the other side blocks it."""
    return np.where(other[:, None] & LINES, -1, np.bitwise_count(own[:, None] & LINES).astype(int))


# A board is a number in base 3, with a digit for each cell: 0 free, 1 mine, 2 yours.
_BITS = 1 << np.arange(9)
_PLACES = 3 ** np.arange(9)
_BASE_3 = (cells_of(np.arange(ALL + 1)) @ _PLACES).astype(np.uint16)
_digits = np.arange(3**9)[:, None] // _PLACES % 3
_mine, _yours = (_digits == 1) @ _BITS, (_digits == 2) @ _BITS
_closed = [HAS_LINE[_mine], HAS_LINE[_yours], (_mine | _yours) == ALL]
_open = ~np.any(_closed, axis=0)
# The open boards are numbered in order, after the three closed patterns.
_PATTERN = np.select(_closed, [WON, LOST, FULL], FULL + np.cumsum(_open)).astype(np.uint16)
PATTERNS = FIRST_OPEN + int(_open.sum())

_SIDES = (_mine[_open], _yours[_open]), (_yours[_open], _mine[_open])
_ON_LINES = [_marks_on_lines(own, other) for own, other in _SIDES]
# A side's distance from taking a board is 0, 1 or 2 marks before the one that takes it, or 3 for
# never. A pattern's standing is 4 * my distance + yours.
_my_distance, _your_distance = (2 - marks.max(axis=1) for marks in _ON_LINES)
_STANDING = DISTANCES * _my_distance + _your_distance


class Facts:
    """What the keys need to know of a pattern. A closed board has no cells and no standing."""

    free: Annotated[int, "u2"]
    takes: Annotated[int, "u2"]
    """The cells with which I would take it."""
    standing: Annotated[int, "u1"]
    i_threaten: Annotated[int, "u1"]
    you_threaten: Annotated[int, "u1"]
    is_open: Annotated[int, "u1"]


def _facts() -> Structs[Facts]:
    facts: Any = allocate(Facts, PATTERNS)
    mine, yours = _SIDES[0]
    free = ALL ^ (mine | yours)
    of_open = facts[FIRST_OPEN:]
    of_open["free"] = free
    of_open["takes"] = COMPLETING[mine] & free
    of_open["standing"] = _STANDING
    of_open["i_threaten"] = _my_distance == 0
    of_open["you_threaten"] = _your_distance == 0
    of_open["is_open"] = 1
    return cast(Structs[Facts], facts)


FACTS = _facts()


@inline
def pattern(mine: int, yours: int) -> int:
    """Return the pattern of a small board, from the masks of the two sides' marks."""
    number = _BASE_3[unsigned(mine)] + 2 * _BASE_3[unsigned(yours)]
    return unsigned(_PATTERN[unsigned(number)])


def pattern_inputs() -> Blocks:
    """Return the inputs that each pattern switches on."""

    def if_open(block: NDArray[np.bool_]) -> NDArray[np.bool_]:
        return np.pad(block, ((FIRST_OPEN, 0), (0, 0)))

    mine, yours = _SIDES[0]
    my_marks_on_lines, your_marks_on_lines = _ON_LINES
    return {
        "my_marks": if_open(cells_of(mine)),
        "your_marks": if_open(cells_of(yours)),
        "my_taking_cells": if_open(cells_of(COMPLETING[mine] & ~yours)),
        "your_taking_cells": if_open(cells_of(COMPLETING[yours] & ~mine)),
        "how_closed": np.eye(PATTERNS, FIRST_OPEN, dtype=np.bool_),
        "my_lines_begun": if_open(my_marks_on_lines == 1),
        "your_lines_begun": if_open(your_marks_on_lines == 1),
        "standing": if_open(_STANDING[:, None] == np.arange(STANDINGS)),
    }
