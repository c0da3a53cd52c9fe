"""A round robin in which no game is played: each result is a sum over the tree."""

from collections.abc import Sequence
from itertools import permutations
from pathlib import Path

import pandas as pd

from noughts.agents.agent import Agent
from noughts.agents.terms import Terms
from noughts.evaluate.exact.outcomes import outcome_chances
from noughts.evaluate.standings import Standings


def round_robin(
    agents: Sequence[Agent], terms: Terms, anchor: str | None, seed: int, games_file: Path
) -> Standings:
    """Rank the players by their mean score over all opponents and both seats."""
    tables = {agent.name: agent.table() for agent in agents}
    rows = [(x, o, *outcome_chances(tables[x], tables[o])) for x, o in permutations(tables, 2)]
    pairings = pd.DataFrame(rows, columns=["x", "o", "x_wins", "draw", "o_wins"])

    # Each pairing is listed twice here, once from the side of each of its players.
    as_x = {"x": "player", "o": "opponent", "x_wins": "win", "o_wins": "loss"}
    as_o = {"o": "player", "x": "opponent", "o_wins": "win", "x_wins": "loss"}
    sides = pd.concat([pairings.rename(columns=as_x), pairings.rename(columns=as_o)])
    sides["score"] = sides["win"] + sides["draw"] / 2

    ranking = sides.groupby("player")[["score", "win", "draw", "loss"]].mean()
    # Scores that differ only by rounding error share a rank.
    ranks = ranking["score"].round(12).rank(method="min", ascending=False)
    ranking.insert(0, "rank", ranks.astype(int))
    ranking = ranking.sort_values(["rank", "player"])

    scores = sides.pivot_table(values="score", index="player", columns="opponent")
    cross_table = scores.reindex(index=ranking.index, columns=ranking.index)
    return Standings(pairings, ranking, cross_table)
