"""A tic-tac-toe round robin. No game is played: each result is a sum over the tree."""

from collections.abc import Mapping
from itertools import permutations

import pandas as pd

from noughts.tictactoe.grading import outcome_chances
from noughts.tictactoe.policy import Policy
from noughts.tictactoe.tree import Tree


def round_robin(tree: Tree, players: Mapping[str, Policy]) -> pd.DataFrame:
    """A row for each pair of players in each order, with the chance of each result."""
    rows = [
        (x, o, *outcome_chances(tree, players[x].probabilities, players[o].probabilities))
        for x, o in permutations(players, 2)
    ]
    return pd.DataFrame(rows, columns=["x", "o", "x_wins", "draw", "o_wins"])


def _from_each_side(pairings: pd.DataFrame) -> pd.DataFrame:
    as_x = {"x": "player", "o": "opponent", "x_wins": "win", "o_wins": "loss"}
    as_o = {"o": "player", "x": "opponent", "o_wins": "win", "x_wins": "loss"}
    sides = pd.concat([pairings.rename(columns=as_x), pairings.rename(columns=as_o)])
    return sides.assign(score=sides["win"] + sides["draw"] / 2)


def ranking(pairings: pd.DataFrame) -> pd.DataFrame:
    """Players by their mean score over all opponents and both seats. Equal scores share a rank."""
    table = _from_each_side(pairings).groupby("player")[["score", "win", "draw", "loss"]].mean()
    rank = table["score"].round(12).rank(method="min", ascending=False).astype(int)
    table.insert(0, "rank", rank)
    return table.sort_values(["rank", "player"])


def cross_table(pairings: pd.DataFrame) -> pd.DataFrame:
    """Each row's score against each column over both seats, best player first."""
    order = ranking(pairings).index
    scores = _from_each_side(pairings).pivot_table("score", "player", "opponent")
    return scores.reindex(index=order, columns=order)
