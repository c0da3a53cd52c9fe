"""The report card of an agent in a solved game. Each figure is a sum or a minimum over the tree."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from noughts.agents.agent import Agent
from noughts.agents.perfect import perfect
from noughts.agents.table import ONLY_ITS_OWN_GAMES, TableAgent, evenly
from noughts.evaluate.exact.outcomes import WorstCase, chances_in_seat, worst_case
from noughts.games.catalog import get_game, new_game
from noughts.games.game import SEATS, Seat
from noughts.games.record import GameRecord
from noughts.games.registry import GameName
from noughts.games.tree import Flags, Floats, Tree
from noughts.search.minimax import solve
from noughts.support.errors import NoughtsError
from noughts.support.metrics import Metrics

GRADE_FILE = "grade.json"
OUTCOMES = ("win", "draw", "loss")


@dataclass(frozen=True)
class ReportCard:
    table: TableAgent
    figures: Metrics
    optimal_by_ply: list[float | None]
    """None for the plies of a seat that was not graded."""
    worst_cases: dict[Seat, WorstCase]

    @property
    def worst_games(self) -> dict[Seat, str]:
        moves = get_game(self.table.game).moves
        return {
            seat: " ".join(moves[action] for action in worst.actions)
            for seat, worst in self.worst_cases.items()
            if worst.actions is not None
        }

    @property
    def games(self) -> int:
        return sum(worst.games for worst in self.worst_cases.values())

    @property
    def found_no_loss(self) -> bool:
        return all(worst.result >= 0 for worst in self.worst_cases.values())

    @property
    def verdict(self) -> str:
        """A sentence that says whether it can be beaten, and claims no more than is known."""
        seats = self.table.seats
        where = "" if len(seats) > 1 else f" as {seats[0].upper()}"
        if self.found_no_loss and self.table.exact:
            return f"No opponent can beat it{where}."
        if self.found_no_loss:
            return f"{self.games:,} different games{where} found no loss, but one may exist."
        lost = [seat.upper() for seat in self.worst_games if self.worst_cases[seat].result < 0]
        if not lost:
            return "It ran out of time, and the games that were not played count as lost."
        return f"It can be beaten as {' and as '.join(lost)}."

    @property
    def status(self) -> str:
        if self.table.doubts:
            return "incomplete"
        return "partial" if self.table.fault else "ok"

    def as_dict(self) -> dict[str, Any]:
        """What is not known is None: the other seat's figures, and an inexact `unbeatable`."""
        table = self.table
        card: dict[str, Any] = dict(self.figures)
        for seat in SEATS:
            for name in _names_for(seat):
                card.setdefault(name, None)
        if self.found_no_loss and not table.exact:
            card["unbeatable"] = None
        card["optimal_move_rate_by_ply"] = self.optimal_by_ply
        card |= {f"worst_game_{seat}": self.worst_games.get(seat) for seat in SEATS}
        card |= {"exact": table.exact, "games": self.games, "verdict": self.verdict}
        card["status"] = self.status
        if table.fault:
            card["error"] = f"It {table.fault}"
            card["not_asked"] = 0 if table.unasked is None else int(table.unasked.sum())
        notes = list(table.doubts)
        if table.caveat:
            notes.append(f"The grade is not exact. {table.caveat}")
        if table.rated is not None:
            rated = table.graded.sum()
            notes.append(f"It {ONLY_ITS_OWN_GAMES} Its moves are rated in {rated} positions.")
        if notes:
            card["note"] = " ".join(notes)
        return card


