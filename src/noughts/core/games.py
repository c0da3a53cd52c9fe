"""The vocabulary that all the games share."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, Protocol, Self, TypeVar

from noughts.core.errors import NoughtsError

if TYPE_CHECKING:
    from numpy.random import Generator

Game = Literal["tictactoe", "ultimate", "ultimate-count"]
Seat = Literal["x", "o"]
Outcome = Literal["x", "o", "draw"]

SEATS: tuple[Seat, Seat] = ("x", "o")

_MARKS = {"x": 1, "1": 1, "o": 2, "2": 2, ".": 0, "0": 0, "-": 0, "_": 0}
_SEPARATORS = "/|,;"


class Position(Protocol):
    """A position never changes: `play` returns a new one. Moves are written as text."""

    @property
    def game(self) -> Game: ...

    @property
    def mover(self) -> Seat: ...

    @property
    def result(self) -> Outcome | None: ...

    @property
    def legal(self) -> list[str]: ...

    @property
    def board(self) -> str: ...

    def play(self, move: str) -> Self: ...

    def diagram(self) -> str: ...


AnyPosition = TypeVar("AnyPosition", bound=Position)


def play_all(position: AnyPosition, moves: str | Sequence[str]) -> AnyPosition:
    """Plays moves, given as a list or as text with spaces or commas between them."""
    listed = moves.replace(",", " ").split() if isinstance(moves, str) else moves
    for number, move in enumerate(listed, start=1):
        try:
            position = position.play(move)
        except NoughtsError as error:
            raise NoughtsError(f"Move {number}: {error}") from None
    return position


def random_opening(
    position: AnyPosition, plies: int, luck: "Generator"
) -> tuple[tuple[str, ...], AnyPosition]:
    """Random moves, and where they lead. There are fewer if they end the game."""
    moves: list[str] = []
    while len(moves) < plies and (legal := position.legal):
        moves.append(legal[luck.integers(len(legal))])
        position = position.play(moves[-1])
    return tuple(moves), position


def refuse(position: Position, move: str) -> NoughtsError:
    """The error for a move that is not legal."""
    if not isinstance(move, str):
        return NoughtsError(f"A move is text, so write '{move}' and not {move!r}.")
    if position.result is not None:
        return NoughtsError(f"{move!r} comes after the end of the game.")
    return NoughtsError(f"{move!r} is not legal here. Legal moves: {' '.join(position.legal)}.")


def read_marks(text: str, cells: int) -> list[int]:
    """A board as people type it, as a list of 0 (empty), 1 (X) and 2 (O)."""
    symbols = [char for char in text.lower() if not char.isspace() and char not in _SEPARATORS]
    for char in symbols:
        if char not in _MARKS:
            raise NoughtsError(f"A board can't hold {char!r}. Write x, o, and . for an empty cell.")
    if len(symbols) != cells:
        raise NoughtsError(f"A board has {cells} cells, but this one has {len(symbols)}.")
    marks = [_MARKS[char] for char in symbols]
    if marks.count(1) - marks.count(2) not in (0, 1):
        raise NoughtsError(
            f"No game reaches a board with {marks.count(1)} X and {marks.count(2)} O: "
            "X moves first, so X has as many marks as O or one more."
        )
    return marks
