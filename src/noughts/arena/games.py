"""The games by name."""

from collections.abc import Sequence

from noughts.core.errors import NoughtsError
from noughts.core.games import Game, Position, play_all
from noughts.tictactoe import rules
from noughts.tictactoe.rules import TicTacToe
from noughts.tictactoe.solver import solved_game
from noughts.ultimate.grid import MOVE_OF_TEXT


def set_up(
    game: Game, board: str | None = None, moves: str | Sequence[str] | None = None
) -> Position:
    """The empty board, or the position that a board or a list of moves gives."""
    if board is not None and moves is not None:
        raise NoughtsError("Give a board or a list of moves, not both.")
    if game == "tictactoe":
        return play_all(TicTacToe() if board is None else TicTacToe.from_board(board), moves or "")
    from noughts.ultimate.position import Ultimate

    start = Ultimate.start(game) if board is None else Ultimate.from_board(game, board)
    return play_all(start, moves or "")


def perft(position: Position, depth: int) -> int:
    """How many sequences of exactly that many moves start here."""
    if isinstance(position, TicTacToe):
        return solved_game().tree.sequences(row_of(position), depth)
    from noughts.ultimate import perft as ultimate
    from noughts.ultimate.position import Ultimate

    assert isinstance(position, Ultimate)
    return ultimate.perft(position, depth)


def row_of(position: Position) -> int:
    """Where a tic-tac-toe position stands in the tree, and so in every agent's table."""
    assert isinstance(position, TicTacToe)
    return int(solved_game().tree.find(rules.from_text([position.board]))[0])


def is_drawn(position: Position) -> bool:
    return bool(solved_game().value[row_of(position)] == 0)


def small_boards(position: Position) -> list[str]:
    """For each small board of Ultimate: `x`, `o`, `draw`, `playable` or `open`."""
    from noughts.ultimate.position import Ultimate

    assert isinstance(position, Ultimate)
    playable = {MOVE_OF_TEXT[move] // 9 for move in position.legal}
    full = [board.all() for board in position.marks.reshape(9, 9)]
    unowned = ["playable" if at in playable else "draw" if full[at] else "open" for at in range(9)]
    return [(unowned[at], "x", "o")[owner] for at, owner in enumerate(position.owners)]
