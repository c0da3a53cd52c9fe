"""Finds the mistakes in a game: exactly where the solver reaches, and by a search elsewhere."""

import functools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate

from noughts.agents.agent import Agent
from noughts.agents.names import BUILTIN, load_builtin
from noughts.evaluate.analysis import true_values
from noughts.games.game import Position, Seat, get_game
from noughts.games.record import GameRecord
from noughts.games.registry import GameName


@dataclass(frozen=True)
class Mistake:
    ply: int
    """From 1."""
    seat: Seat
    move: str
    best: str
    value: float
    """Of the move that was played, for its player: from -1 to 1."""
    best_value: float
    exact: bool

    @property
    def cost(self) -> float:
        return self.best_value - self.value


@dataclass(frozen=True)
class Review:
    mistakes: list[Mistake]
    lost_at: int | None
    """The ply of the loser's mistake that decided the game."""


def review_game(simulations: int, threshold: float, record: GameRecord) -> Review:
    """Where it is not certain, a mistake is a move that is `threshold` worse than the judge's.

    A game can be lost by smaller steps than that, so the loser's greatest counts in any case.
    """
    slips = list(_slips(record, simulations))[::-1]
    loser = None if record.forfeit else {"x": "o", "o": "x"}.get(record.result or "")
    losing = [one for one in slips if one.seat == loser and one.value < 0]
    proven = [one for one in losing if one.exact]
    fatal = proven[-1] if proven else max(losing, key=lambda one: one.cost, default=None)
    mistakes = [one for one in slips if one.exact or one.cost >= threshold or one == fatal]
    return Review(mistakes, fatal.ply if fatal else None)


def _slips(record: GameRecord, simulations: int) -> Iterator[Mistake]:
    """Backwards, since once the solver has given up, the earlier positions are harder still."""
    start, in_reach = get_game(record.game).start, True
    positions = list(accumulate(record.moves, lambda at, move: at.play(move), initial=start))
    for ply in reversed(range(max(record.opening_plies or 0, 0), len(record.moves))):
        position, move = positions[ply], record.moves[ply]
        values: Mapping[str, float] = true_values(position) if in_reach else {}
        in_reach = exact = bool(values)
        if not exact:
            values, exact = _judged(_judge(record.game, simulations), position, move)
        best = max(values, key=values.__getitem__, default=move)
        if best != move and values[best] > values[move]:
            figures = round(values[move], 3), round(values[best], 3)
            yield Mistake(ply + 1, position.mover, move, best, *figures, exact)


@functools.cache
def _judge(game: GameName, simulations: int) -> Agent:
    name = "champion" if game in BUILTIN["champion"].games else "mcts"
    return load_builtin(name, game).changed(simulations=simulations, contempt=0)


def _judged(judge: Agent, position: Position, move: str) -> tuple[dict[str, float], bool]:
    """The values of the judge's move and of this one, and whether both are proven.

    Each gets a search of its own, since one search says little of the moves that it dislikes.
    """
    best = judge.fresh(1).choose(position, None)
    if best == move:
        return {}, False
    found = {one: _value_after(judge, position, one) for one in (move, best)}
    return {one: value for one, (value, _) in found.items()}, all(
        sure for _, sure in found.values()
    )


def _value_after(judge: Agent, position: Position, move: str) -> tuple[float, bool]:
    after = position.play(move)
    if after.result is not None:
        return {position.mover: 1, "draw": 0}.get(after.result, -1), True
    view = judge.view(after, None)
    reply = view.moves[str(view.move)]
    is_proven = reply.get("proof") == 1 or all(
        row.get("proof") is not None for row in view.moves.values()
    )
    return 0.0 - (reply.get("value") or 0.0), is_proven
