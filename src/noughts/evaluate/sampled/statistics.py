"""What the games of a match say about two players.

The sample is the pair: one opening, played from both seats. Its two games are not independent,
since a lopsided opening tends to give each player a win. Its five possible scores make it
pentanomial, as in Stockfish's fishtest. The SPRT is from Wald, "Sequential Analysis" (1947).
"""

import hashlib
import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from statistics import NormalDist, fmean, median
from typing import Literal

from noughts.games.record import GameRecord

TAIL = 0.025
Z = NormalDist().inv_cdf(1 - TAIL)
# A score of 0 or 1 is infinitely many Elo. This stands for "no bound was found".
ELO_LIMIT = 2000.0
SPRT_BOUND = math.log(0.95 / 0.05)
PAIR_SCORES = (0.0, 0.25, 0.5, 0.75, 1.0)


def elo(score: float) -> float:
    if not 0 < score < 1:
        return math.copysign(ELO_LIMIT, score - 0.5)
    return max(-ELO_LIMIT, min(400 * math.log10(score / (1 - score)), ELO_LIMIT))


def elo_text(elo: float) -> str:
    return "no bound" if abs(elo) >= ELO_LIMIT else f"{elo + 0.0:+.0f}"


def expected_score(elo: float) -> float:
    return 1 / (1 + math.pow(10, -elo / 400))


@dataclass(frozen=True)
class Sample:
    pairs: tuple[int, ...]
    """How many pairs scored 0, 1/2, 1, 3/2 and 2 points."""
    evidence: float
    """How many pairs they are worth, once repeats are left out."""

    @property
    def score(self) -> float:
        return self._mean_of(PAIR_SCORES)

    @property
    def variance(self) -> float:
        return self._mean_of(tuple((score - self.score) ** 2 for score in PAIR_SCORES))

    def interval(self) -> tuple[float, float]:
        """95% for the score: the normal interval, widened for results that never came up.

        With few pairs, or all alike, the variance seen says too little. A result with a chance of
        up to `unseen` could well be missing from the sample, so the interval leaves room for it.
        """
        score, margin = self.score, Z * math.sqrt(self.variance / self.evidence)
        unseen = 1 - TAIL ** (1 / self.evidence)
        low = min(score - margin, score * (1 - unseen))
        high = max(score + margin, score + (1 - score) * unseen)
        return max(low, 0.0), min(high, 1.0)

    def elo(self) -> float:
        """A clean sweep counts as if it had conceded half a draw, which keeps it finite."""
        conceded = 1 / (8 * self.evidence)
        return elo({0.0: conceded, 1.0: 1 - conceded}.get(self.score, self.score))

    def hedged(self) -> tuple[float, float]:
        """The mean and variance after adding half a pair won and half a pair lost."""
        size = self.evidence + 1
        mean = (self.evidence * self.score + 0.5) / size
        squares = (self.evidence * (self.variance + self.score**2) + 0.5) / size
        return mean, squares - mean**2

    def _mean_of(self, values: tuple[float, ...]) -> float:
        return sum(n * value for n, value in zip(self.pairs, values, strict=True)) / sum(self.pairs)


@dataclass(frozen=True)
class Sprt:
    """A sequential test of "A is `elo0` better" against "A is `elo1` better", wrong 5% each way."""

    elo0: float
    elo1: float

    def log_likelihood_ratio(self, sample: Sample) -> float:
        mean, variance = sample.hedged()
        low, high = expected_score(self.elo0), expected_score(self.elo1)
        return sample.evidence * (high - low) * (2 * mean - low - high) / (2 * variance)

    def verdict(self, sample: Sample) -> Literal["elo0", "elo1"] | None:
        ratio = self.log_likelihood_ratio(sample)
        if abs(ratio) < SPRT_BOUND:
            return None
        return "elo1" if ratio > 0 else "elo0"


@dataclass
class Tally:
    """A match so far, from A's side."""

    wins: int = 0
    draws: int = 0
    losses: int = 0
    forfeits_by_a: int = 0
    forfeits_by_b: int = 0
    _pairs: list[int] = field(default_factory=lambda: [0] * len(PAIR_SCORES))
    _distinct: tuple[set[bytes], set[bytes]] = field(default_factory=lambda: (set(), set()))
    """Hashes of the games that A played as X, and as O."""
    _times: dict[str, Counter[float]] = field(default_factory=lambda: defaultdict(Counter))
    """For `a` and `b`, how many moves took each number of milliseconds."""

    def add(self, as_x: GameRecord, as_o: GameRecord) -> None:
        half_points = 0
        for seat, game, seen in zip("xo", (as_x, as_o), self._distinct, strict=True):
            won, drawn = game.result == seat, game.result == "draw"
            lost = not won and not drawn
            self.wins += won
            self.draws += drawn
            self.losses += lost
            self.forfeits_by_a += lost and game.forfeit is not None
            self.forfeits_by_b += won and game.forfeit is not None
            for side, times in (game.milliseconds or {}).items():
                self._times["a" if side == seat else "b"].update(times)
            half_points += 2 * won + drawn
            seen.add(hashlib.blake2b(" ".join(game.moves).encode(), digest_size=8).digest())
        self._pairs[half_points] += 1

    @property
    def sample(self) -> Sample:
        return Sample(tuple(self._pairs), sum(map(len, self._distinct)) / 2)

    def figures(self) -> dict[str, float]:
        sample = self.sample
        low, high = sample.interval()
        times = {}
        for player, counts in self._times.items():
            if counts:
                times[f"mean_ms_{player}"] = fmean(counts.keys(), counts.values())
                times[f"median_ms_{player}"] = median(counts.elements())
                times[f"longest_ms_{player}"] = max(counts)
        return {
            "games": self.wins + self.draws + self.losses,
            "wins": self.wins,
            "draws": self.draws,
            "losses": self.losses,
            "score": sample.score,
            "score_low": low,
            "score_high": high,
            "elo": sample.elo(),
            "elo_low": elo(low),
            "elo_high": elo(high),
            "distinct_games": len(self._distinct[0] | self._distinct[1]),
            "forfeits_by_a": self.forfeits_by_a,
            "forfeits_by_b": self.forfeits_by_b,
            **times,
        }
