"""A review of many games: which of them to judge, and what their mistakes add up to."""

from collections import Counter, defaultdict
from typing import Any, NamedTuple

from noughts.evaluate.review import PHASES, Review, chosen_plies, phase_of
from noughts.games.game import SEATS, Seat
from noughts.games.record import GameRecord
from noughts.support.errors import NoughtsError, suggest
from noughts.support.text import for_a_terminal


class Chosen(NamedTuple):
    """A game to review, its number in the file, and the seats whose moves are judged."""

    number: int
    record: GameRecord
    seats: list[Seat]


def chosen_games(records: list[GameRecord], player: str | None, *, losses: bool) -> list[Chosen]:
    """Pick the games of a player, or of anybody, and with `losses` only those that it lost."""
    names = list(dict.fromkeys(name for record in records for name in (record.x, record.o)))
    if player is not None and player not in names:
        message = f"Nobody in these games is called '{player}'. {suggest(player, names)}"
        raise NoughtsError(for_a_terminal(message))
    chosen = []
    for number, record in enumerate(records, start=1):
        seats = [seat for seat in SEATS if player in (None, getattr(record, seat))]
        one_lost = record.result in SEATS and any(seat != record.result for seat in seats)
        if seats and (one_lost or not losses):
            chosen.append(Chosen(number, record, seats))
    return chosen


def summary_by_phase(reviews: list[tuple[Chosen, Review]]) -> list[dict[str, Any]]:
    """Add up each player's moves, mistakes and lost games in each phase."""
    counts: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    costs: defaultdict[tuple[str, str], float] = defaultdict(float)
    for (_, record, seats), review in reviews:
        for seat in seats:
            for ply in chosen_plies(record, seat):
                counts[getattr(record, seat), phase_of(record.game, ply)]["moves"] += 1
        for mistake in review.mistakes:
            key = getattr(record, mistake.seat), phase_of(record.game, mistake.ply)
            counts[key].update(mistakes=1, games_lost=int(mistake.ply == review.lost_at))
            costs[key] += mistake.cost

    players = dict.fromkeys(player for player, _ in counts)
    return [
        {
            "player": player,
            "phase": phase,
            "moves": counts[player, phase]["moves"],
            "mistakes": counts[player, phase]["mistakes"],
            "cost_per_move": costs[player, phase] / counts[player, phase]["moves"],
            "games_lost": counts[player, phase]["games_lost"],
        }
        for player in players
        for phase in PHASES
        if (player, phase) in counts
    ]
