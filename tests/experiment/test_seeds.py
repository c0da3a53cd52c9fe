"""Seeds, grids and `noughts compare`, by the stages' own commands."""

import csv

import numpy as np
import pytest
from mlflow import MlflowClient
from scipy import stats

from noughts.evaluate.learning import learning_speed
from noughts.experiment.results import Record, children
from noughts.experiment.summary import mean_and_interval, summarise_curves
from noughts.support.files import digest
from noughts.tracking.difference import Side, differences
from support import noughts, noughts_json, stage, write_params

RATE = "grade/optimal_move_rate"
LEARNER = {"algorithm": "q_learning", "opponent": "models/self", "episodes": 4000, "snapshots": 2}
LEARNER |= {"alpha": 0.5, "exploring_starts": True}
ENTRIES = {
    "many": {**LEARNER, "seeds": 4},
    "second": {**LEARNER, "seeds": [2]},
    "twin": {**LEARNER, "seeds": [11, 12, 13, 14]},
    "sweep": {**LEARNER, "seeds": 3, "grid": {"episodes": [400, 4000], "alpha": [0.1, 0.5]}},
    "chosen": {**LEARNER, "grid": {"alpha": [0.5, 0.1]}, "plays": {"alpha": 0.1}},
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = write_params(tmp_path_factory.mktemp("seeds"), tabular=ENTRIES)
    for name in ENTRIES:
        stage(project.root, "tabular", name, NOUGHTS_WORKERS="2")
    noughts("track", cwd=project.root)
    return project


@pytest.fixture(scope="module")
def runs(project):
    client = MlflowClient(f"sqlite:///{project.root}/mlflow.db")
    found = client.search_runs([client.get_experiment_by_name("noughts").experiment_id])
    return {run.info.run_name: run for run in found}


@pytest.mark.slow
def test_the_parent_has_the_mean_and_students_interval(runs):
    parent = runs["many"]
    seeds = [runs[f"many:seed={seed}"] for seed in (1, 2, 3, 4)]
    assert {seed.data.tags["mlflow.parentRunId"] for seed in seeds} == {parent.info.run_id}
    rates = [seed.data.metrics[RATE] for seed in seeds]
    expected = [np.mean(rates), *stats.ttest_1samp(rates, 0).confidence_interval()]
    assert len(set(rates)) == 4
    assert [parent.data.metrics[RATE + end] for end in ("", "_ci_low", "_ci_high")] == (
        pytest.approx(expected)
    )


@pytest.mark.slow
def test_the_first_seed_plays_and_each_is_what_it_would_be_alone(project):
    first, second, *_ = (digest(seed / "model.npz") for seed in children(project.model("many")))
    assert digest(project.model("many") / "model.npz") == first
    assert digest(project.model("second") / "model.npz") == second != first


@pytest.mark.slow
def test_each_point_of_a_grid_is_a_named_run(project, runs):
    with (project.model("sweep") / "grid.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [(row["episodes"], row["alpha"]) for row in rows][:2] == [("400", "0.1"), ("400", "0.5")]
    for row in rows:
        point = runs[row["run"]]
        assert (point.data.params["alpha"], point.data.metrics[RATE]) == (
            row["alpha"],
            float(row[RATE]),
        )
        assert runs[f"{row['run']},seed=3"].data.tags["mlflow.parentRunId"] == point.info.run_id
    # The point with the entry's own values plays.
    assert digest(project.model("sweep") / "model.npz") == digest(
        project.model("many") / "model.npz"
    )


@pytest.mark.slow
def test_a_grid_gives_the_same_bytes_on_one_thread(project):
    before = Record.load(project.model("sweep")).files
    stage(project.root, "tabular", "sweep", NOUGHTS_WORKERS="1")
    assert Record.load(project.model("sweep")).files == before
    assert "grid.png" in before


@pytest.mark.slow
def test_compare(project, runs):
    def compare(*words):
        return noughts_json("compare", *words, cwd=project.root)

    brief = "sweep:episodes=400,alpha=0.5"
    assert compare("many", "twin")["differ"] is False
    assert compare("many", "second")["differ"] is None
    on_disk = compare("many", brief)
    assert (on_disk["differ"], on_disk["metrics"][0]["verdict"]) == (True, "a is higher")
    past = compare(runs["many"].info.run_id, runs[brief].info.run_id[:12])
    assert past["metrics"] == on_disk["metrics"]
    text = noughts("compare", "many", brief, "--metric", "win_rate_x", cwd=project.root).stdout
    assert "grade/win_rate_x" in text
    for words, message in ((("many", "sweep"), "is a grid"), (("many", "twyn"), "'twin'?")):
        assert message in noughts("compare", *words, cwd=project.root, status=2).stderr


@pytest.mark.slow
def test_the_user_chooses_the_point_that_plays(project, runs):
    first, second = (digest(at / "model.npz") for at in children(project.model("chosen")))
    assert digest(project.model("chosen") / "model.npz") == second != first
    assert runs["chosen"].data.params.items() >= {"plays.alpha": "0.1", "alpha": "0.1"}.items()
    with (project.model("chosen") / "grid.csv").open() as file:
        assert [row["plays"] for row in csv.DictReader(file)] == ["False", "True"]


@pytest.mark.slow
def test_compare_at_a_step(project, runs):
    curve = dict(Record.load(project.model("many")).curves[RATE])
    for many in ("many", runs["many"].info.run_id):
        early = noughts_json("compare", many, "twin", "--at", "3999", cwd=project.root)
        assert (early["at"]["a"], early["metrics"][0]["a"]) == (1000, pytest.approx(curve[1000]))
        assert early["learning_a"]["area_under_curve"] == pytest.approx(curve[1000])
    untrained = noughts_json("compare", "many", "twin", "--at", "5", cwd=project.root)
    assert (untrained["at"]["a"], untrained["metrics"][0]["a"]) == (0, pytest.approx(curve[0]))
    assert runs["many"].data.metrics["learning/area_under_curve"] == pytest.approx(
        (curve[1000] + 3 * curve[4000]) / 4
    )


@pytest.mark.slow
def test_a_datasets_grid_is_carried_through_to_the_learner(tmp_path):
    games = {
        "source": "models/perfect",
        "noise": 0.5,
        "grid": {"games": [5, 500]},
        "plays": {"games": 500},
    }
    tree = {
        "estimator": "sklearn.tree.DecisionTreeClassifier",
        "dataset": "data/some",
        "holdout": 0,
    }
    project = write_params(
        tmp_path,
        datasets={"some": games},
        sklearn={"tree": tree | {"grid": {"augment": [False, True]}}},
    )
    for words in (["datasets", "some"], ["sklearn", "tree"]):
        stage(tmp_path, *words)
    whole, points = (
        Record.load(project.model("tree")),
        list(map(Record.load, children(project.model("tree")))),
    )
    assert [one.name for one in points][1:3] == [
        "tree:dataset.games=5,augment=true",
        "tree:dataset.games=500,augment=false",
    ]
    assert [one.params["dataset.games"] for one in (whole, *points)] == [500, 5, 5, 500, 500]
    assert whole.params["dataset.noise"] == 0.5
    assert points[0].metrics["fit/train_rows"] < 45 < 1000 < points[2].metrics["fit/train_rows"]
    assert points[0].metrics[RATE] < points[2].metrics[RATE] == whole.metrics[RATE]


@pytest.mark.parametrize(
    ("unbeatable", "steps"), [([0, 1, 0, 1], 100), ([0, 1, 1, 1], 20), ([1, 1, 1, 0], None)]
)
def test_how_fast_it_learned(unbeatable, steps):
    curves = {RATE: [(10, 0.5), (20, 0.7), (50, 0.8), (100, 1.0)]}
    curves["grade/unbeatable"] = list(zip([10, 20, 50, 100], unbeatable, strict=True))
    speed = learning_speed(curves)
    assert speed.get("learning/steps_to_unbeatable") == steps
    assert speed["learning/area_under_curve"] == pytest.approx(0.05 + 0.07 + 0.24 + 0.5)


@pytest.mark.parametrize("hits", range(6))
def test_the_share_of_unbeatable_seeds_has_an_exact_interval(hits):
    found = mean_and_interval("grade/unbeatable", [1] * hits + [0] * (5 - hits))
    assert list(found.values()) == pytest.approx(
        [hits / 5, *stats.binomtest(hits, 5).proportion_ci()]
    )


def test_the_interval_of_a_difference_of_rates_is_possible():
    rng, verdicts = np.random.default_rng(1), set()
    for count in [2, 3, 5] * 60:
        a, b = (Side("", "", [{RATE: x} for x in rng.beta(0.3, 0.3, count)], False) for _ in "ab")
        (found,) = differences(a, b, [RATE])
        assert found.low is None or -1 <= found.low <= found.difference <= found.high <= 1
        verdicts.add(found.verdict)
    assert {"needs more seeds", "within noise"} <= verdicts


def side(values, exact=False):
    return Side("", "", [{"m": value} for value in values], exact)


def test_the_interval_is_welchs():
    a, b = [0.3, 0.5, 0.4, 0.45], [0.1, 0.9, 0.2]
    (found,) = differences(side(a), side(b), ["m"])
    welch = stats.ttest_ind(a, b, equal_var=False).confidence_interval()
    assert (found.low, found.high) == pytest.approx(tuple(welch))


def test_equal_methods_seldom_differ_on_any_of_several_metrics():
    rng, keys = np.random.default_rng(1), list("abcde")

    def sample():
        return Side(
            "", "", [dict(zip(keys, row, strict=True)) for row in rng.normal(size=(5, 5))], False
        )

    alarms = [
        any(one.verdict != "within noise" for one in differences(sample(), sample(), keys))
        for _ in range(400)
    ]
    assert 0.01 < np.mean(alarms) < 0.075


@pytest.mark.parametrize(
    ("a", "b", "verdict"),
    [
        (side([0, 0]), side([-1, -1]), "needs more seeds"),
        (side([0, 0]), side([0, 0] + [-1] * 8), "needs more seeds"),
        (side([0] * 5), side([-1] * 5), "a is higher"),
        (side([0], exact=True), side([1], exact=True), "b is higher"),
        (side([1, 1]), side([1, 1]), "within noise"),
    ],
)
def test_seeds_that_all_agree(a, b, verdict):
    assert differences(a, b, ["m"])[0].verdict == verdict


def test_the_interval_of_a_share_ends_at_one():
    assert mean_and_interval(RATE, [1.0, 1.0, 0.9])[f"{RATE}_ci_high"] == 1


def test_seeds_that_report_at_different_steps():
    curves = summarise_curves([{"m": [(1, 2.0), (5, 4.0)]}, {"m": [(2, 0.0), (3, 6.0)]}])
    assert curves["m"] == [(2, 1.0), (3, 4.0), (5, 5.0)]
