"""A round robin of played matches."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import pandas as pd

from noughts.agents.agent import Agent
from noughts.agents.terms import Terms
from noughts.evaluate.sampled.match import arrange, play_match
from noughts.evaluate.sampled.ratings import Matches, fit_ratings
from noughts.evaluate.standings import Standings
from noughts.support.files import writing
from noughts.support.seeds import derive


def round_robin(
    agents: Sequence[Agent], terms: Terms, anchor: str | None, seed: int, games_file: Path
) -> Standings:
    """Play a match between every two agents, save the games, and rate the players.

    Ratings are relative to the anchor, or else to the player who ranks in the middle.
    """
    players, common_plan = arrange(agents, terms, seed)
    samples = {}
    pairings = []
    forfeits: Counter[str] = Counter()
    with writing(games_file) as text:
        for a, b in combinations(players, 2):
            plan = replace(
                common_plan.between(a, b),
                # Each match has its own openings, because the fit takes matches to be independent.
                seed=derive(seed, a.name, b.name),
                # A player's forfeits are shown once, and not in each of its matches.
                announces_forfeits=not (forfeits[a.name] or forfeits[b.name]),
            )
            tally = play_match(a, b, plan, lambda game: text.write(game.line()))
            samples[a.name, b.name] = tally.sample
            forfeits[a.name] += tally.forfeits_by_a
            forfeits[b.name] += tally.forfeits_by_b
            pairings.append(
                {"a": a.name, "b": b.name, "opening_plies": plan.opening_plies, **tally.figures()}
            )

    if not anchor:
        best_first = fit_ratings(samples, anchor=players[0].name).index
        anchor = str(best_first[(len(players) - 1) // 2])
    ranking = fit_ratings(samples, anchor)
    ranking.insert(0, "rank", range(1, len(ranking) + 1))
    ranking["forfeits"] = [forfeits[player] for player in ranking.index]
    cross_table = _cross_table(samples, ranking.index)
    return Standings(pd.DataFrame(pairings), ranking, cross_table, common_plan.notes(), anchor)


def _cross_table(matches: Matches, players: pd.Index) -> pd.DataFrame:
    table = pd.DataFrame(index=players, columns=list(players), dtype=float)
    for (first, second), sample in matches.items():
        table.loc[first, second] = sample.score
        table.loc[second, first] = 1 - sample.score
    return table
