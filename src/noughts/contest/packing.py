"""Weights as text, at about six bits each. `unpack.cpp` reads it.

Each weight is a few yes-or-no decisions, whose chances are learned on the way, apart for each size
of weight that its row and its column have had so far. They are written by rANS (Duda, 2013), whose
digits are the characters.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from noughts.search.nnue.features import input_counts

# These are all the characters of one UTF-16 unit, except ASCII, controls, spaces, line breaks and
# non-characters.
ALPHABET = [*range(0x100, 0x2000), *range(0x2100, 0xD800), *range(0xE000, 0xFDD0)]
# A chance is a whole number out of this many.
CERTAIN = 2**12
LOWEST_STATE = 2**32
# A weight's size is coded in one of this many contexts. Its sign has the one after them.
SIZES = 24
SIGN_CONTEXT = SIZES
# The questions about a weight's second bit are numbered from here, after those about its length.
SECOND_BIT = 20
# A weight often has the sign of those this many rows up: the board before, and the cells before.
ALIKE = (input_counts()[0], 2, 1)

Decision = tuple[int, int]
"""A bit, and the chance that it had of being 0."""


def pack(weights: NDArray[np.int64]) -> str:
    """Write a matrix of weights as text. rANS encodes backwards, so that it decodes forwards."""
    state = LOWEST_STATE
    digits = []
    for bit, chance_of_no in reversed(list(_decisions(weights))):
        # A 0 takes the lower part of the range, and a 1 the rest.
        start = chance_of_no if bit else 0
        width = CERTAIN - chance_of_no if bit else chance_of_no
        while state >= LOWEST_STATE // CERTAIN * len(ALPHABET) * width:
            state, digit = divmod(state, len(ALPHABET))
            digits.append(digit)
        state = state // width * CERTAIN + state % width + start
    while state:
        state, digit = divmod(state, len(ALPHABET))
        digits.append(digit)
    return "".join(chr(ALPHABET[digit]) for digit in reversed(digits))


class _Chances:
    """Learns how each question tends to be answered in each context."""

    def __init__(self) -> None:
        self._counts = defaultdict[tuple[int, int], list[int]](lambda: [1, 1])

    def decide(self, bit: int, context: int, question: int) -> Decision:
        counts = self._counts[context, question]
        chance_of_no = 1 + (CERTAIN - 2) * counts[0] // (counts[0] + counts[1])
        counts[bit] += 1
        return bit, chance_of_no


def _decisions(weights: NDArray[np.int64]) -> Iterator[Decision]:
    chances = _Chances()
    # The sums of sizes so far start above zero, as if a few typical weights had been seen.
    columns = weights.shape[1]
    in_column = [160] * columns
    in_all = 160 * columns
    for row, signs_above in zip(weights.tolist(), _signs_above(weights).tolist(), strict=True):
        in_row = 80
        usual = in_all // columns + 1
        for column, weight in enumerate(row):
            # This is four times the size that the row and the column lead us to expect.
            expected = 4 * in_row * in_column[column] // ((column + 4) * usual)
            # The length of its square measures it in half bits.
            context = min((expected * expected).bit_length(), SIZES - 1)
            yield from _size_decisions(abs(weight), context, chances)
            if weight:
                yield chances.decide(weight < 0, SIGN_CONTEXT, signs_above[column])
            in_row += abs(weight)
            in_column[column] += abs(weight)
            in_all += abs(weight)


def _size_decisions(size: int, context: int, chances: _Chances) -> Iterator[Decision]:
    """Yield a size's length in bits, in unary, and then its bits after the leading 1."""
    length = size.bit_length()
    for place in range(length + 1):
        yield chances.decide(place < length, context, place)
    for place in reversed(range(length - 1)):
        bit = (size >> place) & 1
        if place == length - 2:
            yield chances.decide(bit, context, SECOND_BIT + length)
        else:
            # The lower bits are as good as random.
            yield bit, CERTAIN // 2


def _signs_above(weights: NDArray[np.int64]) -> NDArray[np.int64]:
    """Return, for each weight, the signs of the weights alike to it, as a number in base 3."""
    padding = max(ALIKE)
    digits = np.pad(np.sign(weights), ((padding, 0), (0, 0))) + 1
    numbers = np.zeros_like(weights)
    for place, rows_up in enumerate(ALIKE):
        numbers += 3**place * digits[padding - rows_up : -rows_up]
    return numbers
