"""`Evaluator`: what tells a search which moves look good, and what a position is worth.

An evaluator is a subclass of `Evaluator` with its settings as fields. A built-in one is listed in
`choices.py`, and a user's is named by its import path. `prepare` returns a named tuple, whose
fields are arrays and numbers, and whose methods `rate_moves` and `leaf_value` are compiled into the
search.
"""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from noughts.games.game import Game, Position
from noughts.games.state import GameState, Moves
from noughts.kernels.compiling import polymorphic
from noughts.kernels.rng import Rng
from noughts.support.errors import NoughtsError
from noughts.support.settings import Settings

Layout = dict[str, tuple[type, tuple[int, ...]]]
"""The type and the shape of each array."""
Simulator = Callable[[Any, Any, Rng, Position, int, int], int]
"""From a tree, its tuning, the rng, its root, and the least and the most simulations to run."""


@dataclass(frozen=True)
class Net:
    kind: str
    shape: dict[str, Any]
    """Its sizes, in its evaluator's terms."""
    arrays: Mapping[str, NDArray[Any]]
    model: Callable[[NDArray[np.float32]], Any] | None = None
    """What runs it, if it is a user's."""


class Evaluator(Settings):
    guide: str

    @abstractmethod
    def prepare(self, game: Game, net: Net | None) -> tuple[Any, ...]:
        """What the compiled search calls. Each search gets its own, so it may hold scratch room."""

    def simulator(self, game: Game, net: Net | None, prepared: Any) -> Simulator | None:
        """How to run simulations, if the compiled search can't call it."""
        return None

    def can_play(self, game: str) -> bool:
        return True

    @property
    def net_kind(self) -> str | None:
        """The kind of net that it needs."""
        return None

    def layout(self, shape: dict[str, Any]) -> Layout:
        """The arrays that a net of that shape must have."""
        return {}

    @property
    def estimate_weight(self) -> float:
        """How much of an estimate that is no value stays in a move's selection score."""
        return 0.0

    @property
    def prunes(self) -> bool:
        return False

    def check(self, net: Net) -> None:
        """Kernels check no bounds, so this must come first."""
        for name, (kind, shape) in self.layout(net.shape).items():
            array = net.arrays.get(name)
            if array is None or array.dtype != kind or array.shape != shape:
                raise NoughtsError(f"its array '{name}' is missing, or has the wrong layout.")


class Ratings(NamedTuple):
    """A position's legal moves, and room for an opinion of each. The room starts at zero."""

    moves: Moves
    estimates: NDArray[np.float32]
    priors: NDArray[np.float32]
    """Logits. Beside values they add to the softmax of PUCT, and otherwise are a fading bias."""
    draws: NDArray[np.float32]
    """The chance that each move leads to a draw, if the evaluator knows."""
    volatility: NDArray[np.float32]
    """One number: how far off the best value may be. The usual is 1, and it may be left so."""


def new_ratings(game: Game) -> Ratings:
    room = np.zeros(len(game.moves), np.float32)
    return Ratings(room.astype(np.uint8), room, room.copy(), room.copy(), room[:1] + 1)


@polymorphic
def rate_moves(evaluator: Any, state: GameState, ratings: Ratings, count: int) -> tuple[int, bool]:
    """Leaves the moves worth searching at the front of `ratings`, with its opinions of them.

    Returns how many, and whether the estimates are values: from -1 to 1, for the mover. If so, the
    position is worth what its best move is. If not, they say which move to try first.
    """
    return count, False


@polymorphic
def leaf_value(evaluator: Any, state: GameState, rng: Rng) -> float:
    """What a position with no values is worth to whoever just moved. It may use up `state`."""
    return 0.0


@polymorphic
def note_path(evaluator: Any, path: NDArray[np.uint32], depth: int) -> None:
    """The nodes down to the next leaf, for an evaluator that will know its value only later."""
