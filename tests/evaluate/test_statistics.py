import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from noughts.evaluate.sampled.ratings import fit_ratings
from noughts.evaluate.sampled.statistics import (
    ELO_LIMIT,
    PAIR_SCORES,
    Sample,
    Sprt,
    Tally,
    elo,
    expected_score,
)
from noughts.games.record import GameRecord


def sample(*pairs):
    return Sample(tuple(map(int, pairs)), evidence=int(sum(pairs)))


def pair_chances(lead, draws=0.3):
    """The chance of each pair score for a player that many Elo ahead."""
    win = expected_score(lead) - draws / 2
    return np.convolve(*[[1 - win - draws, draws, win]] * 2)


def test_a_known_match():
    known = sample(76, 287, 543, 375, 93)
    assert [round(x, 2) for x in (known.elo(), *map(elo, known.interval()))] == [15.43, 6.40, 24.49]


@settings(max_examples=300)
@given(st.lists(st.sampled_from([0, 0, 1, 2, 50, 10**5]), min_size=5, max_size=5).filter(any))
def test_answers_are_finite_ordered_and_symmetric(pairs):
    low, high = map(elo, sample(*pairs).interval())
    assert all(map(math.isfinite, (low, high)))
    assert low <= sample(*pairs).elo() <= high
    assert low < high
    assert sample(*pairs[::-1]).elo() == pytest.approx(-sample(*pairs).elo())


def test_lopsided_and_tiny_matches_are_suitably_wide():
    assert sample(0, 0, 0, 0, 10).interval() == pytest.approx((0.6915, 1), abs=1e-4)
    assert sample(0, 0, 10, 0, 0).interval() == pytest.approx((0.346, 0.654), abs=1e-3)
    assert sample(0, 0, 0, 0, 1).interval() == pytest.approx((0.025, 1))


@pytest.mark.parametrize("pairs", [2, 10, 30, 200])
@pytest.mark.parametrize(("lead", "draws"), [(0, 0.3), (200, 0.3), (500, 0.05), (10, 0.9)])
def test_intervals_cover_the_truth(pairs, lead, draws):
    chances = pair_chances(lead, draws)
    matches = np.random.default_rng(1).multinomial(pairs, chances, size=1500)
    intervals = np.array([sample(*match).interval() for match in matches])
    truth = chances @ PAIR_SCORES
    assert ((intervals[:, 0] <= truth) & (truth <= intervals[:, 1])).mean() > 0.925


def test_repeats_are_not_fresh_evidence():
    won = GameRecord(("0", "1"), "tictactoe", "a", "b", "x")
    drawn = GameRecord(("4", "1"), "tictactoe", "b", "a", "draw")
    once, often = Tally(), Tally()
    once.add(won, drawn)
    for _ in range(500):
        often.add(won, drawn)
    assert often.sample.interval() == once.sample.interval()
    assert often.sample.elo() == once.sample.elo()
    assert often.figures().items() >= {"wins": 500, "draws": 500, "distinct_games": 2}.items()
    assert Sprt(0, 20).verdict(often.sample) is None


@pytest.mark.parametrize(("lead", "right"), [(0, "elo0"), (60, "elo1")])
def test_sprt_is_seldom_wrong(lead, right):
    rng, test, verdicts = np.random.default_rng(1), Sprt(0, 60), []
    for _ in range(300):
        pairs, verdict = [0] * 5, None
        for outcome in rng.choice(5, size=2000, p=pair_chances(lead)):
            pairs[outcome] += 1
            if verdict := test.verdict(sample(*pairs)):
                break
        verdicts.append(verdict)
    assert verdicts.count(right) / 300 > 0.92


def test_rating_intervals_cover_the_truth():
    truth, rng, covered = {"a": 0, "b": 80, "c": -100}, np.random.default_rng(1), []
    for _ in range(200):
        matches = {
            (p, q): sample(*rng.multinomial(100, pair_chances(truth[p] - truth[q])))
            for p, q in ("ab", "ac", "bc")
        }
        table = fit_ratings(matches, anchor="a")
        covered += [table["elo_low"][p] <= truth[p] <= table["elo_high"][p] for p in "bc"]
    assert table.loc["a"].tolist() == [0, 0, 0]
    assert 0.92 < np.mean(covered) < 0.985


def test_ratings_of_two_players_agree_with_their_match():
    table = fit_ratings({("a", "b"): sample(76, 287, 543, 375, 93)}, anchor="b")
    assert table.loc["a"].tolist() == pytest.approx([15.43, 6.40, 24.49], abs=0.05)


def test_ratings_stay_finite_and_wide_after_clean_sweeps():
    sweep, draws = sample(0, 0, 0, 0, 20), sample(0, 0, 1, 0, 0)
    table = fit_ratings({("a", "b"): sweep, ("a", "c"): sweep, ("b", "c"): draws}, anchor="c")
    assert np.isfinite(table.to_numpy()).all()
    assert table.index[0] == "a"
    assert (table["elo_high"] - table["elo_low"])[["a", "b"]].min() > 400
    assert table["elo_high"]["a"] == ELO_LIMIT > table["elo_high"]["b"]


def test_a_repeated_sweep_is_worth_no_more_elo():
    assert Sample((0, 0, 0, 0, 500), evidence=1).elo() == sample(0, 0, 0, 0, 1).elo()


def test_a_rating_is_as_unsure_as_its_match_when_all_games_are_drawn():
    draws = sample(0, 0, 30, 0, 0)
    high = fit_ratings({("a", "b"): draws}, anchor="b")["elo_high"]["a"]
    assert high == pytest.approx(elo(draws.interval()[1]), abs=1)
