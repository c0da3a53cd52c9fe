"""Seeds, grids and `noughts compare`, by the stages' own commands."""

import csv
import json
from contextlib import chdir

import numpy as np
import pytest
from mlflow import MlflowClient
from scipy import stats

import noughts as api
from in_process import command, command_json, refusal
from noughts.evaluate.learning import learning_speed
from noughts.experiment.outputs import is_our_curves_file, is_our_metrics_file
from noughts.experiment.results import Record, children
from noughts.stages.dataset import build_dataset
from noughts.stages.train import train_entry
from noughts.support.files import digest
from support import edit, noughts, stage, write_params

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
        return command_json("compare", *words, cwd=project.root)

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
        early = command_json("compare", many, "twin", "--at", "3999", cwd=project.root)
        assert (early["at"]["a"], early["metrics"][0]["a"]) == (1000, pytest.approx(curve[1000]))
        assert early["learning_a"]["area_under_curve"] == pytest.approx(curve[1000])
    untrained = command_json("compare", "many", "twin", "--at", "5", cwd=project.root)
    assert (untrained["at"]["a"], untrained["metrics"][0]["a"]) == (0, pytest.approx(curve[0]))
    assert runs["many"].data.metrics["learning/area_under_curve"] == pytest.approx(
        (curve[1000] + 3 * curve[4000]) / 4
    )


@pytest.mark.slow
def test_a_whole_grid_is_compared_with_the_point_that_plays(project, runs):
    answer = command_json("compare", "sweep", cwd=project.root)
    assert (answer["baseline"], answer["tests"]) == ("sweep:episodes=4000,alpha=0.5", 3)
    assert "3 tests share" in command("compare", "sweep", cwd=project.root)

    with chdir(project.root):
        rates = api.results("sweep").groupby(["episodes", "alpha"])[RATE]
        assert api.compare("sweep") == answer
    for row in answer["comparisons"]:
        samples = rates.get_group(tuple(row["point"].values())), rates.get_group((4000, 0.5))
        welch = stats.ttest_ind(*samples, equal_var=False).confidence_interval(1 - 0.05 / 3)
        assert (row["metrics"][0]["low"], row["metrics"][0]["high"]) == pytest.approx(tuple(welch))
    assert [row["differ"] for row in answer["comparisons"]] == [True, True, False]

    past = command_json("compare", runs["sweep"].info.run_id, cwd=project.root)
    assert {row["a"]: row["metrics"] for row in past["comparisons"]} == {
        row["a"]: row["metrics"] for row in answer["comparisons"]
    }
    for baseline, tests in (("episodes=400,alpha=0.1", 3), ("twin", 4)):
        chosen = command_json("compare", "sweep", "--baseline", baseline, cwd=project.root)
        assert chosen["baseline"].endswith(baseline)
        assert chosen["tests"] == tests
    assert "has no point" in refusal("compare", "sweep", "--baseline", "alpha=9", cwd=project.root)
    assert "Name a second entry" in refusal("compare", "many", cwd=project.root)


@pytest.mark.slow
def test_sooner_is_answered_though_no_seed_gets_there(project):
    words = "compare", "many", "twin", "--metric", "steps_to_unbeatable"
    (found,) = command_json(*words, cwd=project.root)["metrics"]
    assert (found["a"], found["reached_a"], found["sooner"]) == (4000, 0, None)
    printed = command(*words, cwd=project.root)
    assert "a: 0 of 4 unbeatable by 4,000 games" in printed
    assert "neither side can be called sooner" in printed
    assert "only its untrained snapshot" in refusal(*words, "--at", "5", cwd=project.root)


@pytest.mark.slow
def test_points_are_found_by_some_or_all_of_their_settings_in_any_order(project):
    with chdir(project.root):
        one = api.results("sweep:alpha=0.5, episodes=400")
        some = api.results("sweep:alpha=0.5")
        grid = api.compare("sweep", baseline="alpha=0.5,episodes=400")
        assert len(api.results("sweep:episodes=400,alpha=0.5,seed=2")) == 1
        with pytest.raises(api.NoughtsError, match="2 points have"):
            api.compare("sweep", baseline="alpha=0.5")
    assert one[["episodes", "alpha"]].values.tolist() == [[400, 0.5]] * 3
    assert some["episodes"].tolist() == [400] * 3 + [4000] * 3
    assert grid["baseline"] == "sweep:episodes=400,alpha=0.5"


