import shutil
import socket
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import mlflow
import pandas as pd
import psutil
import pytest
import requests
from mlflow import MlflowClient

from noughts.experiment.project import Project
from noughts.experiment.results import Record, publishing
from noughts.support.errors import NoughtsError
from noughts.tracking.sync import sync, tracked_match
from support import (
    builtin,
    environment,
    free_port,
    noughts,
    posix_only,
    run,
    wait_for,
    write_params,
)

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
        publish(project, name)
    return project


def publish(project, name, agent=None, **params):
    record = Record(name, "agent", "tabular", "tictactoe", params, {"grade/score": 1.0})
    with publishing(project, project.model(name), record, ()) as folder:
        (folder / "note.txt").write_text(name)
        if agent:
            builtin(agent).stored().save(folder / "model.npz")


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


def test_a_registered_model_follows_a_moved_folder(project, tmp_path, monkeypatch):
    publish(project, "a", "perfect", alpha=0.5)
    sync(project)
    client, (a, _) = open_store(project.root)
    model = client.get_logged_model(a.outputs.model_outputs[0].model_id)
    assert (model.params, model.tags["current"]) == ({"alpha": "0.5"}, "true")
    assert {metric.key: metric.value for metric in model.metrics}["grade/score"] == 1
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{project.root}/mlflow.db")
    client.create_registered_model("best")
    client.create_model_version("best", model.model_uri, model_id=model.model_id)
    moved = shutil.copytree(project.root, tmp_path / "moved")
    shutil.rmtree(project.root / "mlartifacts")
    monkeypatch.delenv("MLFLOW_TRACKING_URI")
    sync(Project(moved))
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{moved}/mlflow.db")
    loaded = mlflow.pyfunc.load_model("models:/best/1")
    assert loaded.predict(pd.DataFrame({"board": ["x........"]})) == ["4"]


def test_the_current_run_is_marked_whichever_is_newest(project):
    for alpha in (0.1, 0.5, 0.1):
        publish(project, "a", "random", alpha=alpha)
        sync(project)
    client, runs = open_store(project.root)
    kept, abandoned, _ = runs
    assert (kept.info.run_name, kept.data.params["alpha"]) == ("a", "0.1")
    assert abandoned.info.run_name == f"a (old {abandoned.info.run_id[:6]}: alpha=0.5)"
    for one, mark in ((kept, "true"), (abandoned, "false")):
        model = client.get_logged_model(one.outputs.model_outputs[0].model_id)
        assert one.data.tags["current"] == model.tags["current"] == mark


def test_a_deleted_run_stays_gone_after_garbage_collection(project):
    sync(project)
    client, (a, _) = open_store(project.root)
    client.delete_run(a.info.run_id)
    uri = f"sqlite:///{project.root}/mlflow.db"
    collect = [sys.executable, "-m", "mlflow", "gc", "--backend-store-uri", uri]
    run(*collect, cwd=project.root, MLFLOW_TRACKING_URI=uri)
    publish(project, "b", alpha=1)
    sync(project)
    assert {one.data.tags["entry"] for one in open_store(project.root)[1]} == {"b"}


def test_a_setting_may_have_any_name(project):
    publish(project, "a", settings={"bonus(win)": 1, "bonus[win]": 2, "../up": 3, "x" * 300: 4})
    sync(project)
    assert sorted(open_store(project.root)[1][0].data.params.values()) == ["1", "2", "3", "4"]


@pytest.mark.parametrize("name", ["my%20lab", pytest.param("what?", marks=posix_only)])
def test_the_database_is_in_the_project_whatever_its_path(project, tmp_path, name):
    odd = project.root.rename(tmp_path / name)
    assert "Added 2" in sync(Project(odd))
    assert [path.name for path in tmp_path.iterdir()] == [name]
    assert len(list(odd.glob("mlartifacts/*/artifacts/note.txt"))) == 2


def execute(project, statement):
    with closing(sqlite3.connect(project.root / "mlflow.db")) as database, database:
        database.execute(statement)


def test_a_database_that_a_kill_left_half_made_is_made_again(project):
    execute(project, "DELETE FROM experiments")
    execute(project, "DELETE FROM alembic_version")
    assert "Added 2" in noughts("track", cwd=project.root).stdout


def test_an_old_schema_is_told_its_own_cure(project):
    execute(project, "UPDATE alembic_version SET version_num = '451aebb31d03'")
    with pytest.raises(NoughtsError, match="mlflow db upgrade") as error:
        sync(project)
    assert "move it away" not in str(error.value)


def test_a_tracked_match_lasts_as_long_as_its_games(project):
    def play(file):
        time.sleep(0.5)
        return {"wins": 1}

    tracked_match(project, "match", "tictactoe", {}, play)
    sync(project)
    info = open_store(project.root)[1][-1].info
    assert info.end_time - info.start_time >= 500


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
    with subprocess.Popen([*command, "--port", str(port)], cwd=tmp_path, env=variables) as server:
        try:
            wait_for(lambda: is_healthy(uri))
            publish(project, "a", alpha=2)
            said = [sync(project), sync(project)]
            publish(project, "a", alpha=3)
            sync(project)
            client = MlflowClient(uri)
            runs = client.search_runs([client.get_experiment_by_name("noughts").experiment_id])
            note = client.download_artifacts(runs[0].info.run_id, "note.txt", str(tmp_path))
        finally:
            for process in (*psutil.Process(server.pid).children(recursive=True), server):
                process.kill()
    assert [run.data.tags["current"] for run in runs] == ["true", "true", "false"]
    assert Path(note).read_text() == "a"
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
