"""The figures that describe a generated dataset of tic-tac-toe."""

from collections import Counter

import numpy as np
import pandas as pd

from noughts.games.tictactoe import rules
from noughts.games.tictactoe.rules import O, X
from noughts.games.tree import NO_MOVE
from noughts.search.minimax import solve
from noughts.support.metrics import Metrics

DRAW = 0


class Figures:
    """Counts rows that come in batches. The rows of one game must be in one batch."""

    def __init__(self) -> None:
        self._rows = 0
        self._boards: set[str] = set()
        self._judged_moves = 0
        self._optimal_moves = 0
        self._games_by_winner: Counter[int] = Counter()

    def add(self, rows: pd.DataFrame) -> None:
        board_of_row, texts = pd.factorize(rows["board"])
        self._rows += len(rows)
        self._boards.update(texts)
        if "game" in rows:
            self._games_by_winner.update(rows.groupby("game")["winner"].first())

        # A move can be judged only if some game reaches its board with that player to move.
        tree = rules.game_tree()
        boards = rules.from_text(texts)
        position = rules.find(boards)[board_of_row]
        is_open = (position != NO_MOVE) & (position < tree.decisions)
        is_its_turn = rules.mover(boards)[board_of_row] == rows["mover"].to_numpy()
        judged = is_open & is_its_turn
        is_optimal = solve(tree).optimal[position[judged], rows["move"].to_numpy()[judged]]
        self._judged_moves += len(is_optimal)
        self._optimal_moves += int(is_optimal.sum())

    def metrics(self) -> Metrics:
        canonical_codes = rules.canonical_code(rules.from_text(self._boards))
        metrics: Metrics = {
            "data/rows": self._rows,
            "data/distinct_boards": len(self._boards),
            "data/canonical_boards": len(np.unique(canonical_codes)),
            "data/optimal_move_rate": self._optimal_moves / self._judged_moves,
        }
        if self._games_by_winner:
            metrics["data/games"] = self._games_by_winner.total()
            metrics["data/x_wins"] = self._games_by_winner[X]
            metrics["data/o_wins"] = self._games_by_winner[O]
            metrics["data/draws"] = self._games_by_winner[DRAW]
        return metrics


def describe(rows: pd.DataFrame) -> Metrics:
    """Return the figures of rows that are all in memory."""
    figures = Figures()
    figures.add(rows)
    return figures.metrics()
