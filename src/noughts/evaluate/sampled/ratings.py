"""One Elo rating for each player, fitted to all the matches of a tournament at once.

Source: Bradley and Terry, "Rank Analysis of Incomplete Block Designs" (1952).
"""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from noughts.evaluate.sampled.statistics import ELO_LIMIT, Sample
from noughts.games.tree import Floats
from noughts.support.intervals import Z

ELO_PER_LOGIT = 400 / math.log(10)

Matches = Mapping[tuple[str, str], Sample]
"""The result of each match between two players, from the side of the first."""


def fit_ratings(matches: Matches, anchor: str) -> pd.DataFrame:
    """Return each player's rating and its 95% interval, relative to the anchor, best first."""
    players = list(dict.fromkeys(player for match in matches for player in match))
    rated = [player for player in players if player != anchor]
    strength, margin = _fit(matches, rated)

    columns = {"elo": strength, "elo_low": strength - margin, "elo_high": strength + margin}
    table = pd.DataFrame(columns, index=rated).reindex(players, fill_value=0.0) * ELO_PER_LOGIT

    # A player may be any amount stronger than the anchor, unless the anchor took points from it,
    # or from someone who did, and so on. The same goes the other way for being weaker.
    took_points = _took_points_from(matches)
    gave_points = {(giver, taker) for taker, giver in took_points}
    table.loc[~table.index.isin(_reachable(anchor, took_points)), "elo_high"] = ELO_LIMIT
    table.loc[~table.index.isin(_reachable(anchor, gave_points)), "elo_low"] = -ELO_LIMIT

    # Equal players differ by the fit's rounding errors, and adding 0.0 turns -0.0 into 0.0.
    table = table.clip(-ELO_LIMIT, ELO_LIMIT).round(6) + 0.0
    return table.rename_axis("player").sort_values("elo", ascending=False, kind="stable")


def _fit(matches: Matches, rated: list[str]) -> tuple[Floats, Floats]:
    """Return the likeliest strengths in logits, and half the width of each one's interval.

    A player who is not among the `rated` has a strength of 0. Each match gets one made-up pair, so
    that a clean sweep gives a finite strength.
    """
    # The design matrix has a row for each match: +1 for its first player and -1 for its second.
    design = np.zeros((len(matches), len(rated)))
    for row, (first, second) in enumerate(matches):
        if first in rated:
            design[row, rated.index(first)] = 1
        if second in rated:
            design[row, rated.index(second)] = -1

    weight = np.array([sample.evidence for sample in matches.values()])
    score, variance = np.array([sample.smoothed() for sample in matches.values()]).T
    # No match counts as more certain here than its own interval says.
    low, high = np.array([sample.interval() for sample in matches.values()]).T
    standard_error = (high - low) / (2 * Z)
    variance = np.maximum(variance, weight * standard_error**2)

    def loss_and_gradient(strength: Floats) -> tuple[float, Floats]:
        lead = design @ strength
        log_likelihood = weight @ (score * log_expit(lead) + (1 - score) * log_expit(-lead))
        gradient = design.T @ (weight * (expit(lead) - score))
        return -log_likelihood, gradient

    fit = minimize(loss_and_gradient, np.zeros(len(rated)), jac=True, method="BFGS", tol=1e-9)
    strength = fit.x

    # Draws and pairing make scores vary less than the model's coin flips would. Huber's "sandwich"
    # covariance allows for that.
    expected = expit(design @ strength)
    hessian = (design.T * (weight * expected * (1 - expected))) @ design
    gradient_covariance = (design.T * (weight * (variance + (score - expected) ** 2))) @ design
    inverse_hessian = np.linalg.inv(hessian)
    covariance = inverse_hessian @ gradient_covariance @ inverse_hessian
    return strength, Z * np.sqrt(np.diag(covariance))


def linked_to(player: str, matches: Matches) -> set[str]:
    """Return the players who can be rated against this one, since a chain of matches joins them."""
    both_ways = {*matches, *((second, first) for first, second in matches)}
    return _reachable(player, both_ways)


def _took_points_from(matches: Matches) -> set[tuple[str, str]]:
    """Return each two players of whom the first won or drew a game against the second."""
    links = set()
    for (first, second), sample in matches.items():
        if sample.score > 0:
            links.add((first, second))
        if sample.score < 1:
            links.add((second, first))
    return links


def _reachable(start: str, links: set[tuple[str, str]]) -> set[str]:
    """Return the start, and all the players that a chain of links leads to from it."""
    found = {start}
    while True:
        neighbours = {target for source, target in links if source in found}
        if neighbours <= found:
            return found
        found |= neighbours
