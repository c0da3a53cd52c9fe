"""A round robin of played matches, and the ratings of all who have played."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import pandas as pd

from noughts.agents.agent import Agent
from noughts.agents.builds import Build
from noughts.agents.terms import Terms
from noughts.evaluate.sampled.faults import Faults, late_note
from noughts.evaluate.sampled.league import League, clock_notes
from noughts.evaluate.sampled.match import arrange, play_match, tally_of
from noughts.evaluate.sampled.ratings import Matches, fit_ratings, linked_to
from noughts.evaluate.sampled.saving import saving
from noughts.evaluate.sampled.statistics import Tally
from noughts.evaluate.standings import Standings
from noughts.games.record import GameRecord
from noughts.support.errors import NoughtsError
from noughts.support.seeds import derive

Tallies = dict[tuple[str, str], Tally]
"""Each match between two players, from the side of the first."""


def round_robin(
    agents: Sequence[Agent],
    terms: Terms,
    anchor: str | None,
    seed: int,
    games_file: Path | None,
    *,
    league: League | None = None,
    builds: Mapping[str, Build] | None = None,
    workers: int | None = None,
    logs: Path | None = None,
) -> Standings:
    """Play a match between every two agents, save the games, and rate the players.

    Given the `league` that the file holds, only the games that it lacks are played and added, and
    its other players are rated too. Ratings are relative to the anchor, or else to the player who
    ranks in the middle. `builds` and `logs` are as in `play_and_report`.
    """
    adding = league is not None
    league = league or League()
    tallies: Tallies = {}
    opening_plies = {}
    notes = []
    clocks = list(league.clocks)
    faults = Faults()

    with saving([games_file] if games_file else [], builds, adding=adding) as saver:

        def keep(game: GameRecord) -> None:
            saver.in_order(game)
            faults.announce(game)
            if game.clock not in clocks:
                clocks.append(game.clock)

        if len(agents) > 1:
            players, common_plan = arrange(agents, terms, seed)
            common_plan = replace(common_plan, workers=workers, logs=logs)
            notes += common_plan.notes()
            for a, b in combinations(players, 2):
                # Each match has its own openings, because the fit takes matches to be independent.
                plan = replace(common_plan.between(a, b), seed=derive(seed, a.name, b.name))
                saved = league.pairs(a.name, b.name)
                tallies[a.name, b.name] = play_match(a, b, plan, keep, saver.at_once, saved)
                opening_plies[a.name, b.name] = plan.opening_plies

    others, other_notes = _matches_not_played_now(league, tallies)
    if not tallies and not others:
        raise NoughtsError(f"{games_file} has no pair of games to rate yet. Name its players.")
    rated, rating_notes = _matches_to_rate(tallies | others, anchor)
    if not rated:
        raise faults.nothing_to_score()
    notes += other_notes + rating_notes + _late_notes(rated) + clock_notes(clocks)

    samples = {names: tally.sample for names, tally in rated.items()}
    anchor = _anchor(samples, anchor)
    ranking = _ranking(rated, fit_ratings(samples, anchor))
    pairings = pd.DataFrame(
        {"a": a, "b": b, "opening_plies": opening_plies.get((a, b)), **tally.figures()}
        for (a, b), tally in rated.items()
    )
    cross_table = _cross_table(samples, ranking.index)
    return Standings(pairings, ranking, cross_table, notes, anchor, played=saver.saved)


def _matches_not_played_now(league: League, played: Tallies) -> tuple[Tallies, list[str]]:
    """Count the league's other matches, and say which games could not be counted."""
    tallies = {}
    notes = []
    for a, b in league.meetings:
        if (a, b) in played or (b, a) in played:
            continue
        pairs = league.pairs(a, b)
        tally = tally_of(pairs)
        if tally.games:
            tallies[a, b] = tally
        if unfinished := len(pairs) - tally.games // 2:
            notes.append(
                f"{a} and {b} played {unfinished} of their openings from one seat only, and those "
                "games are not rated. Name both players to finish them."
            )
    return tallies, notes


def _matches_to_rate(tallies: Tallies, anchor: str | None) -> tuple[Tallies, list[str]]:
    """Leave out the matches that say nothing, and the players whom none links to the anchor."""
    notes = [
        f"{a} and {b} both forfeit, and played no game out, so their match is not rated."
        for (a, b), tally in tallies.items()
        if tally.is_void
    ]
    samples = {names: tally.sample for names, tally in tallies.items() if not tally.is_void}
    if not samples:
        return {}, notes
    scored = [name for names in samples for name in names]
    root = anchor if anchor in scored else scored[0]
    linked = linked_to(root, samples)
    everyone = dict.fromkeys(name for names in tallies for name in names)
    notes += [
        f"{name} is not rated, since no chain of matches links it to {root}."
        for name in everyone
        if name not in linked
    ]
    return {(a, b): tallies[a, b] for a, b in samples if a in linked}, notes


def _anchor(samples: Matches, wanted: str | None) -> str:
    """Return the player that was asked for if it is rated, and else the one in the middle."""
    players = [name for names in samples for name in names]
    if wanted in players:
        return wanted
    best_first = fit_ratings(samples, anchor=players[0]).index
    return str(best_first[(len(best_first) - 1) // 2])


def _totals(tallies: Tallies) -> dict[str, Counter[str]]:
    """Add up each player's games, forfeits and late moves over its matches."""
    totals: dict[str, Counter[str]] = {}
    for (a, b), tally in tallies.items():
        for name, side, forfeits in ((a, "a", tally.forfeits_by_a), (b, "b", tally.forfeits_by_b)):
            totals.setdefault(name, Counter()).update(
                games=tally.games,
                forfeits=forfeits,
                late_moves=tally.late_moves[side],
                late_games=tally.late_games[side],
            )
    return totals


def _ranking(tallies: Tallies, ratings: pd.DataFrame) -> pd.DataFrame:
    ranking = ratings.copy()
    ranking.insert(0, "rank", range(1, len(ranking) + 1))
    totals = _totals(tallies)
    for column in ("forfeits", "games", "late_moves"):
        ranking[column] = [totals[player][column] for player in ranking.index]
    return ranking


def _late_notes(tallies: Tallies) -> list[str]:
    return [
        late_note(name, total["late_moves"], total["late_games"], total["games"])
        for name, total in _totals(tallies).items()
        if total["late_moves"]
    ]


def _cross_table(matches: Matches, players: pd.Index) -> pd.DataFrame:
    table = pd.DataFrame(index=players, columns=list(players), dtype=float)
    for (first, second), sample in matches.items():
        table.loc[first, second] = sample.score
        table.loc[second, first] = 1 - sample.score
    return table
