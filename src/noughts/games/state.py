"""The rules as kernels see them. Each game has a subclass of `GameState` with these methods.

Here a move is a number below 256, in whichever order suits the game. Sides are 0 for X and 1 for O.
"""

from typing import Annotated, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from noughts.games.game import Position
from noughts.kernels.compiling import inline, polymorphic
from noughts.kernels.rng import Rng, below
from noughts.kernels.structs import Structs, allocate

Moves = NDArray[np.uint8]

# A state's `result` is the side that has won, or else one of these.
DRAW = 2
ONGOING = 3


class GameState:
    moves: ClassVar[list[str]]
    """The text of each move."""

    mover: Annotated[int, "u1"]
    result: Annotated[int, "u1"]

    def __init_subclass__(cls) -> None:
        # This tells kernels of the class, even in a process whose only states were unpickled.
        allocate(cls, 0)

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


# The methods below are optional. They make a search or an environment faster.


@polymorphic
def random_move(state: GameState, rng: Rng, moves: Moves) -> int:
    """Draws one of the legal moves, all equally likely. `moves` is room for a list of them."""
    return int(moves[below(rng, list_moves(state, moves))])


@polymorphic
def mark_legal(state: GameState, mask: Moves, actions: Moves, moves: Moves) -> None:
    """Makes `mask` 1 at the legal actions and 0 elsewhere. `actions` has each move's action."""
    for action in range(len(mask)):
        mask[action] = 0
    for index in range(list_moves(state, moves)):
        mask[actions[moves[index]]] = 1


@polymorphic
def square_count(state: GameState, mask: Moves) -> int:
    """The length of a mask. Where that is a constant, the compiler writes out loops over it."""
    return len(mask)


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
    """What a game is worth to a side: 1 or -1 if it is decided, and otherwise 0."""
    # Subtracting takes no branch, and nothing is harder to guess than who has won a playout.
    return int(state.result == side) - int(state.result == side ^ 1)
