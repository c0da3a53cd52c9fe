"""Measures how often each test raises a false alarm, and each interval covers the truth.

`python tests/simulations.py` prints the tables of docs/statistics.md. The tests run the same
simulations with fewer studies.
"""

import math

import numpy as np
from scipy import stats

from noughts.evaluate.learning import STEPS, UNBEATABLE
from noughts.experiment.groups import Group
from noughts.experiment.summary import mean_and_interval
from noughts.learn.learner import snapshot_steps
from noughts.support.intervals import ALPHA, clustered_interval
from noughts.tracking.compare import compare, compare_grid
from noughts.tracking.difference import difference
from noughts.tracking.sooner import sooner

RATE = "grade/optimal_move_rate"
HORIZON = 10_000
SNAPSHOTS = snapshot_steps(HORIZON, 20)

# The metric, and the distribution of one seed's value.
FIGURES = {
    "Bell-shaped": (RATE, stats.norm(0.8, 0.03)),
    "Skewed, just under 100%": (RATE, stats.beta(50, 1)),
    "Piled up at 0% and 100%": (RATE, stats.beta(0.3, 0.3)),
    "Tied, on three values": (
        RATE,
        stats.rv_discrete(values=([0.98, 0.99, 1], [0.2, 0.3, 0.5])),
    ),
    "Four seeds in five agree": (RATE, stats.rv_discrete(values=([0.9, 1], [0.2, 0.8]))),
    "Unbeatable half the time": (UNBEATABLE, stats.bernoulli(0.5)),
    "Unbeatable 9 times in 10": (UNBEATABLE, stats.bernoulli(0.9)),
}
# The distribution of the step at which a seed becomes unbeatable, and side B's snapshots.
TIMES = {
    "1 in 10 never gets there": (stats.lognorm(0.7, scale=0.408 * HORIZON), SNAPSHOTS),
    "Half never get there": (stats.lognorm(0.7, scale=HORIZON), SNAPSHOTS),
    "8 in 10 never get there": (stats.lognorm(0.7, scale=1.8 * HORIZON), SNAPSHOTS),
    "One side has 4 snapshots, the other 20": (
        stats.lognorm(0.3, scale=0.35 * HORIZON),
        snapshot_steps(HORIZON, 4),
    ),
}


def group(metric, values, name="", exact=False):
    return Group(name, "tictactoe", [{metric: float(value)} for value in values], exact)


def learners(times, snapshots=SNAPSHOTS):
    """Seeds that are unbeatable from those steps on, and are graded at the snapshots."""
    curves = [{UNBEATABLE: [(step, int(step >= time)) for step in snapshots]} for time in times]
    return Group("", "tictactoe", [{} for _ in curves], False, lambda: curves)


def draw(distribution, *shape):
    """The quantiles are spelled out, since `rvs` rounds a table of values to whole numbers."""
    return distribution.ppf(np.random.default_rng(shape).random(shape))


def covers(low, high, truth):
    """A study that gives no interval claims nothing, and so is not wrong."""
    return low is None or low - 1e-12 <= truth <= high + 1e-12


def coverage_of_a_mean(case, seeds, studies):
    metric, distribution = FIGURES[case]
    truth = distribution.mean()
    hits = []
    for values in draw(distribution, studies, seeds):
        _, low, high = mean_and_interval(metric, values.tolist()).values()
        assert 0 <= low < high <= 1
        hits.append(covers(low, high, truth))
    return np.mean(hits)


def false_alarms(case, seeds, studies):
    """Both sides are the same method. An interval misses the true gap only in a false alarm."""
    metric, distribution = FIGURES[case]
    alarms = []
    for a, b in draw(distribution, studies, 2, seeds):
        found = difference(group(metric, a), group(metric, b), metric, ALPHA)
        assert found.low is None or -1 <= found.low < found.high <= 1
        assert found.is_found or covers(found.low, found.high, 0)
        alarms.append(found.is_found)
    return np.mean(alarms)


def false_alarms_against_an_exact_figure(case, seeds, studies):
    metric, distribution = FIGURES[case]
    exact = group(metric, [distribution.mean()], exact=True)
    samples = draw(distribution, studies, seeds)
    return np.mean([difference(group(metric, a), exact, metric, ALPHA).is_found for a in samples])


def false_alarms_in_a_grid(seeds, studies, points=6):
    alarms = []
    for values in draw(stats.norm(0.8, 0.03), studies, points, seeds):
        grid = [group(RATE, row, name=str(number)) for number, row in enumerate(values)]
        alarms.append(compare_grid(grid, wanted=[RATE]).differ is True)
    return np.mean(alarms)