def test_a_grid_without_curves_has_a_bar_and_a_group_for_each_point(tmp_path):
    tree = {"estimator": "sklearn.tree.DecisionTreeClassifier", "dataset": "data/games"}
    project = write_params(
        tmp_path,
        datasets={"games": {"source": "models/random", "games": 30}},
        sklearn={"tree": tree | {"grid": {"settings.max_depth": [1, None]}}},
    )
    build_dataset(project, "datasets", "games")
    train_entry(project, "sklearn", "tree")
    with chdir(tmp_path):
        rates = api.results("tree").groupby("settings.max_depth")[RATE].mean()
    bars = project.report("curves", "tree.csv")
    rows = csv.DictReader(bars.read_text().splitlines())
    expected = {f"settings.max_depth={depth}": rates[depth] for depth in (1, "null")}
    assert {row["point"]: float(row["strength"]) for row in rows} == expected
    assert is_our_curves_file(bars)


def test_no_interval_doubts_an_exact_result_or_passes_the_rewards(tmp_path):
    planner = {"algorithm": "value_iteration", "opponent": "models/self", "seeds": 2}
    brief = LEARNER | {"episodes": 8, "seeds": 2, "win_reward": 1, "loss_reward": -2}
    project = write_params(tmp_path, tabular={"planner": planner, "brief": brief})
    for name in ("planner", "brief"):
        train_entry(project, "tabular", name)
    exact = Record.load(project.model("planner"))
    assert exact.metrics[RATE] == 1
    assert not [key for key in [*exact.metrics, *exact.curves] if "_ci_" in key]
    curves = Record.load(project.model("brief")).curves
    ends = [end for key in curves if "return_x_ci_" in key for _, end in curves[key]]
    assert (min(ends), max(ends)) == (-2, 1)


@pytest.mark.slow
def test_the_tables_have_what_mlflow_has_for_each_point_and_seed(project, runs):
    with chdir(project.root):
        results, curves = api.results("sweep"), api.curves("sweep", "second")
        past = api.results(runs["many"].info.run_id)
    assert list(results.columns[:4]) == ["entry", "episodes", "alpha", "seed"]
    assert len(results) == 12
    for row in results.to_dict("records"):
        logged = runs["sweep:episodes={episodes},alpha={alpha},seed={seed}".format_map(row)]
        assert np.isnan(row.pop("learning/steps_to_unbeatable"))
        assert {key: row[key] for key in row if "/" in key}.items() <= logged.data.metrics.items()
    assert past["seed"].tolist() == [1, 2, 3, 4]
    assert len(curves) == (12 + 1) * 3
    ends = curves[curves["step"] == curves["episodes"]]
    assert ends[RATE].tolist() == results[RATE].tolist()


@pytest.mark.slow
def test_train_gives_what_the_stage_does(project):
    agent = api.train(seed=2, **LEARNER)
    with chdir(project.root):
        assert agent.curve.equals(api.curves("second").drop(columns=["entry", "seed"]))
        assert api.grade(agent) | {"agent": "second"} == api.grade("second")


@pytest.mark.slow
def test_dvcs_files_have_every_point(project):
    points = list(map(Record.load, children(project.model("sweep"))))
    metrics = json.loads(project.report("metrics", "sweep.json").read_text())
    with project.report("curves", "sweep.csv").open() as file:
        rows = list(csv.DictReader(file))
    for point in points:
        label = point.name.removeprefix("sweep:")
        assert metrics[label] == {"optimal_move_rate": round(point.metrics[RATE], 6)}
        curve = [[int(row["step"]), float(row[RATE])] for row in rows if row["point"] == label]
        assert curve == point.curves[RATE]
    assert is_our_metrics_file(project.report("metrics", "sweep.json"))
    assert is_our_curves_file(project.report("curves", "sweep.csv"))


@pytest.mark.slow
def test_plot_writes_each_format_and_spares_the_users_files(project, tmp_path):
    def plot(name, *words, run=command):
        return run("plot", *words, "--out", str(tmp_path / name), cwd=project.root)

    for name, start in (("a.pdf", b"%PDF"), ("a.svg", b"<?xml"), ("a.png", b"\x89PNG")):
        plot(name, "sweep")
        assert (tmp_path / name).read_bytes().startswith(start)
    assert b"/Type3" not in (tmp_path / "a.pdf").read_bytes()

    plot("a.svg", "many", "--metric", "unbeatable")
    plot("again.svg", "many", "--metric", "unbeatable")
    assert digest(tmp_path / "a.svg") == digest(tmp_path / "again.svg")
    edit(tmp_path / "a.svg")
    assert "--force" in plot("a.svg", "many", run=refusal)
    plot("a.svg", "many", "--force")
    assert ".pdf, .svg or .png" in plot("a.jpg", "many", run=refusal)
    assert "Did you mean" in plot("b.svg", "many", "--metric", "unbeatible", run=refusal)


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
