"""Finds the mistakes in a game: exactly where the solver reaches, and by a search elsewhere."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from noughts.agents.agent import Agent
from noughts.agents.builtin import load_builtin
from noughts.agents.names import BUILTIN
from noughts.evaluate.analysis import true_values
from noughts.games.catalog import get_game
from noughts.games.game import Position, Seat
from noughts.games.record import GameRecord
from noughts.games.registry import GameName


@dataclass(frozen=True)
class Mistake:
    """A move that was played where a better one was to be had."""

    ply: int
    """The move's number in the game, from 1."""
    seat: Seat
    move: str
    best: str
    value: float
    """What the move that was played is worth to its player, from -1 to 1."""
    best_value: float
    exact: bool
    """Whether both values are proven."""

    @property
    def cost(self) -> float:
        return self.best_value - self.value


@dataclass(frozen=True)
class Review:
    """The mistakes of one game, in order."""

    mistakes: list[Mistake]
    lost_at: int | None
    """The ply of the loser's mistake that decided the game."""


class _Estimate(NamedTuple):
    value: float
    is_proven: bool


def review_game(simulations: int, threshold: float, record: GameRecord) -> Review:
    """List the proven mistakes, and the moves that a search finds `threshold` worse than its own.

    A game can be lost by smaller steps than that, so the move that lost it is listed in any case.
    """
    inferior = _inferior_moves(record, simulations)
    decisive = _decisive_mistake(record, inferior)
    mistakes = [one for one in inferior if one.exact or one.cost >= threshold or one == decisive]
    return Review(mistakes, decisive.ply if decisive else None)


def _decisive_mistake(record: GameRecord, mistakes: list[Mistake]) -> Mistake | None:
    """Return the loser's last move into a proven loss, or else its worst into a likely one."""
    if record.forfeit or record.result not in ("x", "o"):
        return None
    losing = [one for one in mistakes if one.seat != record.result and one.value < 0]
    proven = [one for one in losing if one.exact]
    if proven:
        return proven[-1]
    return max(losing, key=lambda one: one.cost, default=None)


def _inferior_moves(record: GameRecord, simulations: int) -> list[Mistake]:
    """Return each move after the opening that is worse than another, by however little."""
    positions = [get_game(record.game).start]
    for move in record.moves:
        positions.append(positions[-1].play(move))
    first_chosen = max(record.opening_plies or 0, 0)

    # This goes backwards, since once the solver has given up, earlier positions are harder still.
    mistakes = []
    solver_reaches = True
    for ply in reversed(range(first_chosen, len(record.moves))):
        position = positions[ply]
        move = record.moves[ply]
        values: Mapping[str, float] = true_values(position) if solver_reaches else {}
        if values:
            exact = True
        else:
            solver_reaches = False
            estimates = _estimates(_judge(record.game, simulations), position, move)
            values = {one: estimate.value for one, estimate in estimates.items()}
            exact = all(estimate.is_proven for estimate in estimates.values())

        best = max(values, key=lambda one: values[one], default=move)
        if best != move and values[best] > values[move]:
            mistake = Mistake(
                ply=ply + 1,
                seat=position.mover,
                move=move,
                best=best,
                value=round(values[move], 3),
                best_value=round(values[best], 3),
                exact=exact,
            )
            mistakes.append(mistake)
    return mistakes[::-1]


@functools.cache
def _judge(game: GameName, simulations: int) -> Agent:
    """Return the strongest built-in search for the game."""
    name = "champion" if game in BUILTIN["champion"] else "mcts"
    return load_builtin(name, game).changed(simulations=simulations, contempt=0)


def _estimates(judge: Agent, position: Position, move: str) -> dict[str, _Estimate]:
    """Value the move that was played and the judge's own, unless they are the same.

    Each gets a search of its own, since one search says little of the moves that it dislikes.
    """
    best = judge.fresh(1).choose(position, None)
    if best == move:
        return {}
    return {one: _estimate(judge, position, one) for one in (move, best)}


def _estimate(judge: Agent, position: Position, move: str) -> _Estimate:
    """Value a move for its player, as the opposite of what the best reply is worth."""
    after = position.play(move)
    if after.result == "draw":
        return _Estimate(0, is_proven=True)
    if after.result is not None:
        return _Estimate(1 if after.result == position.mover else -1, is_proven=True)
    view = judge.view(after, None)
    reply = view.moves[str(view.move)]
    reply_wins = reply.get("proof") == 1
    all_are_proven = all(figures.get("proof") is not None for figures in view.moves.values())
    # Subtracting from 0.0 never gives -0.0, as a minus sign would.
    value = 0.0 - (reply.get("value") or 0.0)
    return _Estimate(value, is_proven=reply_wins or all_are_proven)
