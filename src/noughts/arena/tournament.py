"""A round robin of played matches."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import combinations

import pandas as pd

from noughts.arena.entrants import Field
from noughts.arena.match import play_match
from noughts.arena.ratings import fit_ratings
from noughts.core.seeds import derive
from noughts.formats.games import GameRecord


@dataclass(frozen=True)
class Standings:
    pairings: pd.DataFrame
    """A row for each match, from the side of player `a`."""
    ranking: pd.DataFrame
    cross_table: pd.DataFrame


def play_round_robin(field: Field, anchor: str, keep: Callable[[GameRecord], object]) -> Standings:
    samples, rows, forfeits = {}, [], Counter[str]()
    for a, b in combinations(field.entrants, 2):
        # Each match has its own openings, because the rating fit takes matches to be independent.
        plan = replace(field.plan_for(a, b), seed=derive(field.plan.seed, a.name, b.name))
        tally = play_match(a, b, plan, keep)
        samples[a.name, b.name] = tally.sample
        forfeits.update({a.name: tally.forfeits_by_a, b.name: tally.forfeits_by_b})
        rows.append(
            {"a": a.name, "b": b.name, "opening_plies": plan.opening_plies, **tally.figures()}
        )
    ranking = fit_ratings(samples, anchor)
    ranking.insert(0, "rank", range(1, len(ranking) + 1))
    ranking["forfeits"] = [forfeits[player] for player in ranking.index]
    cross_table = pd.DataFrame(index=ranking.index, columns=list(ranking.index), dtype=float)
    for (first, second), sample in samples.items():
        cross_table.loc[first, second] = sample.score
        cross_table.loc[second, first] = 1 - sample.score
    return Standings(pd.DataFrame(rows), ranking, cross_table)
