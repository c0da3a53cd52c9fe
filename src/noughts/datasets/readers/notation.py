"""The ways to write a move. Each gives an action: the number of a square, counting row by row."""

import functools
import re
from collections.abc import Callable, Iterable

from noughts.datasets.readers.cells import tidy
from noughts.datasets.readers.formats import Notation
from noughts.datasets.readers.options import MisreadError, spelled
from noughts.games.registry import GameName

# What files put where there is no move.
NO_MOVE = re.compile(r"[-?_]*|-\d|none|nan|null|n/?a")
_PAIR = re.compile(r"\W*(\d)\s*[-,:; ]\s*(\d)\W*")


def digits_of(cell: str) -> str:
    """Gives a move's digits alone, so that `(1, 2)` and `1-2` are both `12`."""
    pair = _PAIR.fullmatch(cell)
    return pair[1] + pair[2] if pair else tidy(cell)


def usual_notation(game: GameName, moves: Iterable[str]) -> Notation:
    """Gives the notation that needs no option: a row and a column where moves have two digits."""
    # With a decimal comma, `4,0` is one digit. So a third of real pairs may look like one too.
    lengths = [len(tidy(move)) for move in moves if not NO_MOVE.fullmatch(tidy(move))]
    are_pairs = 3 * sum(length > 1 for length in lengths) > len(lengths)
    return "row-column" if are_pairs or game != "tictactoe" else "cell"


@functools.cache
def move_reader(game: GameName, notation: Notation, first_cell: int) -> Callable[[str], int | None]:
    """Makes a function from a move's text to its action, or to None if the text is no move."""
    side = 3 if game == "tictactoe" else 9
    if notation in (("board-cell", "four-digits") if side == 3 else ("keypad",)):
        seen = f"The notation `{notation}` is not for {game}."
        raise MisreadError(seen, f"Name the game with {spelled('game')}.")
    # The keys are numbers, because a spreadsheet turns the move 03 into 3.
    actions = {}
    for action in range(side * side):
        numbers = _numbers(notation, side, *divmod(action, side))
        first = 1 if notation == "keypad" else first_cell
        actions[int("".join(str(number + first) for number in numbers))] = action

    @functools.lru_cache(4096)
    def read(text: str) -> int | None:
        digits = tidy(text) if notation in ("cell", "keypad") else digits_of(text)
        return actions.get(int(digits)) if digits.isdecimal() and len(digits) <= 4 else None

    return read


def _numbers(notation: Notation, side: int, row: int, column: int) -> tuple[int, ...]:
    """Gives the numbers with which a notation writes a square, all counting from 0."""
    board_row, cell_row = divmod(row, 3)
    board_column, cell_column = divmod(column, 3)
    return {
        "cell": (side * row + column,),
        "keypad": (3 * (2 - row) + column,),
        "row-column": (row, column),
        "column-row": (column, row),
        "board-cell": (3 * board_row + board_column, 3 * cell_row + cell_column),
        "four-digits": (board_row, board_column, cell_row, cell_column),
    }[notation]
