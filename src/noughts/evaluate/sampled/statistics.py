"""What the games of a match say about two players.

The sample is the pair: one opening, played from both seats. Its two games are not independent,
since a lopsided opening tends to give each player a win. Its five possible scores make it
pentanomial, as in Stockfish's fishtest. The SPRT is from Wald, "Sequential Analysis" (1947).
"""

import hashlib
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, median
from typing import Literal

from noughts.games.game import SEATS, Outcome, Seat
from noughts.games.record import GameRecord
from noughts.support.intervals import ALPHA, Interval, Z, with_room_for_the_unseen
from noughts.support.metrics import Metrics

# A score of 0 or 1 is infinitely many Elo. This stands for "no bound was found".
ELO_LIMIT = 2000.0
PAIR_SCORES = (0.0, 0.25, 0.5, 0.75, 1.0)


def elo(score: float) -> float:
    """Return the lead in Elo at which a player expects that share of the points."""
    if score <= 0:
        return -ELO_LIMIT
    if score >= 1:
        return ELO_LIMIT
    return within_elo_limit(400 * math.log10(score / (1 - score)))


def expected_score(elo: float) -> float:
    """Return the share of the points that a player expects with that lead."""
    return 1 / (1 + math.pow(10, -elo / 400))


def within_elo_limit(elo: float) -> float:
    return max(-ELO_LIMIT, min(elo, ELO_LIMIT))


def elo_text(elo: float) -> str:
    if abs(elo) >= ELO_LIMIT:
        return "no bound"
    # With `z`, a small negative number is rounded to +0 and not to -0.
    return f"{elo:+z.0f}"


def elo_interval_text(low: float, high: float) -> str:
    """Write an interval as in `-78 to -10`, or as in `-93 or lower` if it has only one end."""
    if low <= -ELO_LIMIT and high >= ELO_LIMIT:
        return "not known"
    if low <= -ELO_LIMIT:
        return f"{elo_text(high)} or lower"
    if high >= ELO_LIMIT:
        return f"{elo_text(low)} or higher"
    return f"{elo_text(low)} to {elo_text(high)}"


@dataclass(frozen=True)
class Sample:
    """The pairs of a match, from the side of its first player."""

    pairs: tuple[int, ...]
    """How many pairs scored 0, 1/2, 1, 3/2 and 2 points."""
    evidence: float
    """How many pairs they are worth, once repeats are left out."""

    @property
    def score(self) -> float:
        return self._mean_of(PAIR_SCORES)

    @property
    def variance(self) -> float:
        """The variance of one pair's score."""
        mean = self.score
        return self._mean_of([(score - mean) ** 2 for score in PAIR_SCORES])

    def interval(self) -> Interval:
        """Return the normal 95% interval for the score, widened for results that never came up.

        With few pairs, or all alike, the variance seen says too little.
        """
        score = self.score
        margin = Z * math.sqrt(self.variance / self.evidence)
        normal = score - margin, score + margin
        return with_room_for_the_unseen(normal, score, self.evidence, (0.0, 1.0))

    def elo(self) -> float:
        """Return the lead. To keep it finite, a clean sweep is taken to concede half a draw."""
        # Half a draw is a quarter of a point, out of two points for each pair.
        conceded = 1 / (8 * self.evidence)
        if self.score == 0:
            return elo(conceded)
        if self.score == 1:
            return elo(1 - conceded)
        return elo(self.score)

    def smoothed(self) -> tuple[float, float]:
        """Return the mean and the variance after adding half a pair won and half a pair lost."""
        size = self.evidence + 1
        mean = (self.evidence * self.score + 0.5) / size
        mean_square = (self.evidence * (self.variance + self.score**2) + 0.5) / size
        return mean, mean_square - mean**2

    def _mean_of(self, values: Sequence[float]) -> float:
        """Average a value for each of the five scores, over the pairs."""
        total = sum(count * value for count, value in zip(self.pairs, values, strict=True))
        return total / sum(self.pairs)


@dataclass(frozen=True)
class Sprt:
    """A sequential test of "A is `elo0` better" against "A is `elo1` better"."""

    elo0: float
    elo1: float
    alpha: float = ALPHA
    """The chance of accepting `elo1` when `elo0` is true."""
    beta: float = ALPHA
    """The chance of accepting `elo0` when `elo1` is true."""

    @property
    def bounds(self) -> tuple[float, float]:
        """The log-likelihood ratios at which the test stops, for `elo0` and for `elo1`."""
        return math.log(self.beta / (1 - self.alpha)), math.log((1 - self.beta) / self.alpha)

    def log_likelihood_ratio(self, sample: Sample) -> float:
        """Return the evidence for `elo1` over `elo0`, taking the mean score to be normal."""
        mean, variance = sample.smoothed()
        score0 = expected_score(self.elo0)
        score1 = expected_score(self.elo1)
        return sample.evidence * (score1 - score0) * (2 * mean - score0 - score1) / (2 * variance)

    def verdict(self, sample: Sample) -> Literal["elo0", "elo1"] | None:
        """Return the hypothesis to accept, or None if more games are needed."""
        ratio = self.log_likelihood_ratio(sample)
        lower, upper = self.bounds
        if lower < ratio < upper:
            return None
        return "elo1" if ratio >= upper else "elo0"


