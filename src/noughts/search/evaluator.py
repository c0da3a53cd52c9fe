"""`Evaluator`: what tells a search which moves look good, and what a position is worth.

An evaluator is a subclass of `Evaluator` with its settings as fields. A built-in one is listed in
`choices.py`, and a user's is named by its import path. `prepare` returns a named tuple, whose
fields are arrays and numbers, and whose methods `rate_moves` and `leaf_value` are compiled into the
search.
"""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from noughts.games.game import Game
from noughts.games.state import GameState, Moves
from noughts.kernels.compiling import polymorphic
from noughts.kernels.rng import Rng
from noughts.support.errors import NoughtsError
from noughts.support.settings import Settings

Layout = dict[str, tuple[type, tuple[int, ...]]]
"""The type and the shape of each array."""


@dataclass(frozen=True, eq=False)
class Net:
    """A trained network, as plain arrays that never change."""

    kind: str
    shape: dict[str, Any]
    """Its sizes, in its evaluator's terms."""
    arrays: Mapping[str, NDArray[Any]]
    model: Callable[[NDArray[np.float32]], Any] | None = None
    """The function that runs it, if it is a user's."""


class Evaluator(Settings):
    """The base of every evaluator. Only `prepare` must be written."""

    ignores: ClassVar[frozenset[str]] = frozenset()
    """The settings of the search that do nothing with this evaluator, and so are refused."""
    for_mcts_alone: ClassVar[frozenset[str]] = frozenset()
    """Its own settings that do nothing in alpha-beta."""

    guide: str

    @abstractmethod
    def prepare(self, game: Game, net: Net | None) -> tuple[Any, ...]:
        """Return what the compiled search calls. Each search has its own, for scratch room."""

    def can_play(self, game: str) -> bool:
        return True

    @property
    def net_kind(self) -> str | None:
        """The kind of net that it needs."""
        return None

    def layout(self, shape: dict[str, Any]) -> Layout:
        """Return the arrays that a net of this shape must have."""
        return {}

    @property
    def estimate_weight(self) -> float:
        """Where its estimates are not values, their weight in a move's selection score."""
        return 0.0

    @property
    def prunes(self) -> bool:
        """Whether it may leave legal moves out of the search."""
        return False

    def check(self, net: Net) -> None:
        """Refuse a net with the wrong layout. This must come first, as kernels check no bounds."""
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
    count = len(game.moves)
    return Ratings(
        moves=np.zeros(count, np.uint8),
        estimates=np.zeros(count, np.float32),
        priors=np.zeros(count, np.float32),
        draws=np.zeros(count, np.float32),
        volatility=np.ones(1, np.float32),
    )


@polymorphic
def rate_moves(evaluator: Any, state: GameState, ratings: Ratings, count: int) -> tuple[int, bool]:
    """Leave the moves worth searching at the front of `ratings`, with an opinion of each.

    Return how many, and whether the estimates are values: from -1 to 1, for the mover. If so, the
    position is worth what its best move is. If not, they say which move to try first.
    """
    return count, False


@polymorphic
def leaf_value(evaluator: Any, state: GameState, rng: Rng) -> float:
    """Return what a position is worth to whoever just moved. This may change `state`.

    The search asks only where `rate_moves` gives no values.
    """
    return 0.0
