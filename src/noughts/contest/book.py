"""An opening book as text. `book_move` in book.cpp reads it."""

from collections.abc import Mapping

import numpy as np

from noughts.games.ultimate.grid import CELL_IMAGES, FORCED_IMAGES, MOVE_IMAGES, MOVE_OF_TEXT
from noughts.games.ultimate.position import Ultimate
from noughts.search.nnue.features import MASK_IMAGES

# The 32,768 characters from here on are each one UTF-16 unit.
FIRST = 0x4E00
# This is added to a move that holds in every symmetry of its board.
IN_EVERY_SYMMETRY = 81
IMAGES = "".join(map(str, CELL_IMAGES.ravel()))


def book_text(book: Mapping[str, str]) -> str:
    """Write three characters for each entry: the two halves of its board's hash, and its move."""
    numbers = []
    for board_hash, move in _entries(book).items():
        numbers += [*divmod(board_hash, 2**15), move]
    return "".join(chr(FIRST + number) for number in numbers)


def _entries(book: Mapping[str, str]) -> dict[int, int]:
    """Give one entry to all the images of a board, if the book answers them all alike."""
    hashes = {board: _hashes(board) for board in book}
    left = {hashes[board][0]: MOVE_OF_TEXT[move] for board, move in book.items()}
    shared = {}
    for board, move in book.items():
        # Where two symmetries give the same board, the first one's move counts.
        implied: dict[int, int] = {}
        for image, moves in zip(hashes[board], MOVE_IMAGES.tolist(), strict=True):
            implied.setdefault(image, moves[MOVE_OF_TEXT[move]])
        if implied.items() <= left.items():
            shared[hashes[board][0]] = MOVE_OF_TEXT[move] + IN_EVERY_SYMMETRY
            for image in implied:
                del left[image]
    return shared | left


def _hashes(board: str) -> list[int]:
    """Return a hash of 30 bits for the board in each symmetry, as `hash_of` works it out."""
    state = Ultimate.from_board("ultimate", board).state[0]
    hashes = []
    for masks, boards in zip(MASK_IMAGES, FORCED_IMAGES, strict=True):
        turned = np.zeros_like(state.marks)
        turned[:, boards[:9]] = masks[state.marks]
        mixed = int(boards[state.forced])
        # The extra 0 mixes the last marks in as well as the others.
        for marks in [*turned.ravel().tolist(), 0]:
            # The shift carries high bits down, and the product carries low ones up.
            mixed = ((mixed ^ (mixed >> 15)) * 2654435761 + marks) % 2**32
        hashes.append(mixed >> 2)
    return hashes
