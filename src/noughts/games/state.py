"""The rules as kernels see them. Each game has a subclass of `GameState` with these methods.

Here a move is a number below 256, in whichever order suits the game. Sides are 0 for X and 1 for O.
"""

from typing import Annotated, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from noughts.games.game import Position
from noughts.kernels.compiling import inline, polymorphic
from noughts.kernels.structs import Structs

Moves = NDArray[np.uint8]

# A state's `result` is the side that has won, or else one of these.
DRAW = 2
ONGOING = 3


class GameState:
    moves: ClassVar[list[str]]
    """The text of each move."""

    mover: Annotated[int, "u1"]
    result: Annotated[int, "u1"]

    @classmethod
    def of(cls, position: Position) -> Structs[Any]:
        return position.state


@polymorphic
def list_moves(state: GameState, moves: Moves) -> int:
    """Writes the legal moves into `moves`, and returns how many there are."""
    raise NotImplementedError


@polymorphic
def play(state: GameState, move: int) -> None:
    """Plays a move, which must be legal."""
    raise NotImplementedError


@polymorphic
def key(state: GameState) -> int:
    """A hash that is never 0, and that positions share only if they have the same future."""
    raise NotImplementedError


# The methods below are optional. They make a search faster.


@polymorphic
def same(state: GameState, other: GameState) -> bool:
    return key(state) == key(other)


@polymorphic
def may_end(state: GameState) -> bool:
    """Returns False where it is plain that the game goes on after any move."""
    return True


@polymorphic
def wins_at_once(state: GameState) -> bool:
    """Returns True where it is plain that the mover has a winning move."""
    return False


@inline
def value_for(state: GameState, side: int) -> int:
    """What a finished game is worth to a side: 1, 0 or -1."""
    if state.result == DRAW:
        return 0
    return 1 if state.result == side else -1
