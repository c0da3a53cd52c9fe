"""What a stage says while it runs, and what it does when a device is missing or full."""

import threading
import time
from typing import ClassVar

import pytest
import torch

from noughts.agents.table import TableAgent, evenly
from noughts.experiment.check import Checked
from noughts.experiment.results import Record
from noughts.learn.learner import Learner, Opponent, Snapshot
from noughts.learn.torch_tools import Device, pick_device
from noughts.parallel.forks import can_fork
from noughts.stages.train import train_entry
from noughts.support.errors import NoughtsError
from noughts.support.progress import Heartbeat, progress, working_on
from support import write_params

without_a_gpu = pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine with no GPU")
SARSA = {"algorithm": "sarsa", "opponent": "models/self", "episodes": 4000, "snapshots": 2}


def test_a_piped_stage_says_how_far_each_run_has_come(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("noughts.support.progress.SECONDS_BETWEEN_LINES", 0)
    project = write_params(tmp_path, tabular={"mine": SARSA | {"seeds": 2}})
    with working_on("mine"):
        train_entry(project, "tabular", "mine")
    printed = capsys.readouterr()
    assert not printed.out
    assert "mine:seed=2: Step 1,000, grade/optimal_move_rate 0." in printed.err
    assert "mine: Running, 1 of 2, after" in printed.err


def test_work_that_can_not_report_still_shows_that_it_runs(monkeypatch, capfd):
    monkeypatch.setattr("noughts.support.progress.LONGEST_SILENCE", 0.01)
    could_fork = can_fork()
    threads = threading.active_count()
    printed = ""
    with Heartbeat("forest"):
        assert can_fork() == could_fork
        for _ in range(3000):
            if printed := capfd.readouterr().err:
                break
            time.sleep(0.01)
    assert printed.startswith("forest: still working, after")
    assert threading.active_count() == threads


def test_short_work_says_nothing(monkeypatch, capsys):
    monkeypatch.setattr("noughts.support.progress.SECONDS_BETWEEN_LINES", 10**6)
    with working_on("mine"):
        assert list(progress(range(3), "Counting")) == [0, 1, 2]
    assert not capsys.readouterr().err


@without_a_gpu
def test_auto_passes_over_a_device_that_can_not_allocate(monkeypatch, capsys):
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    monkeypatch.setattr("torch.backends.mps.is_available", lambda: False)
    assert pick_device("auto").type == "cpu"
    assert "'cuda' is passed over, since it can't allocate" in capsys.readouterr().err
    with pytest.raises(NoughtsError, match="it is 'cuda', but it can't allocate"):
        pick_device("cuda")


@without_a_gpu
def test_a_missing_gpu_stops_its_own_entry_alone(tmp_path):
    deep = {"algorithm": "dqn", "opponent": "models/self", "device": "cuda"}
    project = write_params(tmp_path, deep_rl={"deep": deep}, tabular={"plain": SARSA})
    Checked(project)
    with pytest.raises(NoughtsError, match="deep: device: it is 'cuda', but torch sees no such"):
        train_entry(project, "deep_rl", "deep")
    train_entry(project, "tabular", "plain")
    assert [folder.name for folder in (tmp_path / "models").iterdir()] == ["plain"]


class TooBig(Learner):
    """Fits on the CPU alone."""

    thread_safe: ClassVar = True
    opponent: Opponent
    device: Device = "auto"

    def learn(self, context):
        agent = TableAgent(evenly(context.game.tree.legal), game="tictactoe")
        for step in range(3):
            if step == 2 and self.device != "cpu":
                raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")
            yield Snapshot(step, agent, {"train/on_cpu": int(self.device == "cpu")})


def test_a_device_that_runs_out_of_memory(tmp_path):
    entry = {"algorithm": f"{__name__}:TooBig", "opponent": "models/self"}
    project = write_params(tmp_path, tabular={"auto": entry, "named": entry | {"device": "cuda"}})
    train_entry(project, "tabular", "auto")
    assert Record.load(project.model("auto")).curves["train/on_cpu"] == [[0, 1], [1, 1], [2, 1]]
    with pytest.raises(NoughtsError, match="'cuda' ran out of memory"):
        train_entry(project, "tabular", "named")
