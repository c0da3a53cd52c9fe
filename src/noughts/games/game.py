"""`Game` and `Position`: what every game offers, and all that other code may assume of one.

A move is text, such as "44". An action is the number of its square, counting row by row.

NumPy is imported only where it is used. A user's agent runs in a process that is copied for each
game, and without NumPy that process starts and copies in half the time.
"""

from __future__ import annotations

import functools
import importlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import TYPE_CHECKING, Literal, Self, TypeVar

from noughts.games.registry import GAMES, GameName
from noughts.support.errors import NoughtsError, suggest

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

    game: GameName
    board: str
    """A symbol for each action, and then whatever else the position needs to be set up again."""

    @classmethod
    @abstractmethod
    def from_board(cls, game: GameName, text: str) -> Self: ...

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
        return SEATS[self.board.count("x") - self.board.count("o")]

    def play(self, move: str | int) -> Self:
        """The position after a move or an action."""
        text = move if isinstance(move, str) else get_game(self.game).text_of(move)
        if text in self.legal:
            return self._after(text)
        if self.result is not None:
            raise NoughtsError(f"{move!r} comes after the end of the game.")
        raise NoughtsError(f"{move!r} is not legal here. Legal moves: {' '.join(self.legal)}.")

    def action_mask(self) -> NDArray[np.bool_]:
        import numpy as np

        game = get_game(self.game)
        mask = np.zeros(len(game.moves), dtype=np.bool_)
        mask[[game.actions[move] for move in self.legal]] = True
        return mask

    def observation(self) -> NDArray[np.float32]:
        """(3, rows, columns): the mover's marks, the opponent's, and the legal moves."""
        import numpy as np

        game = get_game(self.game)
        cells = np.array(list(self.board[: len(game.moves)]))
        planes = [cells == self.mover, (cells != self.mover) & (cells != "."), self.action_mask()]
        return np.array(planes, dtype=np.float32).reshape(3, game.side, game.side)

    @property
    def state(self) -> Structs[GameState]:
        """The position for kernels to read, as an array of one."""
        return get_game(self.game).state_class.of(self)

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
    side: int
    moves: tuple[str, ...]
    """The text of each action."""
    opening_plies: int
    """How many random moves start the games of a match."""
    max_opening_plies: int
    name: GameName = "tictactoe"

    @functools.cached_property
    def start(self) -> Position:
        return self.position_class.from_board(self.name, "." * len(self.moves))

    @functools.cached_property
    def actions(self) -> dict[str, int]:
        return {move: action for action, move in enumerate(self.moves)}

    def text_of(self, move: object) -> str | None:
        """Of a move or an action, or None for anything else."""
        if isinstance(move, int | Integral) and not isinstance(move, bool):
            return self.moves[move] if 0 <= int(move) < len(self.moves) else None
        return move if isinstance(move, str) and move in self.actions else None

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
        """The rules for kernels. They are loaded on first use, because numba is slow to."""
        found: type[GameState] = importlib.import_module(f"{GAMES[self.name].package}.state").State
        return found


@functools.cache
def get_game(name: GameName) -> Game:
    if name not in GAMES:
        raise NoughtsError(f"No game is called {name!r}. {suggest(name, GAMES)}")
    game: Game = importlib.import_module(f"{GAMES[name].package}.position").GAME
    return replace(game, name=name)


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


def symmetries(side: int) -> NDArray[np.int64]:
    """(8, squares): where each ends up as a grid is turned and mirrored. The first keeps all."""
    import numpy as np

    squares = np.arange(side * side).reshape(side, side)
    return np.array([np.rot90(grid, k).ravel() for grid in (squares, squares.T) for k in range(4)])


AnyPosition = TypeVar("AnyPosition", bound=Position)


def split_moves(moves: str | Sequence[str]) -> Sequence[str]:
    """From a list, or from text with spaces or commas between them."""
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
    """Random moves, and where they lead. There are fewer if they end the game."""
    moves: list[str] = []
    while len(moves) < plies and (legal := position.legal):
        moves.append(legal[rng.integers(len(legal))])
        position = position.play(moves[-1])
    return tuple(moves), position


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
