"""`Game` and `Position`: what every game offers, and all that other code may assume of one.

A move is text, such as "44". An action is the number of its square, counting row by row.

NumPy is imported only where it is used. A user's agent runs in a process that is copied for each
game, and without NumPy that process starts and copies in half the time.
"""

from __future__ import annotations

import functools
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, fields
from numbers import Integral
from typing import TYPE_CHECKING, ClassVar, Literal, Self, TypeVar

from noughts.games.registry import GAMES, GameName
from noughts.support.errors import NoughtsError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from noughts.games.state import GameState
    from noughts.games.tree import Tree
    from noughts.kernels.structs import Structs

Seat = Literal["x", "o"]
Outcome = Literal["x", "o", "draw"]

SEATS: tuple[Seat, Seat] = ("x", "o")

_MARKS = {"x": 1, "1": 1, "o": 2, "2": 2, ".": 0, "0": 0, "-": 0, "_": 0}
_SEPARATORS = "/|,;"


class Position(ABC):
    """A position never changes: `play` returns a new one. Equal positions hash alike."""

    side: ClassVar[int]
    """The squares along an edge of the grid."""
    moves: ClassVar[tuple[str, ...]]
    """The text of each action."""

    game: GameName
    board: str
    """A symbol for each action, and then whatever else the position needs to be set up again."""

    @classmethod
    @abstractmethod
    def from_board(cls, game: GameName, text: str) -> Self: ...

    @classmethod
    @abstractmethod
    def state_class(cls) -> type[GameState]:
        """The same rules for kernels. Import them only here, because numba is slow to load."""

    @property
    @abstractmethod
    def result(self) -> Outcome | None: ...

    @property
    @abstractmethod
    def legal(self) -> list[str]:
        """In the order of their actions. There are none once the game is over."""

    @abstractmethod
    def _after(self, move: str) -> Self: ...

    @abstractmethod
    def diagram(self) -> str: ...

    @property
    def mover(self) -> Seat:
        # X moves first, so X has one mark more exactly when it is O's turn.
        return SEATS[self.board.count("x") - self.board.count("o")]

    def play(self, move: str | int) -> Self:
        """The position after a move or an action."""
        text = move if isinstance(move, str) else text_of(move, self.moves)
        if text in self.legal:
            return self._after(text)
        if self.result is not None:
            raise NoughtsError(f"{move!r} comes after the end of the game.")
        raise NoughtsError(f"{move!r} is not legal here. Legal moves: {' '.join(self.legal)}.")

    def action_mask(self) -> NDArray[np.bool_]:
        import numpy as np

        actions = _actions_of(self.moves)
        mask = np.zeros(len(self.moves), dtype=np.bool_)
        mask[[actions[move] for move in self.legal]] = True
        return mask

    def observation(self) -> NDArray[np.float32]:
        """(3, rows, columns): the mover's marks, the opponent's, and the legal moves."""
        import numpy as np

        cells = np.array(list(self.board[: len(self.moves)]))
        own = cells == self.mover
        theirs = ~own & (cells != ".")
        planes = [own, theirs, self.action_mask()]
        return np.array(planes, dtype=np.float32).reshape(3, self.side, self.side)

    @property
    def state(self) -> Structs[GameState]:
        """The position for kernels to read, as an array of one."""
        return self.state_class().of(self)

    @property
    def free_cells(self) -> int:
        """A bound on the rest of the game's length."""
        return self.board.count(".")

    @property
    def threats(self) -> list[str]:
        """The moves with which the opponent would win, if it were their turn. For grading."""
        return []

    @property
    def extra_columns(self) -> dict[str, int]:
        """What a dataset's row needs beside the marks."""
        return {}

    @property
    def small_boards(self) -> list[str] | None:
        """If the board has parts, each one's state: `x`, `o`, `draw`, `playable` or `open`."""
        return None


@dataclass(frozen=True)
class Game:
    """Two players take turns to mark the squares of a grid. X moves first."""

    position_class: type[Position]
    opening_plies: int
    """How many random moves start the games of a match."""
    max_opening_plies: int
    name: GameName = "tictactoe"

    def __getstate__(self) -> dict[str, object]:
        """A pickle leaves out what can be worked out again, such as the tree."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @property
    def side(self) -> int:
        return self.position_class.side

    @property
    def moves(self) -> tuple[str, ...]:
        """The text of each action."""
        return self.position_class.moves

    @functools.cached_property
    def start(self) -> Position:
        return self.position_class.from_board(self.name, "." * len(self.moves))

    @functools.cached_property
    def actions(self) -> dict[str, int]:
        return _actions_of(self.moves)

    def text_of(self, move: object) -> str | None:
        return text_of(move, self.moves)

    @property
    def symmetries(self) -> NDArray[np.int64]:
        return symmetries(self.side)

    @property
    def solved(self) -> bool:
        return GAMES[self.name].solved

    @functools.cached_property
    def tree(self) -> Tree:
        """Every position, which only a solved game can offer."""
        from noughts.games.tree import Tree

        if not self.solved:
            raise NoughtsError(f"{self.name} is too big to solve. Measure it with `noughts match`.")
        return Tree.grown_from(self.start, self.actions)

    @functools.cached_property
    def state_class(self) -> type[GameState]:
        """The rules for kernels."""
        return self.position_class.state_class()


def text_of(move: object, moves: tuple[str, ...]) -> str | None:
    """The text of a move or of an action, or None for anything else."""
    if isinstance(move, str):
        return move if move in moves else None
    if isinstance(move, int | Integral) and not isinstance(move, bool):
        return moves[int(move)] if 0 <= int(move) < len(moves) else None
    return None


@functools.cache
def _actions_of(moves: tuple[str, ...]) -> dict[str, int]:
    return {move: action for action, move in enumerate(moves)}


def symmetries(side: int) -> NDArray[np.int64]:
    """(8, squares): the squares of a grid, turned and mirrored. The first row is the identity."""
    import numpy as np

    squares = np.arange(side * side).reshape(side, side)
    return np.array([np.rot90(grid, k).ravel() for grid in (squares, squares.T) for k in range(4)])


AnyPosition = TypeVar("AnyPosition", bound=Position)


def split_moves(moves: str | Sequence[str]) -> Sequence[str]:
    """Reads moves from a list, or from text with spaces or commas between them."""
    return moves.replace(",", " ").split() if isinstance(moves, str) else moves


def play_all(position: AnyPosition, moves: str | Sequence[str]) -> AnyPosition:
    for number, move in enumerate(split_moves(moves), start=1):
        try:
            position = position.play(move)
        except NoughtsError as error:
            raise NoughtsError(f"Move {number}: {error}") from None
    return position


def random_opening(
    position: AnyPosition, plies: int, rng: np.random.Generator
) -> tuple[tuple[str, ...], AnyPosition]:
    """Plays random moves, fewer if they end the game, and returns them with the position."""
    moves: list[str] = []
    while len(moves) < plies and position.legal:
        legal = position.legal
        move = legal[rng.integers(len(legal))]
        moves.append(move)
        position = position.play(move)
    return tuple(moves), position


def read_marks(text: str, cells: int) -> list[int]:
    """Turns a board as people type it into a list of 0 (empty), 1 (X) and 2 (O)."""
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
