"""Finds a game by its name, and sets up a position in it."""

import functools
from collections.abc import Sequence
from dataclasses import replace

from noughts.games.game import Game, Position, play_all
from noughts.games.registry import GAMES, GameName
from noughts.support.errors import NoughtsError, suggest


@functools.cache
def get_game(name: GameName) -> Game:
    if name not in GAMES:
        raise NoughtsError(f"No game is called {name!r}. {suggest(name, GAMES)}")
    return replace(_rules_on(GAMES[name].board), name=name)


def _rules_on(board: str) -> Game:
    """Each game is imported only when it is played, since Ultimate's rules need numba."""
    match board:
        case "tictactoe":
            from noughts.games.tictactoe import position as tictactoe

            return tictactoe.GAME
        case "ultimate":
            from noughts.games.ultimate import position as ultimate

            return ultimate.GAME
    raise LookupError(board)


def new_game(
    game: GameName = "tictactoe",
    *,
    board: str | None = None,
    moves: str | Sequence[str] | None = None,
) -> Position:
    """The empty board, or the position that a board or a list of moves gives."""
    if not isinstance(board, str | None):
        raise NoughtsError(f"A board is text, such as 'x...o....', and not {board!r}.")
    if board is None:
        return play_all(get_game(game).start, moves or "")
    if moves is not None:
        raise NoughtsError("Give a board or a list of moves, not both.")
    return get_game(game).position_class.from_board(game, board)
