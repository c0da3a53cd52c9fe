"""Weights as text, at about six bits each. `unpack.cpp` reads it.

Each weight is a few yes-or-no decisions, whose chances are learned on the way, apart for each size
of weight that its row and its column have had so far. They are written by rANS (Duda, 2013), whose
digits are the characters.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

# All that is one UTF-16 unit, but for ASCII, controls, spaces, line breaks and non-characters.
ALPHABET = [*range(0x100, 0x2000), *range(0x2100, 0xD800), *range(0xE000, 0xFDD0)]
CERTAIN, LOWEST_STATE = 1 << 12, 1 << 32
SIZES = 24
# A weight often has the sign of those this many rows up: the cells before, and the board before.
ALIKE = (71, 2, 1)


def pack(weights: NDArray[np.int64]) -> str:
    state, digits = LOWEST_STATE, []
    for bit, chance_of_no in reversed(list(_decisions(weights))):
        start, width = (chance_of_no, CERTAIN - chance_of_no) if bit else (0, chance_of_no)
        while state >= LOWEST_STATE // CERTAIN * len(ALPHABET) * width:
            state, digit = divmod(state, len(ALPHABET))
            digits.append(digit)
        state = state // width * CERTAIN + state % width + start
    while state:
        state, digit = divmod(state, len(ALPHABET))
        digits.append(digit)
    return "".join(chr(ALPHABET[digit]) for digit in reversed(digits))


def _decisions(weights: NDArray[np.int64]) -> Iterator[tuple[int, int]]:
    counts = defaultdict[tuple[int, int], list[int]](lambda: [1, 1])

    def decide(bit: int, context: int, question: int) -> tuple[int, int]:
        seen = counts[context, question]
        chance_of_no = 1 + (CERTAIN - 2) * seen[0] // (seen[0] + seen[1])
        seen[bit] += 1
        return bit, chance_of_no

    in_column, in_all = [160] * weights.shape[1], 160 * weights.shape[1]
    signs = np.pad(np.sign(weights), ((max(ALIKE), 0), (0, 0))) + 1
    hints = sum(3**nth * signs[max(ALIKE) - back : -back] for nth, back in enumerate(ALIKE))
    for row, row_hints in zip(weights.tolist(), np.asarray(hints).tolist(), strict=True):
        in_row, usual = 80, in_all // len(row) + 1
        for column, weight in enumerate(row):
            # Four times what the row and the column lead us to expect, on a scale of half bits.
            expected = 4 * in_row * in_column[column] // ((column + 4) * usual)
            size, length = (
                min((expected * expected).bit_length(), SIZES - 1),
                abs(weight).bit_length(),
            )
            for place in range(length + 1):
                yield decide(place < length, size, place)
            for place in reversed(range(length - 1)):
                bit = abs(weight) >> place & 1
                yield decide(bit, size, 20 + length) if place == length - 2 else (bit, CERTAIN // 2)
            if weight:
                yield decide(weight < 0, SIZES, row_hints[column])
            in_row += abs(weight)
            in_column[column] += abs(weight)
            in_all += abs(weight)
