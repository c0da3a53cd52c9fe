"""An entry's `tune`: its study, its resuming, its fresh seeds and its runs in MLflow."""

import contextlib
import csv
import shutil
import sys

import pytest

import noughts
from noughts.experiment.check import Checked
from noughts.experiment.objective import Objective
from noughts.experiment.own_files import OwnFiles
from noughts.experiment.results import TRIALS, Record, children, fingerprint
from noughts.stages.train import train_entry
from noughts.support.errors import NoughtsError
from noughts.tracking.sync import sync
from support import runs, write_params

# Its score is known: it peaks at x = 0.3, and each seed and setting adds some luck of its own.
BOWL = """
import random
from pathlib import Path
from typing import ClassVar

from noughts.agents.table import TableAgent, evenly
from noughts.learn.learner import Learner, Opponent, Snapshot
from noughts.support.errors import NoughtsError

CALLS = []
KILL_AT = []


class Bowl(Learner):
    thread_safe: ClassVar = True
    opponent: Opponent
    x: float = 0.9
    size: int = 1
    layers: list[int] = [1]
    luck: float = 0
    fails_above: float = 1

    def learn(self, context):
        if len(CALLS) in KILL_AT:
            raise KeyboardInterrupt
        CALLS.append((self.x, context.seed))
        if self.x > self.fails_above:
            raise NoughtsError("it diverged.")
        luck = self.luck * random.Random(f"{self.x} {context.seed}").gauss()
        agent = TableAgent(evenly(context.game.tree.legal), game="tictactoe")
        yield Snapshot(None, agent, {"train/score": luck - (self.x - 0.3) ** 2})
"""
X = {"x": {"low": 0, "high": 1}}
SARSA = {"algorithm": "sarsa", "opponent": "models/self", "episodes": 500, "snapshots": 2}
ALPHA = {"alpha": {"low": 0.001, "high": 1, "log": True}}


@pytest.fixture
def bowl(tmp_path, monkeypatch):
    """The learner's module, which counts the runs."""
    (tmp_path / "bowl.py").write_text(BOWL)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("NOUGHTS_WORKERS", "1")
    yield __import__("bowl")
    del sys.modules["bowl"]


def search(folder, trials=6, ranges=X, seed=1, tune=None, **settings):
    tune = {"metric": "train/score", "direction": "maximize", "seeds": 1} | (tune or {})
    entry = {"algorithm": "bowl:Bowl", "opponent": "models/self", **settings}
    entry["tune"] = tune | {"trials": trials, "ranges": ranges}
    project = write_params(folder, seed=seed, tabular={"mine": entry})
    train_entry(project, "tabular", "mine")
    return Record.load(project.model("mine")), trials_of(project.model("mine"))


def trials_of(folder):
    return [Record.load(trial) for trial in children(folder, TRIALS)]


