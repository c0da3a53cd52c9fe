"""Exact grades. Nothing here is sampled: each figure is a sum or a minimum over the whole tree."""

import functools
from dataclasses import dataclass

import numpy as np

from noughts.agents.agent import Agent
from noughts.agents.perfect import perfect
from noughts.agents.table import TableAgent, evenly
from noughts.games.game import SEATS, Seat, get_game
from noughts.games.record import GameRecord
from noughts.games.registry import GameName
from noughts.games.tree import Flags, Floats, Tree
from noughts.runtime.errors import NoughtsError
from noughts.runtime.metrics import Metrics
from noughts.search.minimax import solve

GRADE_FILE = "grade.json"


def chances_in_seat(tree: Tree, agent: Floats, opponent: Floats, seat: Seat) -> Floats:
    """The agent's chances to win, draw and lose."""
    if seat == "x":
        return tree.outcome_chances(agent, opponent)
    return tree.outcome_chances(opponent, agent)[::-1]


def worst_case(tree: Tree, agent: Floats, seat: Seat) -> tuple[int, list[int]]:
    """The worst result that an opponent can reach, and a shortest game that ends so.

    Any move that the agent might play counts, however unlikely.
    """
    turn = SEATS.index(seat)
    result = tree.result * (1 if seat == "x" else -1)
    length = np.zeros_like(result)
    worst_move = np.zeros(tree.decisions, dtype=np.int64)
    for ply, rows in tree.backwards():
        possible = agent[rows] > 0 if ply % 2 == turn else tree.legal[rows]
        children = tree.children[rows]
        harm = result[children] * (tree.longest_game + 1) + length[children]
        worst_move[rows] = np.where(possible, harm, np.inf).argmin(axis=1)
        reached = children[np.arange(len(children)), worst_move[rows]]
        result[rows], length[rows] = result[reached], length[reached] + 1
    game, position = [], 0
    while position < tree.decisions:
        game.append(int(worst_move[position]))
        position = tree.children[position, game[-1]]
    return int(result[0]), game


@dataclass(frozen=True)
class ReportCard:
    figures: Metrics
    optimal_by_ply: list[float]
    worst_games: dict[str, str]

    def as_dict(self) -> dict[str, object]:
        games = {f"worst_game_{seat}": game for seat, game in self.worst_games.items()}
        return {**self.figures, "optimal_move_rate_by_ply": self.optimal_by_ply, **games}


def grade(agent: Agent) -> ReportCard:
    game, table = get_game(agent.game), agent.table()
    tree, moves = game.tree, table.probabilities
    # Counting the misses keeps 100% exact.
    optimal = 1 - (moves * ~solve(tree).optimal).sum(axis=1)
    figures, worst_games = {"optimal_move_rate": float(optimal.mean())}, dict[str, str]()
    for seat in SEATS:
        figures[f"worst_case_{seat}"], actions = worst_case(tree, moves, seat)
        worst_games[seat] = " ".join(game.moves[action] for action in actions)
    for suffix, opponent in _opponents(game.name).items():
        for seat in SEATS:
            chances = chances_in_seat(tree, moves, opponent, seat)
            for outcome, chance in zip(("win", "draw", "loss"), chances, strict=True):
                figures[f"{outcome}_rate_{seat}{suffix}"] = float(chance)
    wins, blocks = wins_and_blocks(game.name)
    figures["missed_win_rate"] = _miss_rate(moves, wins)
    figures["missed_block_rate"] = _miss_rate(moves, blocks)
    figures["illegal_pick_rate"] = _illegal_pick_rate(table, tree)
    by_ply = [float(optimal[tree.ply == ply].mean()) for ply in range(tree.longest_game)]
    return ReportCard(figures, by_ply, worst_games)


def beating_game(agent: Agent) -> GameRecord:
    """The shortest game that it can lose, in either seat."""
    card = grade(agent)
    lost = [seat for seat in SEATS if card.figures[f"worst_case_{seat}"] < 0]
    if not lost:
        raise NoughtsError(f"No game beats {agent.name}: it never loses, in either seat.")
    seat = min(lost, key=lambda seat: len(card.worst_games[seat]))
    x, o = (agent.name, "its opponent") if seat == "x" else ("its opponent", agent.name)
    moves = tuple(card.worst_games[seat].split())
    return GameRecord(moves, agent.game, x, o, "o" if seat == "x" else "x")


@functools.cache
def _opponents(name: GameName) -> dict[str, Floats]:
    game = get_game(name)
    return {"": evenly(game.tree.legal), "_vs_perfect": perfect(game).probabilities}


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
    if table.scores is None or table.scores_are != "predictions":
        return 0.0
    return float((~tree.legal[np.arange(tree.decisions), table.scores.argmax(axis=1)]).mean())


def _miss_rate(moves: Floats, wanted: Flags) -> float:
    """Where there is a wanted move, how often another is played."""
    misses = (moves * ~wanted).sum(axis=1)[wanted.any(axis=1)]
    return float(misses.mean()) if len(misses) else 0.0
