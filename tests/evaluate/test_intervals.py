import numpy as np
import pytest
from scipy import stats

from noughts.support import intervals
from noughts.support.intervals import Uncertainty
from noughts.support.text import interval_text


def test_the_interval_of_a_mean_is_students():
    values = [0.3, 0.5, 0.4, 0.45]
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert intervals.mean_interval(values) == pytest.approx(tuple(expected))


def test_welchs_margin_against_an_exact_value_is_that_of_one_sample():
    sample = Uncertainty(variance=4.0, degrees_of_freedom=3)
    assert intervals.welch_margin(sample, Uncertainty(0.0)) == pytest.approx(2 * 3.182446)


def test_welchs_margin_for_known_variances_is_the_normal_one():
    assert intervals.welch_margin(Uncertainty(9.0), Uncertainty(16.0)) == pytest.approx(9.79982)


def test_intervals_for_five_successes_out_of_five():
    assert intervals.binomial_interval(5, 5) == pytest.approx((0.025 ** (1 / 5), 1))
    assert intervals.jeffreys_interval(1.0, 5) == pytest.approx((0.6206, 1), abs=1e-4)


def test_copies_of_a_row_in_its_cluster_are_no_more_evidence():
    hits = np.array([True, False, True, True, False] * 4)
    copies = np.repeat(hits, 3)
    clusters = np.repeat(np.arange(len(hits)), 3)
    expected = intervals.mean_interval(hits.astype(float).tolist())
    assert intervals.clustered_interval(copies, clusters) == pytest.approx(expected)
    assert intervals.clustered_interval(copies, np.zeros_like(clusters)) == (0, 1)


def test_clusters_that_are_all_hits_are_no_certainty():
    interval = intervals.clustered_interval(np.ones(50, bool), np.arange(50) // 10)
    assert interval == pytest.approx(intervals.binomial_interval(5, 5))


def test_a_narrow_interval_is_not_rounded_to_no_width():
    assert interval_text(0.482, 0.55) == "48.2% to 55.0%"
    assert interval_text(0.99996, 1) == "99.996% to 100.000%"
