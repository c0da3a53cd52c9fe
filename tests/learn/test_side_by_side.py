"""Seeds and fits that train in forks: their bytes, their errors, and stopping them."""

import signal
import subprocess
import sys

import psutil
import pytest

from noughts.experiment.results import Record, children
from support import ROOT, environment, stage, wait_for, write_params

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="only Linux trains in forks"),
]

LEARNER = '''
import os
import time
from pathlib import Path

import numpy as np

from noughts.agents.table import from_predictions
from noughts.learn.learner import Learner, Opponent, Snapshot
from noughts.support.errors import NoughtsError


class Mine(Learner):
    """Plays by random numbers, or else goes wrong."""

    opponent: Opponent
    act: str

    def learn(self, context):
        Path(f"{context.seed}.{os.getpid()}.pid").touch()
        if self.act == "learn":
            import torch

            scores = torch.rand(context.game.tree.legal.shape).double().numpy() + np.random.rand()
            yield Snapshot(1, from_predictions("tictactoe", scores))
            return
        if self.act == "refuse" and context.seed == 1:
            raise NoughtsError("no good.")
        if self.act == "die" and context.seed == 1:
            os._exit(1)
        time.sleep(1000)
'''


def project_that_will(act, folder):
    (folder / "mine.py").write_text(LEARNER)
    entry = {"algorithm": "mine:Mine", "opponent": "models/self", "act": act, "seeds": 3}
    return write_params(folder, tabular={"mine": entry})


def trainers(folder):
    return {int(file.name.split(".")[1]) for file in folder.glob("*.pid")}


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_users_learner_that_imports_torch_late_gives_the_same_bytes_in_forks(tmp_path):
    folder = project_that_will("learn", tmp_path).model("mine")
    stage(tmp_path, "tabular", "mine", NOUGHTS_WORKERS="2")
    in_forks = Record.load(folder)
    assert len(trainers(tmp_path)) == 2
    stage(tmp_path, "tabular", "mine", NOUGHTS_WORKERS="1")
    assert Record.load(folder) == in_forks
    assert len({Record.load(seed).files["model.npz"] for seed in children(folder)}) == 3


def test_the_scored_fit_and_the_refit_give_the_same_bytes_in_forks(tmp_path):
    forest = {
        "estimator": "sklearn.ensemble.RandomForestClassifier",
        "dataset": "data/some",
        "settings": {"n_estimators": 3},
    }
    games = {"source": "models/random", "games": 50}
    project = write_params(tmp_path, datasets={"some": games}, sklearn={"forest": forest})
    stage(tmp_path, "datasets", "some")
    records = []
    for workers in ("1", "2"):
        stage(tmp_path, "sklearn", "forest", NOUGHTS_WORKERS=workers)
        records.append(Record.load(project.model("forest")))
    assert records[0] == records[1]


@pytest.mark.parametrize(
    ("act", "message"), [("refuse", "with seed=1: no good."), ("die", "NOUGHTS_WORKERS=1")]
)
def test_a_seed_that_fails_stops_the_others(tmp_path, act, message):
    project_that_will(act, tmp_path)
    assert message in stage(tmp_path, "tabular", "mine", status=2, NOUGHTS_WORKERS="2").stderr
    assert not any(map(is_running, trainers(tmp_path)))
    assert not list((tmp_path / "models").iterdir())


@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_no_fork_outlives_the_stage(tmp_path, name):
    project_that_will("wait", tmp_path)
    with subprocess.Popen(
        [sys.executable, "-m", "pipeline", "tabular", "mine"],
        cwd=tmp_path,
        env=environment(PYTHONPATH=str(ROOT), NOUGHTS_WORKERS="2"),
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        wait_for(lambda: len(trainers(tmp_path)) == 2)
        process.send_signal(signal.Signals[name])
        assert "Traceback" not in process.communicate()[1]
    wait_for(lambda: not any(map(is_running, trainers(tmp_path))))
