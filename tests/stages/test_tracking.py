import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from mlflow import MlflowClient

from noughts.core.results import Record, publishing
from noughts.tracking.sync import sync
from support import noughts, write_params


@pytest.fixture
def project(tmp_path):
    (tmp_path / "first").mkdir()
    project = write_params(tmp_path / "first", tabular={"a": {}, "b": {}})
    for name in "ab":
        record = Record(name, "agent", "tabular", "tictactoe", {}, {"grade/score": 1.0})
        with publishing(project, project.model(name), record, ()) as folder:
            (folder / "note.txt").write_text(name)
    return project


def open_store(folder):
    client = MlflowClient(f"sqlite:///{folder}/mlflow.db")
    experiment = client.get_experiment_by_name("noughts").experiment_id
    return client, client.search_runs([experiment], order_by=["run_name ASC"])


def names(folder):
    return [run.info.run_name for run in open_store(folder)[1]]


def test_two_first_syncs_at_once_make_no_duplicates(project):
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: noughts("track", cwd=project.root), range(2)))
    assert names(project.root) == ["a", "b"]


def test_a_deleted_run_stays_deleted_and_an_unfinished_one_is_made_again(project):
    sync(project)
    client, (a, b) = open_store(project.root)
    client.delete_run(a.info.run_id)
    client.update_run(b.info.run_id, status="RUNNING")
    sync(project)
    (again,) = open_store(project.root)[1]
    assert (again.info.run_name, again.info.status) == ("b", "FINISHED")


def test_a_deleted_experiment_comes_back(project):
    sync(project)
    client, runs = open_store(project.root)
    client.delete_experiment(runs[0].info.experiment_id)
    sync(project)
    assert names(project.root) == ["a", "b"]


def test_artifacts_follow_a_moved_folder(project, tmp_path):
    noughts("track", cwd=project.root)
    moved = project.root.rename(tmp_path / "déjà vu")
    assert "up to date" in noughts("track", cwd=moved).stdout
    client, runs = open_store(moved)
    note = client.download_artifacts(runs[0].info.run_id, "note.txt", str(tmp_path))
    assert Path(note).read_text() == "a"


def test_a_server_that_is_down_is_a_clear_error(project):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        uri = f"http://127.0.0.1:{closed.getsockname()[1]}"
        done = noughts("track", cwd=project.root, status=2, MLFLOW_TRACKING_URI=uri)
    assert "Run `noughts track` once the store is back" in done.stderr


def test_a_damaged_database_is_a_clear_error(project):
    (project.root / "mlflow.db").write_text("garbage" * 99)
    assert "not a database" in noughts("track", cwd=project.root, status=2).stderr
