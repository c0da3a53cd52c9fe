import os
import shutil
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import requests
from mlflow import MlflowClient

from noughts.experiment.results import Record, publishing
from noughts.experiment.tracking.sync import sync
from noughts.runtime.errors import NoughtsError
from support import environment, free_port, noughts, wait_for, write_params

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def empty_database(tmp_path_factory):
    """Made once, since MLflow takes seconds over it."""
    path = tmp_path_factory.mktemp("empty") / "mlflow.db"
    MlflowClient(f"sqlite:///{path}").search_experiments()
    return path


@pytest.fixture
def project(tmp_path, empty_database):
    (tmp_path / "first").mkdir()
    shutil.copy(empty_database, tmp_path / "first")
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


def test_two_syncs_at_once_refill_a_deleted_database_without_duplicates(project):
    noughts("track", cwd=project.root)
    (project.root / "mlflow.db").unlink()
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


def test_a_deleted_experiment_comes_back_without_the_runs_deleted_before(project):
    sync(project)
    client, runs = open_store(project.root)
    client.delete_run(runs[0].info.run_id)
    sync(project)
    client.delete_experiment(runs[0].info.experiment_id)
    sync(project)
    assert names(project.root) == ["b"]


def test_the_children_of_an_unfinished_run_go_with_it(project):
    sync(project)
    client, (a, _) = open_store(project.root)
    client.create_run(a.info.experiment_id, tags={"mlflow.parentRunId": a.info.run_id})
    client.create_run(a.info.experiment_id, run_name="the user's own")
    client.update_run(a.info.run_id, status="RUNNING")
    sync(project)
    assert names(project.root) == ["a", "b", "the user's own"]


def test_artifacts_follow_a_moved_folder(project, tmp_path):
    sync(project)
    moved = project.root.rename(tmp_path / "déjà vu")
    assert "up to date" in noughts("track", cwd=moved).stdout
    client, runs = open_store(moved)
    note = client.download_artifacts(runs[0].info.run_id, "note.txt", str(tmp_path))
    assert Path(note).read_text() == "a"


def test_a_server_that_never_answers_is_a_clear_error(project):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        uri = f"http://127.0.0.1:{silent.getsockname()[1]}"
        done = noughts("track", cwd=project.root, status=2, MLFLOW_TRACKING_URI=uri)
    assert "No MLflow server answers" in done.stderr


def test_track_catches_up_once_a_server_is_back(project, tmp_path, empty_database, monkeypatch):
    shutil.copy(empty_database, tmp_path)
    port = free_port()
    uri = f"http://127.0.0.1:{port}"
    done = noughts("track", cwd=project.root, status=2, MLFLOW_TRACKING_URI=uri)
    assert "Run `noughts track` once the store is back" in done.stderr

    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    command = [sys.executable, "-m", "mlflow", "server", "--host", "127.0.0.1", "--workers", "1"]
    variables = environment(MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false")
    with subprocess.Popen(
        [*command, "--port", str(port)], cwd=tmp_path, env=variables, start_new_session=True
    ) as server:
        try:
            wait_for(lambda: is_healthy(uri))
            said = [sync(project), sync(project)]
            client = MlflowClient(uri)
            runs = client.search_runs([client.get_experiment_by_name("noughts").experiment_id])
            note = client.download_artifacts(runs[0].info.run_id, "note.txt", str(tmp_path))
        finally:
            os.killpg(server.pid, signal.SIGKILL)
    assert (len(runs), Path(note).read_text()) == (2, runs[0].info.run_name)
    assert "up to date" in said[1]
    assert not (project.root / "mlartifacts").exists()


def is_healthy(uri):
    try:
        return requests.get(f"{uri}/health", timeout=5).ok
    except requests.RequestException:
        return False


def test_a_damaged_database_is_a_clear_error(project):
    (project.root / "mlflow.db").write_text("garbage" * 99)
    with pytest.raises(NoughtsError, match="not a database"):
        sync(project)


def test_a_damaged_result_gets_no_run(project):
    (project.model("b") / "note.txt").write_text("")
    with pytest.raises(NoughtsError, match=r"note\.txt is damaged"):
        sync(project)
    assert names(project.root) == ["a"]
