"""Finds the mistakes in a game: exactly where the solver reaches, and by a search elsewhere."""

import functools
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from noughts.agents.agent import Agent
from noughts.agents.builtin import load_builtin
from noughts.agents.names import BUILTIN
from noughts.evaluate.analysis import true_values
from noughts.games.catalog import get_game
from noughts.games.game import SEATS, Position, Seat
from noughts.games.record import GameRecord
from noughts.games.registry import GameName

# A position that is worth at least this to its player is level again, and so the game is saved.
LEVEL = -0.15
PHASES = ("opening", "middlegame", "endgame")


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
    """The ply of the loser's mistake after which the game was never saved."""


class _Estimate(NamedTuple):
    value: float
    is_proven: bool


class _Choice(NamedTuple):
    """What one turn of a game offered its player."""

    ply: int
    seat: Seat
    best_value: float
    mistake: Mistake | None
    """The move that was played, if it was worse than another by however little."""


def review_game(
    simulations: int, threshold: float, record: GameRecord, seats: Collection[Seat] = SEATS
) -> Review:
    """List the proven mistakes, and the moves that a search finds `threshold` worse than its own.

    A game can be lost by smaller steps than that, so the move that lost it is listed in any case.
    Only the moves of the `seats` are judged.
    """
    choices = _choices(record, simulations, seats)
    decisive = None
    if record.result in SEATS and not record.forfeit:
        decisive = _decisive_mistake([one for one in choices if one.seat != record.result])
    inferior = [choice.mistake for choice in choices if choice.mistake]
    mistakes = [one for one in inferior if one.exact or one.cost >= threshold or one == decisive]
    return Review(mistakes, decisive.ply if decisive else None)


def phase_of(game: GameName, ply: int) -> str:
    """Name the phase of a move. The opening fills a quarter of the board, and the middle half."""
    cells = len(get_game(game).moves)
    opening, middlegame, endgame = PHASES
    if ply <= cells / 4:
        return opening
    return middlegame if ply <= cells / 2 else endgame


def chosen_plies(record: GameRecord, seat: Seat) -> list[int]:
    """Number a seat's moves from 1, leaving out those of the opening, which nobody chose."""
    first = max(record.opening_plies or 0, 0) + 1
    return [ply for ply in range(first, len(record.moves) + 1) if SEATS[(ply - 1) % 2] == seat]


def judge_name(game: GameName, simulations: int) -> str:
    """Name the agent whose view of a position is that of a review, as a user would write it."""
    if get_game(game).solved:
        return "perfect"
    return f"{_strongest_search(game)}:simulations={simulations},contempt=0"


def _decisive_mistake(losers_choices: Sequence[_Choice]) -> Mistake | None:
    """Return the costliest mistake that left the loser behind, and from which it never recovered.

    It recovered if a later position was level, or if the opponent gave back half of the cost.
    Where values are exact, that leaves only the last move from a draw or a win into a loss.
    """
    lasting = []
    best_later = -1.0
    for choice in reversed(losers_choices):
        mistake = choice.mistake
        if mistake and mistake.value < 0:
            half_way_back = mistake.value + mistake.cost / 2
            if best_later < min(LEVEL, half_way_back):
                lasting.append(mistake)
        best_later = max(best_later, choice.best_value)
    return max(lasting, key=lambda one: one.cost, default=None)


def _choices(record: GameRecord, simulations: int, seats: Collection[Seat]) -> list[_Choice]:
    """Judge each move that those seats chose, and return the turns in order."""
    positions = [get_game(record.game).start]
    for move in record.moves:
        positions.append(positions[-1].play(move))
    plies = sorted(ply for seat in seats for ply in chosen_plies(record, seat))

    # This goes backwards, since once the solver has given up, earlier positions are harder still.
    choices = []
    solver_reaches = True
    for ply in reversed(plies):
        position = positions[ply - 1]
        move = record.moves[ply - 1]
        values: Mapping[str, float] = true_values(position) if solver_reaches else {}
        if values:
            exact = True
        else:
            solver_reaches = False
            estimates = _estimates(_judge(record.game, simulations), position, move)
            values = {one: estimate.value for one, estimate in estimates.items()}
            exact = all(estimate.is_proven for estimate in estimates.values())

        best = max(values, key=lambda one: values[one])
        mistake = None
        if values[best] > values[move]:
            mistake = Mistake(
                ply=ply,
                seat=position.mover,
                move=move,
                best=best,
                value=round(values[move], 3),
                best_value=round(values[best], 3),
                exact=exact,
            )
        choices.append(_Choice(ply, position.mover, values[best], mistake))
    return choices[::-1]


def _strongest_search(game: GameName) -> str:
    return "champion" if game in BUILTIN["champion"] else "mcts"


@functools.cache
def _judge(game: GameName, simulations: int) -> Agent:
    return load_builtin(_strongest_search(game), game).changed(simulations=simulations, contempt=0)


def _estimates(judge: Agent, position: Position, move: str) -> dict[str, _Estimate]:
    """Value the move that was played and the judge's own.

    If they differ, each gets its own search, since one says little of the moves that it dislikes.
    """
    view = judge.view(position, None)
    best = str(view.move)
    if best == move:
        return {move: _Estimate(view.moves[move].get("value") or 0.0, is_proven=False)}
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
