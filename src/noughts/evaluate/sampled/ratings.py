"""One Elo rating for each player, fitted to all the matches of a tournament at once.

Source: Bradley and Terry, "Rank Analysis of Incomplete Block Designs" (1952).
"""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from noughts.evaluate.sampled.statistics import ELO_LIMIT, Sample, Z

ELO_PER_LOGIT = 400 / math.log(10)


def fit_ratings(matches: Mapping[tuple[str, str], Sample], anchor: str) -> pd.DataFrame:
    """A Bradley-Terry fit with 95% intervals, relative to the anchor, best player first.

    Each match is hedged with one made-up pair, so that a clean sweep gives a finite rating.
    """
    players = list(dict.fromkeys(player for match in matches for player in match))
    rated = [player for player in players if player != anchor]
    # A row for each match: +1 for its first player and -1 for its second.
    design = np.array([[(p == a) - (p == b) for p in rated] for a, b in matches], dtype=float)
    weight = np.array([sample.evidence for sample in matches.values()])
    score, variance = np.array([sample.hedged() for sample in matches.values()]).T
    # No match counts as more certain here than its own interval says.
    low, high = np.array([sample.interval() for sample in matches.values()]).T
    variance = np.maximum(variance, weight * ((high - low) / (2 * Z)) ** 2)

    def loss(strength: np.ndarray) -> tuple[float, np.ndarray]:
        lead = design @ strength
        likelihood = weight @ (score * log_expit(lead) + (1 - score) * log_expit(-lead))
        return -likelihood, design.T @ (weight * (expit(lead) - score))

    strength = minimize(loss, np.zeros(len(rated)), jac=True, method="BFGS", tol=1e-9).x
    # The "sandwich" covariance: draws and pairing make scores vary less than coin flips would.
    expected = expit(design @ strength)
    bread = np.linalg.inv(design.T * (weight * expected * (1 - expected)) @ design)
    filling = design.T * (weight * (variance + (score - expected) ** 2)) @ design
    margin = Z * np.sqrt(np.diag(bread @ filling @ bread))

    columns = {"elo": strength, "elo_low": strength - margin, "elo_high": strength + margin}
    table = pd.DataFrame(columns, index=rated).reindex(players, fill_value=0.0) * ELO_PER_LOGIT
    points = {(a, b) for (a, b), sample in matches.items() if sample.score > 0}
    points |= {(b, a) for (a, b), sample in matches.items() if sample.score < 1}
    # A player can be any amount weaker than the anchor, unless a chain of points says otherwise.
    bounded_above = _reachable(anchor, points)
    bounded_below = _reachable(anchor, {(b, a) for a, b in points})
    table.loc[~table.index.isin(bounded_above), "elo_high"] = ELO_LIMIT
    table.loc[~table.index.isin(bounded_below), "elo_low"] = -ELO_LIMIT
    table = table.clip(-ELO_LIMIT, ELO_LIMIT)
    return table.rename_axis("player").sort_values("elo", ascending=False, kind="stable")


def _reachable(start: str, links: set[tuple[str, str]]) -> set[str]:
    found = {start}
    while new := {b for a, b in links if a in found} - found:
        found |= new
    return found
