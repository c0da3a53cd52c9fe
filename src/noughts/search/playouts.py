"""Playing a game out to its end: the oldest way to guess who is winning, and one for any game.

Source: Abramson, "Expected-Outcome: A General Model of Static Evaluation" (1990).
"""

import importlib
import importlib.util
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from noughts.games.game import Game, Position, get_game
from noughts.games.registry import GAMES, GameName
from noughts.games.state import ONGOING, GameState, Moves, list_moves, play, value_for
from noughts.kernels.compiling import kernel, polymorphic
from noughts.kernels.rng import Rng, below, new_rng
from noughts.kernels.structs import Structs, allocate
from noughts.parallel.threads import checkpoint
from noughts.search.evaluator import Evaluator, Net, leaf_value

# A kernel does not hear Ctrl-C, so it returns to Python after this many games.
GAMES_PER_CALL = 100_000


class WithPlayouts(Evaluator):
    renamed: ClassVar = {"hints": "progressive_bias"}

    playout: Literal["smart", "uniform"] = "smart"
    """`smart` takes a move that wins at once, and in Ultimate follows more rules of thumb."""
    progressive_bias: float = Field(default=1.0, ge=0, le=100)
    """In Ultimate, the weight of a prior for taking a small board, and against a free move."""

    def prepare(self, game: Game, net: Net | None) -> tuple[Any, ...]:
        if tuned := tuned_module(game.name):
            prepared: tuple[Any, ...] = importlib.import_module(tuned).prepare(self)
            return prepared
        moves, spare = np.zeros(len(game.moves), np.uint8), allocate(game.state_class, 1)
        return AnyGame(self.playout == "smart", moves, spare)


class Playouts(WithPlayouts):
    """Random games from each leaf, and no net."""

    guide: Literal["none"] = "none"

    def results(self, position: Position, games: int, seed: int) -> NDArray[np.int64]:
        """How many of that many playouts X wins, O wins and neither does."""
        game, results, rng = get_game(position.game), np.zeros(3, dtype=np.int64), new_rng(seed)
        evaluator, spare = self.prepare(game, None), allocate(game.state_class, 1)
        tally = kernel(_tally, game.state_class, type(evaluator))
        for done in range(0, games, GAMES_PER_CALL):
            checkpoint()
            tally(evaluator, position.state, spare, min(GAMES_PER_CALL, games - done), rng, results)
        return results


def tuned_module(game: GameName) -> str | None:
    """A game may bring faster or smarter playouts, as `search/ultimate/playouts.py` does."""
    package = GAMES[game].package.replace(".games.", ".search.")
    return f"{package}.playouts" if importlib.util.find_spec(package) else None


class AnyGame(NamedTuple):
    smart: bool
    moves: Moves
    spare: Structs[GameState]

    def leaf_value(self, state: GameState, rng: Rng) -> float:
        side = state.mover ^ 1
        while state.result == ONGOING:
            count = list_moves(state, self.moves)
            for index in range(count if self.smart else 0):
                self.spare[0] = state
                play(self.spare[0], self.moves[index])
                if self.spare[0].result == state.mover:
                    state.result = state.mover
                    return float(value_for(state, side))
            play(state, self.moves[below(rng, count)])
        return float(value_for(state, side))


def _tally(
    evaluator: Any,
    start: Structs[GameState],
    spare: Structs[GameState],
    games: int,
    rng: Rng,
    results: NDArray[np.int64],
) -> None:
    spare[0] = start[0]
    if not tally_at_once(evaluator, start[0], spare[0], games, rng, results):
        for _ in range(games):
            spare[0] = start[0]
            leaf_value(evaluator, spare[0], rng)
            results[spare[0].result] += 1


@polymorphic
def tally_at_once(
    evaluator: Any, start: GameState, spare: GameState, games: int, rng: Rng, results: Any
) -> bool:
    """Plays them all and returns True, if it has a faster way than one by one."""
    return False
