"""One position, for playing move by move. A move is its cell's number."""

import functools
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from noughts.games.game import SEATS, Game, Outcome, Position, read_marks
from noughts.games.registry import GameName
from noughts.support.errors import NoughtsError

if TYPE_CHECKING:
    from noughts.games.tictactoe.state import State

LINES = ((0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6))
_LINE_SLICES = [slice(first, last + 1, middle - first) for first, middle, last in LINES]


@dataclass(frozen=True)
class TicTacToe(Position):
    side: ClassVar = 3
    moves: ClassVar = tuple("012345678")

    game: GameName
    board: str

    @classmethod
    def state_class(cls) -> "type[State]":
        from noughts.games.tictactoe.state import State

        return State

    @classmethod
    def from_board(cls, game: GameName, text: str) -> "TicTacToe":
        position = cls(game, "".join(".xo"[mark] for mark in read_marks(text, 9)))
        if _has_line(position.board, position.mover):
            raise NoughtsError(
                f"No game reaches {position.board}: play went on after "
                f"{position.mover.upper()} had three in a row."
            )
        return position

    @property
    def result(self) -> Outcome | None:
        return _result_and_moves(self.board)[0]

    @property
    def legal(self) -> list[str]:
        return list(_result_and_moves(self.board)[1])

    @property
    def threats(self) -> list[str]:
        other = "o" if self.mover == "x" else "x"
        return [move for move in self.legal if _has_line(self._marked(move, other), other)]

    def _after(self, move: str) -> "TicTacToe":
        return TicTacToe(self.game, self._marked(move, self.mover))

    def _marked(self, move: str, mark: str) -> str:
        return self.board[: int(move)] + mark + self.board[int(move) + 1 :]

    def diagram(self) -> str:
        return "\n".join(" ".join(self.board[start : start + 3]) for start in (0, 3, 6))


def _has_line(board: str, mark: str) -> bool:
    return mark * 3 in [board[line] for line in _LINE_SLICES]


@functools.cache
def _result_and_moves(board: str) -> tuple[Outcome | None, tuple[str, ...]]:
    """Judges a board. It is cached, since a learner meets the same few thousand boards again."""
    for seat in SEATS:
        if _has_line(board, seat):
            return seat, ()
    free = tuple(str(cell) for cell, symbol in enumerate(board) if symbol == ".")
    if not free:
        return "draw", ()
    return None, free


GAME = Game(TicTacToe, opening_plies=2, max_opening_plies=6)
