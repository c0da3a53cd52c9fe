"""How a game was won."""

from noughts.games.game import SEATS, Position
from noughts.games.tictactoe.position import LINES


def winning_line(position: Position) -> list[int]:
    """Lists the cells, or in Ultimate the small boards, that make the winner's lines."""
    if position.result not in SEATS:
        return []
    owners = position.small_boards or position.board
    won = [line for line in LINES if all(owners[cell] == position.result for cell in line)]
    return sorted({cell for line in won for cell in line})


def ending(position: Position) -> str:
    """Says in a sentence how a finished game ended."""
    if position.result == "draw":
        return "A draw."
    winner = str(position.result).upper()
    boards = position.small_boards
    if boards is None or winning_line(position):
        return f"{winner} has won."
    fewer, more = sorted(boards.count(seat) for seat in SEATS)
    return f"{winner} has won on count, {more} boards to {fewer}."