def test_it_finds_the_peak_though_some_settings_fail(tmp_path, bowl):
    record, trials = search(tmp_path, trials=20, fails_above=0.6)
    assert record.params["x"] == record.params["tuned"]["x"] == pytest.approx(0.3, abs=0.03)
    failed = ["tune/value" not in trial.metrics for trial in trials]
    assert failed == [trial.params["x"] > 0.6 for trial in trials]
    assert record.metrics["tune/failed_trials"] == sum(failed) > 0
    with (tmp_path / "models/mine/trials.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [float(row["x"]) for row in rows] == [trial.params["x"] for trial in trials]
    assert [row["tune/value"] == "" for row in rows] == failed


def test_the_winners_figure_comes_from_fresh_seeds(tmp_path, bowl):
    record, trials = search(tmp_path, tune={"seeds": 2}, luck=10, seeds=[1, 1_000_001])
    in_search, fresh = bowl.CALLS[:12], bowl.CALLS[12:]
    assert {seed for _, seed in in_search} == {1_000_002, 1_000_003}
    assert fresh == [(record.params["x"], 1), (record.params["x"], 1_000_001)]
    best = max(trial.metrics["train/score"] for trial in trials)
    assert record.metrics["tune/value_in_search"] == pytest.approx(best)
    seeds = [
        Record.load(seed).metrics["train/score"] for seed in children(tmp_path / "models/mine")
    ]
    assert record.metrics["train/score"] == pytest.approx(sum(seeds) / 2) != best
    assert record.metrics["tune/value_on_fresh_seeds"] == pytest.approx(sum(seeds) / 2)


def test_a_killed_search_resumes_and_ends_with_the_same_bytes(tmp_path, bowl):
    folder = tmp_path / "models/mine"
    _, trials = search(tmp_path)
    undisturbed, every_call = fingerprint(folder), list(bowl.CALLS)
    shutil.rmtree(folder)
    bowl.CALLS.clear()
    # It is killed in a trial that Optuna chose from the earlier ones, and then in the winner's run.
    for runs_done in (4, 6):
        bowl.KILL_AT[:] = [runs_done]
        with pytest.raises(KeyboardInterrupt):
            search(tmp_path)
        assert not folder.exists()
    bowl.KILL_AT.clear()
    search(tmp_path)
    assert (fingerprint(folder), bowl.CALLS) == (undisturbed, every_call)
    assert not any(tmp_path.glob(".noughts/checkpoints/*"))
    assert search(tmp_path, seed=2)[1][0].params["x"] != trials[0].params["x"]


def test_no_trial_is_recalled_after_an_edit(tmp_path, bowl):
    bowl.KILL_AT[:] = [3]
    with pytest.raises(KeyboardInterrupt):
        search(tmp_path)
    bowl.KILL_AT.clear()
    (tmp_path / "bowl.py").write_text(BOWL + "# An edit.\n")
    search(tmp_path)
    assert len(bowl.CALLS) == 3 + 6 + 1


def test_a_setting_keeps_its_own_type(tmp_path, bowl):
    ranges = X | {"size": {"low": 1.0, "high": 9}, "layers": {"choices": [[1, 2], [3]]}}
    record, trials = search(tmp_path, ranges=ranges, tune={"direction": "minimize"})
    tuned = [trial.params["tuned"] for trial in trials]
    assert all(0 < one["x"] < 1 and type(one["size"]) is int for one in tuned)
    assert {tuple(one["layers"]) for one in tuned} == {(1, 2), (3,)}
    assert record.metrics["train/score"] == min(trial.metrics["tune/value"] for trial in trials)


@pytest.mark.parametrize(
    ("changes", "message", "runs"),
    [
        ({"fails_above": -1}, "tabular.mine: every trial failed. The first: with trial=1: it d", 6),
        ({"tune": {"metric": "train/scor"}}, "Did you mean 'train/score'", 1),
    ],
)
def test_a_search_that_can_not_succeed_stops(tmp_path, bowl, changes, message, runs):
    with pytest.raises(NoughtsError, match=message):
        search(tmp_path, **changes)
    assert len(bowl.CALLS) == runs


def test_a_seed_that_is_never_unbeatable_counts_with_all_its_steps():
    def seed(last_step, **metrics):
        curves = {"grade/unbeatable": [(0, 0), (last_step, len(metrics))]}
        learning = {f"learning/{name}": value for name, value in metrics.items()}
        return Record("q", "agent", "tabular", "tictactoe", {}, learning, curves)

    objective = Objective("steps_to_unbeatable")
    assert objective.value_of([seed(100, steps_to_unbeatable=20), seed(100)]) == 60
    objective.require_equal_lengths(seed(100))
    with pytest.raises(NoughtsError, match="one that stops sooner would seem faster"):
        objective.require_equal_lengths(seed(50))


@pytest.mark.slow
def test_trials_are_child_runs(tmp_path):
    tune = {"metric": "area_under_curve", "trials": 2, "seeds": 2, "ranges": ALPHA}
    project = write_params(tmp_path, tabular={"mine": SARSA | {"seeds": 2, "tune": tune}})
    train_entry(project, "tabular", "mine")
    with contextlib.chdir(tmp_path):
        sync(project)
    named = {run.info.run_name: run for run in runs(tmp_path)}
    parent = named.pop("mine")
    assert {name: run.data.tags["level"] for name, run in named.items()} == {
        "mine:trial=1": "trial",
        "mine:trial=2": "trial",
        "mine:seed=1": "seed",
        "mine:seed=2": "seed",
    }
    assert {run.data.tags["mlflow.parentRunId"] for run in named.values()} == {parent.info.run_id}
    assert {run.data.tags["current"] for run in named.values()} == {"true"}
    best = named[f"mine:trial={parent.data.metrics['tune/best_trial']:.0f}"].data
    assert best.params["alpha"] == parent.data.params["alpha"]
    assert best.metrics["learning/area_under_curve"] == parent.data.metrics["tune/value_in_search"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"ranges": {"alpha": [0.1, 0.5]}}, r"mine.tune: ranges: alpha: write `\{low: 0.1"),
        ({"ranges": {"alpha": {"lo": 0.1}}}, "alpha.lo: unknown setting. Did you mean 'low'"),
        ({"ranges": {"alpha": {"low": 0.5, "high": 0.1}}}, "`low` must be below `high`"),
        ({"ranges": {"epsilon": {"low": 0, "high": 1, "log": True}}}, "must be above 0"),
        ({"ranges": {"alpha": {"low": 0.5, "high": 2}}}, "mine.tune.ranges.alpha: should be less"),
        ({"ranges": {"alpah": ALPHA["alpha"]}}, "Did you mean 'alpha'"),
        ({"ranges": {"seats": {"choices": ["x", "z"]}}}, "'z' is not a choice"),
        ({"ranges": {"opponent": {"choices": ["a", "b"]}}}, "Copy the entry instead"),
        ({"metric": "loss"}, "add `direction: maximize` or `direction: minimize`"),
        ({"trials": 500}, "1,500 runs, over 1,000"),
        ({"trails": 5}, "trails: unknown setting. Did you mean 'trials'"),
    ],
)
def test_a_mistake_is_found_before_any_training(tmp_path, changes, message):
    tune = {"metric": "area_under_curve", "ranges": ALPHA} | changes
    with pytest.raises(NoughtsError, match=message):
        Checked(write_params(tmp_path, tabular={"mine": SARSA | {"tune": tune}}))


def test_the_results_of_a_search_are_its_fresh_seeds(tmp_path, bowl):
    search(tmp_path, trials=2, seeds=2)
    assert noughts.results("mine")["seed"].tolist() == [1, 2]


def test_a_search_takes_no_grid(tmp_path):
    tune = {"metric": "area_under_curve", "ranges": ALPHA}
    entry = SARSA | {"tune": tune, "grid": {"epsilon": [0.1, 0.2]}}
    with pytest.raises(NoughtsError, match="can't be combined"):
        Checked(write_params(tmp_path, tabular={"mine": entry}))


def test_an_entry_depends_on_the_files_among_its_choices(tmp_path):
    (tmp_path / "guides.py").touch()
    tune = {"ranges": {"guide": {"choices": ["none", "guides:Mine"]}}}
    project = write_params(tmp_path, search={"mine": {"tune": tune}})
    assert OwnFiles(project, "search", "mine").declared == ["guides.py"]
