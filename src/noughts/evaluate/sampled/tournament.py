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
from noughts.evaluate.sampled.ratings import fit_ratings
from noughts.evaluate.standings import Standings
from noughts.support.files import writing
from noughts.support.seeds import derive


def round_robin(
    agents: Sequence[Agent], terms: Terms, anchor: str | None, seed: int, games_file: Path
) -> Standings:
    """Ratings are relative to the anchor, or else to the player who ranks in the middle."""
    agents, whole = arrange(agents, terms, seed)
    samples, rows, forfeits = {}, [], Counter[str]()
    with writing(games_file) as text:
        for a, b in combinations(agents, 2):
            # Each match has its own openings, because the fit takes matches to be independent.
            plan = replace(whole.between(a, b), seed=derive(seed, a.name, b.name))
            # A player's forfeits are told once, and not in each of its matches.
            plan = replace(plan, announces_forfeits=not (forfeits[a.name] or forfeits[b.name]))
            tally = play_match(a, b, plan, lambda game: text.write(game.line()))
            samples[a.name, b.name] = tally.sample
            forfeits.update({a.name: tally.forfeits_by_a, b.name: tally.forfeits_by_b})
            rows.append(
                {"a": a.name, "b": b.name, "opening_plies": plan.opening_plies} | tally.figures()
            )
    anchor = anchor or str(fit_ratings(samples, agents[0].name).index[(len(agents) - 1) // 2])
    ranking = fit_ratings(samples, anchor)
    ranking.insert(0, "rank", range(1, len(ranking) + 1))
    ranking["forfeits"] = [forfeits[player] for player in ranking.index]
    cross_table = pd.DataFrame(index=ranking.index, columns=list(ranking.index), dtype=float)
    for (first, second), sample in samples.items():
        cross_table.loc[first, second] = sample.score
        cross_table.loc[second, first] = 1 - sample.score
    return Standings(pd.DataFrame(rows), ranking, cross_table, whole.notes(), anchor)
