"""Exact grades. Nothing here is sampled: each figure is a sum or a minimum over the whole tree."""

import functools
from dataclasses import dataclass

import numpy as np

from noughts.agents.agent import Agent
from noughts.agents.perfect import perfect
from noughts.agents.table import ONLY_ITS_OWN_GAMES, TableAgent, evenly
from noughts.games.game import SEATS, Seat, get_game, new_game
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

    Any move that the agent might play counts, however unlikely. Where it has none, it loses.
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
        failed = rows.start + np.flatnonzero(~possible.any(axis=1))
        result[failed], length[failed] = -1, 0
    game, position = [], 0
    while length[position]:
        game.append(int(worst_move[position]))
        position = tree.children[position, game[-1]]
    return int(result[0]), game


@dataclass(frozen=True)
class ReportCard:
    figures: Metrics
    optimal_by_ply: list[float]
    worst_games: dict[str, str]
    exact: bool
    remarks: dict[str, str]
    """An `error` and a `note`, where there is one."""

    def as_dict(self) -> dict[str, object]:
        games = {f"worst_game_{seat}": game for seat, game in self.worst_games.items()}
        card = {**self.figures, "optimal_move_rate_by_ply": self.optimal_by_ply, **games}
        return card | {"exact": self.exact} | self.remarks


def grade(agent: Agent) -> ReportCard:
    game, table = get_game(agent.game), agent.table()
    tree, moves = game.tree, table.probabilities
    # Counting the misses keeps 100% exact.
    answered, keeps_value = moves.any(axis=1), solve(tree).optimal
    optimal = answered - (moves * ~keeps_value).sum(axis=1)
    asked = np.ones_like(answered) if table.asked is None else table.asked
    figures, worst_games = {"optimal_move_rate": float(optimal[asked].mean())}, dict[str, str]()
    for seat in SEATS:
        figures[f"worst_case_{seat}"], actions = worst_case(tree, moves, seat)
        worst_games[seat] = " ".join(game.moves[action] for action in actions)
    for suffix, opponent in _opponents(game.name).items():
        for seat in SEATS:
            chances = chances_in_seat(tree, moves, opponent, seat)
            for outcome, chance in zip(("win", "draw", "loss"), chances, strict=True):
                figures[f"{outcome}_rate_{seat}{suffix}"] = float(chance)
    wins, blocks = (flags & asked[:, None] for flags in wins_and_blocks(game.name))
    figures["missed_win_rate"] = _miss_rate(moves, wins)
    figures["missed_block_rate"] = _miss_rate(moves, blocks)
    figures["illegal_pick_rate"] = _illegal_pick_rate(table, tree)
    # A miss may cost nothing: a win can come later, and a game can be lost either way.
    figures["thrown_win_rate"] = _miss_rate(moves, wins, keeps_value)
    figures["slower_win_rate"] = figures["missed_win_rate"] - figures["thrown_win_rate"]
    figures["costly_missed_block_rate"] = _miss_rate(moves, blocks, keeps_value)
    figures["answered_rate"] = float(answered.mean())
    figures["unbeatable"] = int(min(figures["worst_case_x"], figures["worst_case_o"]) >= 0)
    by_ply = [
        float(optimal[asked & (tree.ply == ply)].mean()) for ply in np.unique(tree.ply[asked])
    ]
    remarks = {"error": f"It {table.fault}"} if table.fault else {}
    if not asked.all():
        remarks["note"] = f"It {ONLY_ITS_OWN_GAMES} Its moves are rated in {asked.sum()} positions."
    return ReportCard(figures, by_ply, worst_games, table.exact, remarks)


def beating_game(agent: Agent) -> GameRecord:
    """The shortest game that it can lose, in either seat."""
    card = grade(agent)
    lost = [seat for seat in SEATS if card.figures[f"worst_case_{seat}"] < 0]
    if not lost:
        raise NoughtsError(f"No game beats {agent.name}: it never loses, in either seat.")
    seat = min(lost, key=lambda seat: len(card.worst_games[seat]))
    x, o = (agent.name, "its opponent") if seat == "x" else ("its opponent", agent.name)
    moves = tuple(card.worst_games[seat].split())
    forfeit = None if new_game(agent.game, moves=moves).result else f"{seat} has no move here"
    return GameRecord(moves, agent.game, x, o, "o" if seat == "x" else "x", forfeit)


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
    if table.predictions is None:
        return 0.0
    is_legal = tree.legal[np.arange(tree.decisions), table.predictions.argmax(axis=1)]
    return float((~is_legal & table.predictions.any(axis=1)).mean())


def _miss_rate(moves: Floats, wanted: Flags, as_good: Flags | bool = False) -> float:
    """Where there is a wanted move, how often the agent plays neither it nor one as good."""
    misses = ((moves * ~(wanted | as_good)).sum(axis=1) + ~moves.any(axis=1))[wanted.any(axis=1)]
    return float(misses.mean()) if len(misses) else 0.0