def half_points(result: Outcome | None, seat: Seat) -> int:
    """Return 2 for a seat that won, 1 for a draw and 0 for a loss."""
    if result == "draw":
        return 1
    return 2 if result == seat else 0


def contests_result(game: GameRecord) -> Outcome | None:
    """Return the result that a contest would have given, where the first late move loses."""
    late = [(ply, seat) for seat, plies in (game.late or {}).items() for ply in plies]
    if not late:
        return game.result
    _, first_to_be_late = min(late)
    return "o" if first_to_be_late == "x" else "x"


class Tally:
    """A match so far, from A's side."""

    def __init__(self) -> None:
        self.wins = 0
        self.draws = 0
        self.losses = 0
        self.forfeits_by_a = 0
        self.forfeits_by_b = 0
        # These count the late moves of "a" and of "b", and the games in which each made any.
        self.late_moves = Counter[str]()
        self.late_games = Counter[str]()
        self._contests_half_points = 0
        self._is_timed = False
        self._pairs = [0] * len(PAIR_SCORES)
        # These are hashes of the games that A played in each seat.
        self._distinct: dict[Seat, set[bytes]] = {seat: set() for seat in SEATS}
        # These count how many of each player's moves took each number of milliseconds.
        self._times: dict[str, Counter[float]] = {"a": Counter(), "b": Counter()}

    def add(self, as_x: GameRecord, as_o: GameRecord) -> None:
        """Count a pair: the game that A played as X, and the one that it played as O."""
        self._add_game(as_x, "x")
        self._add_game(as_o, "o")
        self._pairs[half_points(as_x.result, "x") + half_points(as_o.result, "o")] += 1

    def _add_game(self, game: GameRecord, seat_of_a: Seat) -> None:
        moves = " ".join(game.moves).encode()
        self._distinct[seat_of_a].add(hashlib.blake2b(moves, digest_size=8).digest())
        for seat in SEATS:
            player = "a" if seat == seat_of_a else "b"
            self._times[player].update((game.milliseconds or {}).get(seat, []))
            if late_plies := (game.late or {}).get(seat):
                self.late_moves[player] += len(late_plies)
                self.late_games[player] += 1
        self._is_timed |= game.clock is not None
        self._contests_half_points += half_points(contests_result(game), seat_of_a)

        if game.result == "draw":
            self.draws += 1
        elif game.result == seat_of_a:
            self.wins += 1
            if game.forfeit is not None:
                self.forfeits_by_b += 1
        else:
            self.losses += 1
            if game.forfeit is not None:
                self.forfeits_by_a += 1

    @property
    def games(self) -> int:
        return self.wins + self.draws + self.losses

    @property
    def is_void(self) -> bool:
        """Whether both players forfeit and no game was played out, so the score means nothing."""
        both_forfeit = self.forfeits_by_a > 0 and self.forfeits_by_b > 0
        return both_forfeit and self.forfeits_by_a + self.forfeits_by_b == self.games

    @property
    def sample(self) -> Sample:
        distinct_games = len(self._distinct["x"]) + len(self._distinct["o"])
        return Sample(tuple(self._pairs), evidence=distinct_games / 2)

    def figures(self) -> Metrics:
        """Return the counts, the score and the Elo with their intervals, and any move times."""
        sample = self.sample
        low, high = sample.interval()
        figures = {
            "games": self.games,
            "wins": self.wins,
            "draws": self.draws,
            "losses": self.losses,
            "score": sample.score,
            "score_low": low,
            "score_high": high,
            "elo": sample.elo(),
            "elo_low": elo(low),
            "elo_high": elo(high),
            "distinct_games": len(self._distinct["x"] | self._distinct["o"]),
            "forfeits_by_a": self.forfeits_by_a,
            "forfeits_by_b": self.forfeits_by_b,
        }
        for player, counts in self._times.items():
            if self._is_timed:
                figures[f"late_moves_{player}"] = self.late_moves[player]
                figures[f"late_games_{player}"] = self.late_games[player]
            if counts:
                figures[f"mean_ms_{player}"] = fmean(counts.keys(), weights=counts.values())
                figures[f"median_ms_{player}"] = median(counts.elements())
                figures[f"longest_ms_{player}"] = max(counts)
        if self._is_timed:
            figures["contest_score"] = self._contests_half_points / (2 * self.games)
        return figures
