"""Playing a game out to its end: the oldest way to guess who is winning, and one for any game.

Source: Abramson, "Expected-Outcome: A General Model of Static Evaluation" (1990).
"""

from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from noughts.games.catalog import get_game
from noughts.games.game import Game, Position
from noughts.games.registry import rule_sets
from noughts.games.state import ONGOING, GameState, Moves, list_moves, play, value_for
from noughts.kernels.compiling import inline, kernel
from noughts.kernels.rng import Rng, below, new_rng
from noughts.kernels.structs import Structs, allocate
from noughts.parallel.threads import checkpoint
from noughts.search.evaluator import Evaluator, Net, leaf_value
from noughts.search.ultimate.playouts import new_playouts

# A kernel does not hear Ctrl-C, so it returns to Python after this many games.
GAMES_PER_CALL = 100_000


class WithPlayouts(Evaluator):
    """The base of the evaluators that value a leaf by a playout."""

    # These all need a value for each move, which playouts do not give.
    ignores: ClassVar = frozenset(
        {"minimax", "greedy_backup", "puct", "puct_growth", "temperature", "reduction"}
        | {"volatility", "value_weighting", "fpu_reduction"}
    )

    playout: Literal["smart", "uniform"] = "smart"
    """`smart` takes a move that wins at once, and in Ultimate follows more rules of thumb."""
    progressive_bias: float = Field(default=1.0, ge=0, le=100)
    """In Ultimate, the weight of a prior for taking a small board, and against a free move."""

    def prepare(self, game: Game, net: Net | None) -> tuple[Any, ...]:
        smart = self.playout == "smart"
        if game.name in rule_sets("ultimate"):
            return new_playouts(smart, self.progressive_bias)
        return AnyGame(smart, np.zeros(len(game.moves), np.uint8), allocate(game.state_class, 1))


class Playouts(WithPlayouts):
    """Random games from each leaf, and no net."""

    guide: Literal["none"] = "none"

    def results(self, position: Position, games: int, seed: int) -> NDArray[np.int64]:
        """Play out `games` games, and count those that X wins, that O wins and that are drawn."""
        game = get_game(position.game)
        evaluator = self.prepare(game, None)
        spare = allocate(game.state_class, 1)
        rng = new_rng(seed)
        results = np.zeros(3, dtype=np.int64)
        tally = kernel(_tally, game.state_class, type(evaluator))
        for done in range(0, games, GAMES_PER_CALL):
            checkpoint()
            tally(evaluator, position.state, spare, min(GAMES_PER_CALL, games - done), rng, results)
        return results


class AnyGame(NamedTuple):
    """Playouts that know nothing of a game but its rules."""

    smart: bool
    moves: Moves
    spare: Structs[GameState]

    def leaf_value(self, state: GameState, rng: Rng) -> float:
        just_moved = state.mover ^ 1
        while state.result == ONGOING:
            count = list_moves(state, self.moves)
            if self.smart and _has_winning_move(state, self.moves, count, self.spare):
                state.result = state.mover
            else:
                play(state, self.moves[below(rng, count)])
        return float(value_for(state, just_moved))


@inline
def _has_winning_move(
    state: GameState, moves: Moves, count: int, spare: Structs[GameState]
) -> bool:
    for index in range(count):
        spare[0] = state
        play(spare[0], moves[index])
        if spare[0].result == state.mover:
            return True
    return False


def _tally(
    evaluator: Any,
    start: Structs[GameState],
    spare: Structs[GameState],
    games: int,
    rng: Rng,
    results: NDArray[np.int64],
) -> None:
    for _ in range(games):
        spare[0] = start[0]
        leaf_value(evaluator, spare[0], rng)
        results[spare[0].result] += 1