def grade(agent: Agent) -> ReportCard:
    game, table = get_game(agent.game), agent.table()
    tree, moves, graded = game.tree, table.probabilities, table.graded
    answered, keeps_value = np.asarray(moves.any(axis=1)), solve(tree).optimal
    # Counting the misses keeps 100% exact.
    optimal = answered - (moves * ~keeps_value).sum(axis=1)
    figures = {"optimal_move_rate": float(optimal[graded].mean())}

    worst_cases = {seat: worst_case(table, seat) for seat in table.seats}
    for seat, worst in worst_cases.items():
        figures[f"worst_case_{seat}"] = worst.result
    for suffix, opponent in _opponents(game.name).items():
        for seat in table.seats:
            chances = chances_in_seat(table, opponent, seat)
            for outcome, chance in zip(OUTCOMES, chances, strict=True):
                figures[f"{outcome}_rate_{seat}{suffix}"] = min(float(chance), 1.0)

    # A position that it was never asked about shows no weakness of any one kind.
    seen = graded if table.unasked is None else graded & ~table.unasked
    wins, blocks = (flags & seen[:, None] for flags in wins_and_blocks(game.name))
    figures["missed_win_rate"] = _miss_rate(moves, wins)
    figures["missed_block_rate"] = _miss_rate(moves, blocks)
    figures["illegal_pick_rate"] = _illegal_pick_rate(table, tree)
    # A miss may cost nothing: a win can come later, and a game can be lost either way.
    figures["thrown_win_rate"] = _miss_rate(moves, wins, keeps_value)
    figures["slower_win_rate"] = figures["missed_win_rate"] - figures["thrown_win_rate"]
    figures["costly_missed_block_rate"] = _miss_rate(moves, blocks, keeps_value)
    figures["answered_rate"] = float(answered[graded].mean())
    never_loses = all(worst.result >= 0 for worst in worst_cases.values())
    figures["unbeatable"] = int(never_loses and table.exact)

    plies = [graded & (tree.ply == ply) for ply in range(tree.ply[graded].max() + 1)]
    by_ply = [float(optimal[rows].mean()) if rows.any() else None for rows in plies]
    return ReportCard(table, figures, by_ply, worst_cases)


def beating_game(agent: Agent) -> GameRecord:
    """The shortest game that it can lose, in either seat."""
    card = grade(agent)
    if lost := lost_game(card.table):
        return lost
    if card.figures["unbeatable"]:
        raise NoughtsError(f"No game beats {agent.name}: it never loses, in either seat.")
    raise NoughtsError(f"No game that beats {agent.name} is known. {card.verdict}")


def lost_game(table: TableAgent) -> GameRecord | None:
    """The shortest that is known."""
    worst = {seat: worst_case(table, seat) for seat in table.seats}
    lost = {
        seat: case.actions
        for seat, case in worst.items()
        if case.result < 0 and case.actions is not None
    }
    if not lost:
        return None
    seat = min(lost, key=lambda seat: len(lost[seat]))
    x, o = (table.name, "its opponent") if seat == "x" else ("its opponent", table.name)
    moves = tuple(get_game(table.game).moves[action] for action in lost[seat])
    forfeit = None if new_game(table.game, moves=moves).result else f"{seat} has no move here"
    return GameRecord(moves, table.game, x, o, "o" if seat == "x" else "x", forfeit)


def _names_for(seat: Seat) -> list[str]:
    rates = [f"{outcome}_rate_{seat}" for outcome in OUTCOMES]
    return [f"worst_case_{seat}", *rates, *(f"{rate}_vs_perfect" for rate in rates)]


@functools.cache
def _opponents(name: GameName) -> dict[str, TableAgent]:
    game = get_game(name)
    return {"": TableAgent(evenly(game.tree.legal), game=name), "_vs_perfect": perfect(game)}


@functools.cache
def wins_and_blocks(name: GameName) -> tuple[Flags, Flags]:
    """(decisions, actions): the moves that win at once, and those that must be blocked."""
    game = get_game(name)
    tree, threats = game.tree, np.zeros_like(game.tree.legal)
    wins = tree.legal & (tree.result[tree.children] == tree.sign[:, None])
    for row, position in enumerate(tree.open_positions):
        threats[row, [game.actions[move] for move in position.threats]] = True
    # Two threats can't both be blocked, and none need be by a player who can win at once.
    return wins, threats & ((threats.sum(axis=1) == 1) & ~wins.any(axis=1))[:, None]


def _illegal_pick_rate(table: TableAgent, tree: Tree) -> float:
    """Only a classifier ever scores occupied cells."""
    if table.predictions is None:
        return 0.0
    is_legal = tree.legal[np.arange(tree.decisions), table.predictions.argmax(axis=1)]
    return float((~is_legal & table.predictions.any(axis=1))[table.graded].mean())


def _miss_rate(moves: Floats, wanted: Flags, as_good: Flags | bool = False) -> float:
    """Where there is a wanted move, how often the agent plays neither it nor one as good."""
    misses = ((moves * ~(wanted | as_good)).sum(axis=1) + ~moves.any(axis=1))[wanted.any(axis=1)]
    return float(misses.mean()) if len(misses) else 0.0
