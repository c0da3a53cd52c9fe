"""Intervals over seeds and the tests of `noughts compare`, by known answers and by simulation."""

import json
import math
from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import simulations
from noughts.evaluate.learning import STEPS, UNBEATABLE
from noughts.experiment.summary import mean_and_interval, summarise_curves, summarise_metrics
from noughts.support.errors import NoughtsError
from noughts.tracking.compare import compare
from noughts.tracking.difference import difference
from noughts.tracking.power import seeds_needed
from noughts.tracking.sooner import Times, log_rank, sooner
from simulations import RATE, group, learners, margin_of_error

NEVER = math.inf
EVERY_STEP = range(36)


@pytest.mark.parametrize("hits", range(6))
def test_a_share_of_the_seeds_has_an_exact_interval(hits):
    expected = np.array([hits / 5, *stats.binomtest(hits, 5).proportion_ci()])
    found = mean_and_interval(UNBEATABLE, [1] * hits + [0] * (5 - hits))
    assert list(found.values()) == pytest.approx(expected)
    found = mean_and_interval("grade/worst_case_x", [0] * hits + [-1] * (5 - hits))
    assert list(found.values()) == pytest.approx(expected - 1)


def test_seeds_that_agree_bound_the_mean_only_through_its_range():
    unseen = 1 - 0.025 ** (1 / 5)
    found = mean_and_interval(RATE, [0.9] * 4 + [0.9 + 1e-15])
    assert list(found.values()) == pytest.approx([0.9, 0.9 - 0.9 * unseen, 0.9 + 0.1 * unseen])
    assert mean_and_interval("train/anything", [3, 3, 3]) == {"train/anything": 3}


@pytest.mark.parametrize(
    ("key", "values", "end", "limit"),
    [
        (RATE, [1.0, 1.0, 0.9], "high", 1),
        ("grade/slower_win_rate", [-1e-17, 0.0, 0.1], "low", 0),
        ("fit/held_out_top_4", [1.0, 1.0, 0.9], "high", 1),
        ("search/moves_pruned", [0.0, 0.0, 0.1], "low", 0),
        ("train/value_loss", [0.1, 0.1, 3.0], "low", 0),
        ("vs_random/wins", [100, 100, 95], "high", 100),
        ("vs_random/losses", [0, 0, 5], "low", 0),
    ],
)
def test_an_interval_keeps_to_what_the_metric_can_be(key, values, end, limit):
    seeds = [{key: value, "vs_random/games": 100} for value in values]
    assert summarise_metrics(seeds)[f"{key}_ci_{end}"] == limit


def test_seeds_that_report_at_different_steps():
    curves = summarise_curves([{"m": [(1, 2.0), (5, 4.0)]}, {"m": [(2, 0.0), (3, 6.0)]}])
    assert curves["m"] == [(2, 1.0), (3, 4.0), (5, 5.0)]


def test_a_curve_never_ends_with_the_interval_of_an_earlier_step():
    curves = summarise_curves([{"m": [(1, 2.0), (2, 4.0)]}, {"m": [(1, 0.0), (2, 4.0)]}])
    assert list(curves) == ["m"]


def test_the_interval_is_welchs():
    a, b = [0.3, 0.5, 0.4, 0.45], [0.1, 0.9, 0.2]
    found = difference(group("m", a), group("m", b), "m", 0.05)
    welch = stats.ttest_ind(a, b, equal_var=False).confidence_interval()
    assert (found.low, found.high) == pytest.approx(tuple(welch))


@pytest.mark.parametrize(
    ("a", "b", "verdict"),
    [
        ([1, 1], [0.5, 0.5], "needs more seeds"),
        ([1, 1], [1, 1] + [0.5] * 8, "needs more seeds"),
        ([1] * 5, [0.5] * 5, "a is higher"),
        ([1, 1], [1, 1], "within noise"),
        # A single value stands for an exact figure here.
        ([0.5], [1], "b is higher"),
        ([0.9] * 6, [0.8], "within noise"),
        ([0.9] * 6, [1], "b is higher"),
    ],
)
def test_seeds_that_all_agree(a, b, verdict):
    sides = (group(RATE, values, exact=len(values) == 1) for values in (a, b))
    assert difference(*sides, RATE, 0.05).verdict == verdict


SEEDS = st.lists(st.sampled_from([0, 0.5, 0.99, 1]), min_size=2, max_size=5)


@settings(max_examples=150)
@given(SEEDS, SEEDS, st.booleans(), st.sampled_from([RATE, UNBEATABLE, "m"]))
def test_a_difference_is_possible_has_width_and_fits_its_verdict(a, b, is_exact, metric):
    found = difference(
        group(metric, a), group(metric, b[:1] if is_exact else b, exact=is_exact), metric, 0.05
    )
    json.dumps(asdict(found), allow_nan=False)
    if found.low is not None:
        assert found.low <= found.difference <= found.high
        assert found.low < found.high
        assert found.is_found == (not found.low <= 0 <= found.high)
        assert metric == "m" or -1 <= found.low < found.high <= 1


def test_the_seeds_needed_are_those_of_cohens_table():
    assert [seeds_needed(effect, [1, 1], 0.05) for effect in (0.5, 0.8, 0.01)] == [64, 26, None]


