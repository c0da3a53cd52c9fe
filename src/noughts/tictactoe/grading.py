"""Exact grades. Nothing here is sampled: each figure is a sum or a minimum over the whole tree."""

from dataclasses import dataclass

import numpy as np

from noughts.core.games import SEATS, Seat
from noughts.core.results import Metrics
from noughts.tictactoe import builtin, rules
from noughts.tictactoe.policy import Policy
from noughts.tictactoe.rules import CELLS, Flags, Floats
from noughts.tictactoe.solver import Solution
from noughts.tictactoe.tree import Tree

GRADE_FILE = "grade.json"


def outcome_chances(tree: Tree, x: Floats, o: Floats) -> Floats:
    """The chances that X wins, that it is a draw, and that O wins."""
    chances = (tree.result[:, None] == (1, 0, -1)).astype(np.float64)
    for ply, rows in tree.backwards():
        moves = (x, o)[ply % 2][rows]
        chances[rows] = (moves[:, :, None] * chances[tree.children[rows]]).sum(axis=1)
    return np.asarray(chances[0])


def chances_in_seat(tree: Tree, agent: Floats, opponent: Floats, seat: Seat) -> Floats:
    """The agent's chances to win, draw and lose."""
    if seat == "x":
        return outcome_chances(tree, agent, opponent)
    return outcome_chances(tree, opponent, agent)[::-1]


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
        harm = result[children] * (CELLS + 1) + length[children]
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
    worst_games: dict[Seat, str]

    def as_dict(self) -> dict[str, object]:
        games = {f"worst_game_{seat}": game for seat, game in self.worst_games.items()}
        return {**self.figures, "optimal_move_rate_by_ply": self.optimal_by_ply, **games}


class Grader:
    """Holds what is the same for every agent, since a learner is graded at many snapshots."""

    def __init__(self, solution: Solution) -> None:
        self.solution = solution
        self.tree = tree = solution.tree
        self.opponents = {
            "": builtin.random(solution).probabilities,
            "_vs_perfect": builtin.perfect(solution).probabilities,
        }
        me = rules.mover(tree.open_boards)
        self.wins = rules.completes_line(tree.open_boards, me)
        threats = rules.completes_line(tree.open_boards, rules.other(me))
        # Two threats can't both be blocked, and none need be by a player who can win at once.
        must_block = (threats.sum(axis=1) == 1) & ~self.wins.any(axis=1)
        self.blocks = threats & must_block[:, None]

    def grade(self, policy: Policy) -> ReportCard:
        tree, moves = self.tree, policy.probabilities
        optimal = self.optimal_share(policy)
        figures = {"optimal_move_rate": float(optimal.mean())}
        worst_games = {}
        for seat in SEATS:
            figures[f"worst_case_{seat}"], game = worst_case(tree, moves, seat)
            worst_games[seat] = " ".join(map(str, game))
        for suffix, opponent in self.opponents.items():
            for seat in SEATS:
                chances = chances_in_seat(tree, moves, opponent, seat)
                for outcome, chance in zip(("win", "draw", "loss"), chances, strict=True):
                    figures[f"{outcome}_rate_{seat}{suffix}"] = float(chance)
        figures["missed_win_rate"] = _miss_rate(moves, self.wins)
        figures["missed_block_rate"] = _miss_rate(moves, self.blocks)
        figures["illegal_pick_rate"] = self._illegal_pick_rate(policy)
        by_ply = [float(optimal[tree.ply == ply].mean()) for ply in range(CELLS)]
        return ReportCard(figures, by_ply, worst_games)

    def optimal_share(self, policy: Policy) -> Floats:
        """(decisions,): the chance of an optimal move. Counting misses keeps 100% exact."""
        return np.asarray(1 - (policy.probabilities * ~self.solution.optimal).sum(axis=1))

    def _illegal_pick_rate(self, policy: Policy) -> float:
        """Only a classifier ever scores occupied cells."""
        if policy.scores is None or policy.scores_are != "predictions":
            return 0.0
        picks = policy.scores.argmax(axis=1)
        return float((~self.tree.legal[np.arange(len(picks)), picks]).mean())


def _miss_rate(moves: Floats, wanted: Flags) -> float:
    """Where there is a wanted move, how often another is played."""
    return float((moves * ~wanted).sum(axis=1)[wanted.any(axis=1)].mean())
