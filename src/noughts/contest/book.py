"""An opening book as text. `book_move` in search.cpp reads it."""

from collections.abc import Mapping

from noughts.games.ultimate.grid import MOVE_OF_TEXT
from noughts.games.ultimate.position import Ultimate

# The 32,768 characters from here on are each one UTF-16 unit.
FIRST = 0x4E00


def book_text(book: Mapping[str, str]) -> str:
    entries = ((*divmod(_hash(board), 1 << 15), MOVE_OF_TEXT[move]) for board, move in book.items())
    return "".join(chr(FIRST + number) for entry in entries for number in entry)


def _hash(board: str) -> int:
    """Of 30 bits."""
    state = Ultimate.from_board("ultimate", board).state[0]
    mixed = int(state.forced)
    for marks in [*state.marks.ravel().tolist(), 0]:
        mixed = ((mixed ^ mixed >> 15) * 2654435761 + marks) % 2**32
    return mixed >> 2