def test_the_seeds_asked_for_settle_it_if_they_go_on_agreeing():
    exact = group(RATE, [0.8], exact=True)

    def with_seeds(count):
        return difference(group(RATE, [0.9] * count), exact, RATE, 0.05)

    needed = 3 + with_seeds(3).more_seeds
    assert [with_seeds(count).is_found for count in (needed - 1, needed)] == [False, True]


def test_the_log_rank_test_of_the_leukaemia_trial():
    """Freireich's weeks of remission, for which the textbooks give a chi-square of 16.79."""
    treated = [6, 6, 6, 7, 10, 13, 16, 22, 23], [6, 9, 10, 11, 17, 19, 20, 25, 32, 32, 34, 35]
    placebo = [1, 1, 2, 2, 3, 4, 4, 5, 5, 8, 8, 8, 8, 11, 11, 12, 12, 15, 17, 22, 23]
    a = Times(treated[0] + treated[1], [True] * 9 + [False] * 12, 35)
    test = log_rank(a, Times.of(placebo, 35))
    assert test.lateness == pytest.approx(math.sqrt(16.79), abs=1e-3)
    # The scores add up to the expected number of events, less the number that was seen.
    assert sum(test.scores_a) == pytest.approx(19.25 - 9, abs=0.01)


def test_seeds_that_never_get_there_count_against_their_learner():
    # Among the seeds that get there, B is the sooner.
    a = learners([10, 11, 12, 13, 14, 15, 16, 17], EVERY_STEP)
    b = learners([5] + [NEVER] * 7, EVERY_STEP)
    found = sooner(a, b, 0.05)
    assert (found.sooner, found.reached_a, found.reached_b) == ("a", 8, 1)
    assert (found.a, found.b) == pytest.approx((13.5, (5 + 7 * 35) / 8))
    assert sooner(b, a, 0.05).sooner == "b"


def test_three_seeds_a_side_are_too_few_whatever_the_approximation_says():
    found = sooner(learners([1, 2, 3], EVERY_STEP), learners([7, 8, 9], EVERY_STEP), 0.05)
    assert found.p_value < 0.05 < found.permutation_p_value == pytest.approx(2 / 20)
    assert (found.verdict, found.more_seeds > 0) == ("needs more seeds", True)


def test_both_sides_are_followed_equally_far():
    times = [5, 8, 20, 25, 30, NEVER]
    found = sooner(learners(times, EVERY_STEP), learners(times, range(11)), 0.05)
    assert (found.horizon, found.difference, found.p_value) == (10, 0, pytest.approx(1))
    early = compare(learners(times, EVERY_STEP), learners(times, EVERY_STEP), [STEPS], at=10)
    assert early.differences == [found]


@pytest.mark.parametrize("time", [0, 7, NEVER])
def test_sooner_where_every_seed_takes_the_same_time(time):
    side = learners([time] * 4, EVERY_STEP)
    found = sooner(side, side, 0.05)
    assert (found.sooner, found.p_value, found.more_seeds) == (None, 1, None)
    assert found.low < 0 < found.high
    json.dumps(asdict(found), allow_nan=False)


def test_sooner_needs_a_curve():
    with pytest.raises(NoughtsError, match="not graded as it learned"):
        sooner(group(RATE, [1, 1]), learners([1, 2]), 0.05)


STUDIES = 300
MOST_ALARMS = 0.05 + margin_of_error(0.05, STUDIES)


@pytest.mark.parametrize("seeds", [3, 10])
@pytest.mark.parametrize("case", simulations.FIGURES)
def test_simulated_means(case, seeds):
    # Student's interval is exact only for a bell shape. The docs give what it has for the others.
    is_exact = case.startswith(("Bell", "Unbeatable", "Four"))
    promised = 0.95 if is_exact else 0.88
    coverage = simulations.coverage_of_a_mean(case, seeds, STUDIES)
    assert coverage > promised - margin_of_error(promised, STUDIES)
    assert simulations.false_alarms(case, seeds, STUDIES) < MOST_ALARMS
    if is_exact:
        assert simulations.false_alarms_against_an_exact_figure(case, seeds, 100) < 0.11


def test_simulated_grids_and_several_metrics():
    assert 0 < simulations.false_alarms_in_a_grid(5, STUDIES) < MOST_ALARMS
    assert 0.01 < simulations.false_alarms_in_five_metrics(5, 400) < 0.075


def test_simulated_accuracies():
    assert simulations.coverage_of_an_accuracy(5, STUDIES) > 1 - MOST_ALARMS


@pytest.mark.parametrize("case", simulations.TIMES)
def test_simulated_censored_times(case):
    alarms, _, *coverages = simulations.censored(case, 5, 100)
    assert alarms < 0.05 + margin_of_error(0.05, 100)
    assert min(coverages) > 0.95 - margin_of_error(0.05, 100)


@pytest.mark.parametrize("kind", ["A rate", "A share of seeds"])
def test_the_seeds_asked_for_find_the_gap_four_times_in_five(kind):
    _, power = simulations.power_with_the_seeds_asked_for(kind, 200)
    assert power == pytest.approx(0.8, abs=margin_of_error(0.8, 200))