def false_alarms_in_five_metrics(seeds, studies):
    keys = list("abcde")
    alarms = []
    for sides in draw(stats.norm(), studies, 2, seeds, len(keys)).tolist():
        a, b = (
            Group("", "", [dict(zip(keys, seed, strict=True)) for seed in side], False)
            for side in sides
        )
        alarms.append(compare(a, b, keys).differ is True)
    return np.mean(alarms)


def censored(case, seeds, studies):
    """Returns the rates of false alarms, and of the log-rank test's alone, and two coverages."""
    distribution, snapshots_of_b = TIMES[case]
    # This is the mean of the first snapshot at which a seed is unbeatable, or of the horizon.
    truth = np.diff(SNAPSHOTS) @ distribution.sf(SNAPSHOTS[:-1])
    rows = []
    for a, b in draw(distribution, studies, 2, seeds):
        found = sooner(learners(a), learners(b, snapshots_of_b), ALPHA)
        low, high = found.interval_a
        assert 0 <= low < high <= HORIZON
        assert -HORIZON <= found.low < found.high <= HORIZON
        covered = covers(low, high, truth), covers(found.low, found.high, 0)
        rows.append((found.is_found, found.p_value <= ALPHA, *covered))
    return np.mean(rows, axis=0)


def power_with_the_seeds_asked_for(kind, studies):
    """Asks for seeds after a pilot that shows the true gap, and runs studies with that many."""
    metric, a, b = {
        "A rate": (RATE, stats.norm(0.82, 0.03), stats.norm(0.8, 0.03)),
        "A share of seeds": (UNBEATABLE, stats.bernoulli(0.8), stats.bernoulli(0.4)),
        "Steps to unbeatable": (
            STEPS,
            stats.lognorm(0.7, scale=0.6 * HORIZON),
            stats.lognorm(0.7, scale=HORIZON),
        ),
    }[kind]

    def test(quantiles_a, quantiles_b):
        if metric == STEPS:
            return sooner(learners(a.ppf(quantiles_a)), learners(b.ppf(quantiles_b)), ALPHA)
        sides = group(metric, a.ppf(quantiles_a)), group(metric, b.ppf(quantiles_b))
        return difference(*sides, metric, ALPHA)

    pilot = (np.arange(10) + 0.5) / 10
    seeds = len(pilot) + test(pilot, pilot).more_seeds
    found = [test(*sides).is_found for sides in draw(stats.uniform(), studies, 2, seeds)]
    return seeds, np.mean(found)


def coverage_of_an_accuracy(games, studies, rows=20):
    """The rows of one game share its own chance of a hit."""
    chances = stats.beta(4, 1)
    clusters = np.repeat(np.arange(games), rows)
    rng = np.random.default_rng(games)
    hits = []
    for of_each_game in draw(chances, studies, games):
        low, high = clustered_interval(rng.random(len(clusters)) < of_each_game[clusters], clusters)
        assert 0 <= low < high <= 1
        hits.append(covers(low, high, chances.mean()))
    return np.mean(hits)


def margin_of_error(rate, studies):
    """Three standard errors of a simulated rate."""
    return 3 * math.sqrt(rate * (1 - rate) / studies)


def print_tables(studies=1000, counts=(3, 5, 10, 20)):
    def table(title, rows):
        print(f"\n| {title} | " + " | ".join(map(str, counts)) + " |")
        print("|---" * (1 + len(counts)) + "|")
        for name, rates in rows.items():
            print(f"| {name} | " + " | ".join(f"{rate:.1%}" for rate in rates) + " |", flush=True)

    def by_case(measure):
        return {case: [measure(case, seeds, studies) for seeds in counts] for case in FIGURES}

    def by_count(measure):
        return [measure(count, studies) for count in counts]

    accuracy = {"A net's accuracy, by games": by_count(coverage_of_an_accuracy)}
    table("Coverage of a mean", by_case(coverage_of_a_mean) | accuracy)
    several = {
        "Any of five metrics": by_count(false_alarms_in_five_metrics),
        "Any point of a grid of six": by_count(false_alarms_in_a_grid),
    }
    table("False alarms", by_case(false_alarms) | several)
    table("False alarms against an exact figure", by_case(false_alarms_against_an_exact_figure))

    rates = {case: np.array([censored(case, seeds, studies) for seeds in counts]) for case in TIMES}
    titles = "False alarms", "Of the log-rank test alone", "Coverage of a mean", "Of a gap"
    for column, title in enumerate(titles):
        table(f"Sooner: {title}", {case: rates[case][:, column] for case in TIMES})
    for kind in ("A rate", "A share of seeds", "Steps to unbeatable"):
        seeds, power = power_with_the_seeds_asked_for(kind, studies // 2)
        print(f"{kind}: asked for {seeds} seeds in all, and found the gap {power:.0%} of the time")


if __name__ == "__main__":
    print_tables()
