"""An opening book as text. `book_move` in book.cpp reads it."""

from collections.abc import Mapping

from noughts.games.ultimate.grid import MOVE_OF_TEXT
from noughts.games.ultimate.position import Ultimate

# The 32,768 characters from here on are each one UTF-16 unit.
FIRST = 0x4E00


def book_text(book: Mapping[str, str]) -> str:
    """Write three characters for each board: the two halves of its hash, and its move."""
    numbers = []
    for board, move in book.items():
        high, low = divmod(_hash(board), 2**15)
        numbers += [high, low, MOVE_OF_TEXT[move]]
    return "".join(chr(FIRST + number) for number in numbers)


def _hash(board: str) -> int:
    """Return a hash of 30 bits, which is the one that `book_move` works out."""
    state = Ultimate.from_board("ultimate", board).state[0]
    mixed = int(state.forced)
    # The extra 0 mixes the last marks in as well as the others.
    for marks in [*state.marks.ravel().tolist(), 0]:
        # The shift carries high bits down, and the product carries low ones up.
        mixed = ((mixed ^ (mixed >> 15)) * 2654435761 + marks) % 2**32
    return mixed >> 2
