"""Puts a small board's free cells in a random order, with two look-ups in tables.

An order is one number with a hexadecimal digit for each cell, read from the right: 0x470 is the
cells 0, 7 and 4. A table of all 986,410 orders would not fit in the processor's cache, so an order
is put together from a head, and a tail of its last five cells.
"""

import functools
import itertools
import math
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from noughts.games.bits import ALL, unsigned
from noughts.kernels.compiling import inline
from noughts.kernels.rng import split
from noughts.kernels.structs import Structs, filled

DIGIT_BITS = np.uint64(4)
DIGIT = np.uint64(0xF)
TAIL_CELLS = 5


class Choices:
    """The heads and the tails that the orders of one set of cells can have."""

    first_head: Annotated[int, "u2"]
    heads: Annotated[int, "u2"]
    tails: Annotated[int, "u2"]
    """How many tails can follow each head."""
    head_bits: Annotated[int, "u2"]


class Head:
    cells: Annotated[int, "u2"]
    first_tail: Annotated[int, "u2"]
    """Where the orders of the other cells start."""


class Shuffles(NamedTuple):
    choices: Structs[Choices]
    """One for each mask of cells."""
    heads: Structs[Head]
    tails: NDArray[np.uint32]


@inline
def shuffled(shuffles: Shuffles, cells: int, fraction: np.uint64) -> int:
    """Return the order of a mask's cells that a random number picks. All are equally likely."""
    choices = shuffles.choices[unsigned(cells)]
    nth_head, fraction = split(fraction, choices.heads)
    nth_tail, fraction = split(fraction, choices.tails)
    head = shuffles.heads[choices.first_head + nth_head]
    tail = shuffles.tails[head.first_tail + nth_tail]
    return unsigned(head.cells | (unsigned(tail) << choices.head_bits))


@functools.cache
def all_shuffles() -> Shuffles:
    """Build the tables. They are only read, so all searches share them."""
    sets = [tuple(cell for cell in range(9) if (mask >> cell) & 1) for mask in range(ALL + 1)]

    tails: list[int] = []
    first_tails = {}
    for cells in sets:
        if len(cells) <= TAIL_CELLS:
            first_tails[frozenset(cells)] = len(tails)
            tails += [_packed(tail) for tail in itertools.permutations(cells)]

    heads: list[tuple[int, int]] = []
    choices = []
    for cells in sets:
        in_tail = min(len(cells), TAIL_CELLS)
        in_head = len(cells) - in_tail
        count = math.perm(len(cells), in_head)
        choices.append((len(heads), count, math.factorial(in_tail), int(DIGIT_BITS) * in_head))
        for head in itertools.permutations(cells, in_head):
            heads.append((_packed(head), first_tails[frozenset(cells).difference(head)]))

    return Shuffles(filled(Choices, choices), filled(Head, heads), np.array(tails, np.uint32))


def _packed(digits: tuple[int, ...]) -> int:
    number = 0
    for digit in reversed(digits):
        number = 16 * number + digit
    return number
