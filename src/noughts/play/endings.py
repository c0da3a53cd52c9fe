"""How a game was won."""

from noughts.games.game import Position
from noughts.games.tictactoe.position import LINES


def winning_line(position: Position) -> list[int]:
    """The cells, or in Ultimate the small boards, that make the winner's lines."""
    owners = position.small_boards or position.board
    won = [line for line in LINES if all(owners[at] == position.result != "draw" for at in line)]
    return sorted({at for line in won for at in line})


def ending(position: Position) -> str:
    if position.result == "draw":
        return "A draw."
    winner, boards = str(position.result), position.small_boards
    if winning_line(position) or boards is None:
        return f"{winner.upper()} has won."
    fewer, more = sorted(map(boards.count, "xo"))
    return f"{winner.upper()} has won on count, {more} boards to {fewer}."
