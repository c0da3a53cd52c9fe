"""One position, for playing move by move."""

import functools
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from noughts.games.bits import HAS_LINE, cells_of
from noughts.games.game import SEATS, Game, Outcome, Position, Seat, read_marks
from noughts.games.registry import GameName
from noughts.games.ultimate.grid import GRID, MOVE_OF_TEXT, TEXT_OF_MOVE
from noughts.games.ultimate.state import ANYWHERE, MOVES, State, legal_moves, settle, step
from noughts.kernels.structs import Structs, allocate
from noughts.support.errors import NoughtsError

_OUTCOMES: tuple[Outcome | None, ...] = ("x", "o", "draw", None)
_SYMBOLS = np.frombuffer(b".xo", dtype=np.uint8)
_CELLS = cells_of(np.arange(512)).astype(np.uint8)


class Ultimate(Position):
    """Moves are two digits: the row and then the column on the 9x9 grid."""

    side: ClassVar = 9
    moves: ClassVar = tuple(sorted(TEXT_OF_MOVE))

    def __init__(self, game: GameName, state: Structs[State], ply: int) -> None:
        self.game = game
        self._state = state
        self.ply = ply

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Ultimate) and (self.game, self.board) == (other.game, other.board)

    def __hash__(self) -> int:
        return hash(self.board)

    def __repr__(self) -> str:
        return f"Ultimate({self.game!r}, {self.board!r})"

    @classmethod
    def state_class(cls) -> type[State]:
        return State

    @classmethod
    def from_marks(cls, game: GameName, marks: NDArray[np.uint8], forced: int) -> "Ultimate":
        """Makes a position from each move's mark (0 empty, 1 X, 2 O) and the board to play in."""
        states = allocate(State, 1)
        state = states[0]
        ply = int(np.count_nonzero(marks))
        bit_of_cell = 1 << np.arange(9)
        for side in range(2):
            is_held = marks.reshape(9, 9) == side + 1
            # The product adds up the bits of the cells held, into a mask for each small board.
            state.marks[side] = is_held @ bit_of_cell
        state.mover = ply % 2
        state.count_rules = game == "ultimate-count"
        settle(states, forced)
        return cls(game, states, ply)

    @classmethod
    def from_board(cls, game: GameName, text: str) -> "Ultimate":
        """Reads 81 cells, row by row, then `:` and the small board to play in, or `:any`."""
        cells, colon, where = text.partition(":")
        marks = np.zeros(MOVES, dtype=np.uint8)
        marks[GRID.ravel()] = read_marks(cells, MOVES)
        choices = {"any": ANYWHERE, **{str(board): board for board in range(9)}}
        forced = choices.get(where.strip().lower())
        position = cls.from_marks(game, marks, ANYWHERE if forced is None else forced)
        state = position.state[0]
        if HAS_LINE[state.marks].all(axis=0).any():
            raise NoughtsError("No game reaches this board: both sides won the same small board.")
        if HAS_LINE[state.won[state.mover]]:
            raise NoughtsError("No game reaches this board: play went on after the game was won.")
        is_under_way = position.ply > 0 and position.result is None
        if forced is None and (colon or is_under_way):
            raise NoughtsError(
                "The marks don't say where the next move goes. End the board with the small board "
                "to play in, `:0` to `:8`, or with `:any`."
            )
        return position

    @property
    def state(self) -> Structs[Any]:
        return self._state

    @property
    def mover(self) -> Seat:
        return SEATS[self.ply % 2]

    @functools.cached_property
    def result(self) -> Outcome | None:
        return None if self.legal else _OUTCOMES[self.state[0].result]

    @functools.cached_property
    def legal(self) -> list[str]:
        moves = np.empty(MOVES, dtype=np.uint8)
        found = legal_moves(self.state, moves)
        return sorted([TEXT_OF_MOVE[move] for move in moves[:found].tolist()])

    def _after(self, move: str) -> "Ultimate":
        after = allocate(State, 1)
        step(self.state, MOVE_OF_TEXT[move], after)
        return Ultimate(self.game, after, self.ply + 1)

    @property
    def marks(self) -> NDArray[np.uint8]:
        """0 (empty), 1 (X) or 2 (O) for each move."""
        x, o = _CELLS.take(self.state[0]["marks"], axis=0)
        return np.asarray(x + o + o).ravel()

    @property
    def forced(self) -> int:
        return int(self.state[0]["forced"])

    @property
    def owners(self) -> list[int]:
        """For each small board, 1 if X has won it, 2 if O has, else 0."""
        x, o = self.state[0].won.tolist()
        # Each side's mask has a bit for each small board that it has won.
        return [((x >> board) & 1) + 2 * ((o >> board) & 1) for board in range(9)]

    @property
    def free_cells(self) -> int:
        return sum(cells.bit_count() for cells in self.state[0].free.tolist())

    @property
    def extra_columns(self) -> dict[str, int]:
        return {"forced": self.forced}

    @property
    def small_boards(self) -> list[str]:
        playable = {MOVE_OF_TEXT[move] // 9 for move in self.legal}
        free = self.state[0].free

        def state_of(board: int, owner: int) -> str:
            if owner:
                return SEATS[owner - 1]
            if board in playable:
                return "playable"
            return "open" if free[board] else "draw"

        return [state_of(board, owner) for board, owner in enumerate(self.owners)]

    @functools.cached_property
    def board(self) -> str:  # type: ignore[override]
        cells = _SYMBOLS.take(self.marks.take(GRID)).tobytes().decode()
        forced = self.forced
        where = "any" if forced == ANYWHERE else forced
        return f"{cells}:{where}"

    def diagram(self) -> str:
        """The grid, with `*` on the legal moves."""
        symbols = np.array(list(".xo"))[self.marks]
        symbols[[MOVE_OF_TEXT[move] for move in self.legal]] = "*"
        lines = [f"{row}  {_in_threes(symbols[GRID[row]].tolist())}" for row in range(9)]
        rule = "   ------+-------+------"
        header = f"   {_in_threes('012345678')}".replace("|", " ")
        return "\n".join([header, *lines[:3], rule, *lines[3:6], rule, *lines[6:]])


def _in_threes(symbols: Sequence[str]) -> str:
    return " | ".join(" ".join(symbols[start : start + 3]) for start in (0, 3, 6))


GAME = Game(Ultimate, opening_plies=3, max_opening_plies=16)
