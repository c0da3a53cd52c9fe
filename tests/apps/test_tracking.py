"""The sync gives each result one run in a real MLflow store, and leaves the user's work alone."""

import shutil
import socket
import sqlite3
import subprocess
import sys
import tarfile
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from importlib import metadata
from pathlib import Path

import mlflow
import mlflow.cli
import numpy as np
import pandas as pd
import psutil
import pytest
from mlflow import MlflowClient
from mlflow.entities import LoggedModelOutput, ViewType

from noughts.agents.store import Stored
from noughts.experiment.project import Project
from noughts.experiment.results import Record, publishing, seal
from noughts.support.errors import NoughtsError
from noughts.tracking.finding import find_group
from noughts.tracking.sync import sync, tracked_match
from support import (
    ROOT,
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

PARENT = "mlflow.parentRunId"
CORNER = pd.DataFrame({"board": ["x........"]})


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
            stored = builtin(agent).stored() if isinstance(agent, str) else agent
            stored.save(folder / "model.npz")


def publish_seeds(project, name, **params):
    """Two seeds, of which only the second is unbeatable. The first plays."""

    def record(name, seed, unbeatable):
        metrics = {"grade/unbeatable": unbeatable}
        curves = {"grade/score": [(1, 0.0), (2, unbeatable)]}
        return Record(name, "agent", "tabular", "tictactoe", params | seed, metrics, curves)

    mean = record(name, {"seed": 1, "seeds": 2}, 0.5)
    with publishing(project, project.model(name), mean) as folder:
        builtin("random").stored().save(folder / "model.npz")
        for seed, agent in ((1, "random"), (2, "perfect")):
            builtin(agent).stored().save(folder / f"runs/{seed}/model.npz")
            seal(folder / f"runs/{seed}", record(f"{name}:seed={seed}", {"seed": seed}, seed - 1.0))


def code_agent(source):
    details = {"file": "own.py", "files": ["code/own.py"], "member": None, "search": {}}
    details |= {"settings": {}, "seed": 1, "timeout": 300}
    return Stored("code", "tictactoe", details, {"file_0": np.frombuffer(source.encode(), "u1")})


@pytest.fixture
def use_store(monkeypatch):
    """Points MLflow's own functions at a project, as a user's script does."""
    return lambda folder: monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{folder}/mlflow.db")


def model_of(client, one):
    return client.get_logged_model(one.outputs.model_outputs[0].model_id)


def execute(folder, statement):
    with closing(sqlite3.connect(folder / "mlflow.db")) as database, database:
        database.execute(statement)


def collect_garbage(folder):
    uri = f"sqlite:///{folder}/mlflow.db"
    mlflow.cli.gc.main(["--backend-store-uri", uri, "--tracking-uri", uri], standalone_mode=False)
    mlflow.set_tracking_uri(None)


def open_store(folder, experiment="noughts"):
    client = MlflowClient(f"sqlite:///{folder}/mlflow.db")
    experiment = client.get_experiment_by_name(experiment).experiment_id
    return client, client.search_runs([experiment], order_by=["run_name ASC"])


def names(folder, experiment="noughts"):
    return [run.info.run_name for run in open_store(folder, experiment)[1]]


def test_two_syncs_at_once_refill_a_deleted_database_without_duplicates(project):
    sync(project)
    (project.root / "mlflow.db").unlink()
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: noughts("track", cwd=project.root), range(2)))
    assert names(project.root) == ["a", "b"]


def test_a_deleted_experiment_comes_back_without_the_runs_deleted_before(project):
    sync(project)
    client, runs = open_store(project.root)
    client.delete_run(runs[0].info.run_id)
    sync(project)
    client.delete_experiment(runs[0].info.experiment_id)
    sync(project)
    assert names(project.root) == ["b"]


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


def test_an_old_schema_is_told_its_own_cure(project):
    execute(project.root, "UPDATE alembic_version SET version_num = '451aebb31d03'")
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


def test_a_server_that_never_answers_is_a_clear_error(project, monkeypatch):
    monkeypatch.setattr("noughts.tracking.connection.HEALTH_CHECK_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{silent.getsockname()[1]}")
        with pytest.raises(NoughtsError, match="No MLflow server answers"):
            sync(project)


def test_track_catches_up_once_a_server_is_back(project, tmp_path, empty_database, monkeypatch):
    shutil.copy(empty_database, tmp_path)
    port = free_port()
    uri = f"http://127.0.0.1:{port}"
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    with pytest.raises(NoughtsError, match="Run `noughts track` once the store is back"):
        sync(project)

    command = [sys.executable, "-m", "mlflow", "server", "--host", "127.0.0.1", "--workers", "1"]
    variables = environment(MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false")
    with subprocess.Popen([*command, "--port", str(port)], cwd=tmp_path, env=variables) as server:
        try:
            wait_for(lambda: is_healthy(uri))
            publish(project, "a", "perfect", alpha=2)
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
        with urllib.request.urlopen(f"{uri}/health", timeout=5):
            return True
    except OSError:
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


def test_a_sync_with_nothing_to_do_does_not_import_mlflow(project):
    sync(project)
    program = """
import sys
from noughts.experiment.project import Project
from noughts.tracking.sync import sync
print(sync(Project.find()), "mlflow" in sys.modules)
"""
    said = run(sys.executable, "-c", program, cwd=project.root).stdout
    assert said == "MLflow is up to date. False\n"


def test_a_half_made_database_is_told_its_cure(project):
    execute(project.root, "DELETE FROM alembic_version")
    with pytest.raises(NoughtsError, match="move it away"):
        sync(project)


@pytest.mark.parametrize("status", ["FAILED", "KILLED", "RUNNING"])
def test_a_run_that_the_user_resumed_is_kept_with_its_notes_and_children(
    project, use_store, status
):
    sync(project)
    client, (a, _) = open_store(project.root)
    use_store(project.root)
    mlflow.start_run(a.info.run_id)
    mlflow.set_tag("mlflow.note.content", "My notes")
    with mlflow.start_run(experiment_id=a.info.experiment_id, run_name="mine", nested=True):
        pass
    mlflow.end_run("FAILED" if status == "RUNNING" else status)
    client.update_run(a.info.run_id, status=status)
    assert sync(project) == "MLflow is up to date."
    kept, _, child = open_store(project.root)[1]
    assert (kept.info.run_id, kept.info.status) == (a.info.run_id, status)
    assert kept.data.tags["mlflow.note.content"] == "My notes"
    assert child.data.tags[PARENT] == a.info.run_id


def test_the_users_children_models_and_names_are_left_alone(project):
    publish_seeds(project, "a", alpha=1)
    sync(project)
    client, (a, first, _, b) = open_store(project.root)
    experiment = a.info.experiment_id
    child = client.create_run(experiment, tags={PARENT: a.info.run_id}, run_name="mine")
    model = client.create_logged_model(experiment, "model", a.info.run_id)
    client.log_outputs(a.info.run_id, [LoggedModelOutput(model.model_id, 0)])
    client.update_run(b.info.run_id, name="b (old but gold)")
    client.update_run(first.info.run_id, name="the best")
    assert len(find_group(a.info.run_id, project).seeds) == 2

    publish(project, "a", alpha=2)
    publish(project, "b", alpha=2)
    sync(project)
    old = f"(old {a.info.run_id[:6]}: alpha=1)"
    expected = ["a", f"a {old}", f"a:seed=2 {old}", "b", "b (old but gold)", "mine", "the best"]
    assert names(project.root) == expected
    assert client.get_run(child.info.run_id).data.tags == child.data.tags
    assert client.get_logged_model(model.model_id).tags == {}


def test_a_run_that_a_killed_sync_left_is_finished_in_place(project):
    publish_seeds(project, "a")
    # The sync is killed as it ends its second run, which is the last seed's.
    program = """
import os, mlflow
from noughts.experiment.project import Project
from noughts.tracking.sync import sync
ended, end = [], mlflow.MlflowClient.set_terminated
def end_or_die(*arguments, **options):
    ended.append(os._exit(9) if ended else end(*arguments, **options))
mlflow.MlflowClient.set_terminated = end_or_die
sync(Project.find())
"""
    run(sys.executable, "-c", program, cwd=project.root, status=9)
    client, begun = open_store(project.root)
    assert [one.info.status for one in begun] == ["RUNNING", "FINISHED", "RUNNING"]
    sync(project)
    *finished, _ = open_store(project.root)[1]
    assert [one.info.run_id for one in finished] == [one.info.run_id for one in begun]
    assert {one.info.status for one in finished} == {"FINISHED"}
    assert len(client.get_metric_history(finished[1].info.run_id, "grade/score")) == 2
    assert len(finished[0].outputs.model_outputs) == 1
    assert len(client.search_logged_models([finished[0].info.experiment_id])) == 1


def test_a_deleted_run_stays_gone_even_after_garbage_collection(project):
    sync(project)
    client, (a, _) = open_store(project.root)
    client.delete_run(a.info.run_id)
    assert sync(project) == "MLflow is up to date."
    collect_garbage(project.root)
    assert len(client.search_runs([a.info.experiment_id], run_view_type=ViewType.ALL)) == 1
    publish(project, "b", alpha=1)
    sync(project)
    assert {one.data.tags["entry"] for one in open_store(project.root)[1]} == {"b"}


def test_a_database_restored_from_a_copy_gets_the_newer_results(project, tmp_path):
    sync(project)
    backup = shutil.copy(project.root / "mlflow.db", tmp_path / "backup.db")
    publish(project, "a", alpha=2)
    sync(project)
    shutil.copy(backup, project.root / "mlflow.db")
    assert sync(project) == "Added 1 to MLflow's runs: a."
    new, old, _ = open_store(project.root)[1]
    assert (new.data.params, new.data.tags["current"]) == ({"alpha": "2"}, "true")
    assert old.data.tags["current"] == "false"


def files_in(folder):
    return {file.relative_to(folder) for file in folder.rglob("*") if file.is_file()}


def test_lost_files_are_restored_and_the_users_own_are_kept(project, use_store):
    publish_seeds(project, "a")
    sync(project)
    client, (a, _, second, b) = open_store(project.root)
    artifacts = project.root / "mlartifacts"
    before = files_in(artifacts)
    shutil.rmtree(artifacts)
    assert sync(project) == "Restored the lost files of a, b."
    assert files_in(artifacts) == before
    use_store(project.root)
    assert len(mlflow.pyfunc.load_model(f"runs:/{a.info.run_id}/model").predict(CORNER)) == 1

    client.log_text(b.info.run_id, "Edited", "note.txt")
    (artifacts / second.info.run_id / "artifacts/model.npz").unlink()
    assert sync(project) == "Restored the lost files of a."
    assert files_in(artifacts) == before
    assert mlflow.artifacts.load_text(f"runs:/{b.info.run_id}/note.txt") == "Edited"


def test_a_model_has_the_figures_of_the_seed_that_it_holds(project):
    publish_seeds(project, "a")
    sync(project)
    client, (a, first, _, _) = open_store(project.root)
    model = model_of(client, a)
    assert a.data.metrics["grade/unbeatable"] == 0.5
    assert {metric.key: metric.value for metric in model.metrics} == first.data.metrics
    assert (first.data.metrics["grade/unbeatable"], model.params) == (0, {"seed": "1"})
    assert len(client.get_metric_history(first.info.run_id, "grade/score")) == 2


def test_children_have_their_entry_and_come_after_their_parent(project):
    publish_seeds(project, "a")
    sync(project)
    client, (a, *_) = open_store(project.root)
    found = client.search_runs([a.info.experiment_id], "tags.entry = 'a' and tags.current = 'true'")
    assert [one.data.tags["level"] for one in found] == ["entry", "seed", "seed"]


def test_a_model_requires_what_its_agent_imports(project, use_store):
    source = "import json\nimport torch.nn\n\ndef move(position):\n    from sklearn import svm\n"
    publish(project, "a", code_agent(source))
    publish(project, "b", "perfect")
    sync(project)
    use_store(project.root)
    own, built_in = (
        mlflow.artifacts.load_text(f"runs:/{one.info.run_id}/model/requirements.txt")
        for one in open_store(project.root)[1]
    )
    for package in ("torch", "scikit-learn"):
        assert f"{package}=={metadata.version(package).partition('+')[0]}" in own.splitlines()
    assert "py-landlock" in own
    assert "torch" not in built_in


def test_a_model_has_one_small_copy_of_the_library_and_plays_without_noughts(project, tmp_path):
    publish(project, "a", code_agent("def move(position):\n    return position.legal[-1]\n"))
    publish(project, "b", "perfect")
    sync(project)
    copies = list(project.root.glob("mlartifacts/**/noughts.*"))
    assert len(copies) == 2
    assert copies[0].stat().st_size < 300_000
    program = """
import importlib.util, os, sys, mlflow, pandas
sys.path[:] = [at for at in sys.path if not os.path.isfile(os.path.join(at, "noughts/api.py"))]
os.makedirs("noughts", exist_ok=True)
assert importlib.util.find_spec("noughts").origin is None
for run_id in sys.argv[1:]:
    model = mlflow.pyfunc.load_model(f"runs:/{run_id}/model")
    print(*model.predict(pandas.DataFrame({"board": ["x........", "xxxoo...."]})))
"""
    ids = [one.info.run_id for one in open_store(project.root)[1]]
    uri = f"sqlite:///{project.root}/mlflow.db"
    done = run(sys.executable, "-c", program, *ids, cwd=tmp_path, MLFLOW_TRACKING_URI=uri)
    assert done.stdout.splitlines() == ["8 None", "4 None"]


def test_an_experiments_run_is_named_after_it(project, monkeypatch):
    sync(project)
    # `dvc exp run --temp` works in a copy under .dvc, with these variables set.
    folder = project.root / ".dvc/tmp/exps/copy"
    folder.mkdir(parents=True)
    with monkeypatch.context() as experiment:
        experiment.setenv("DVC_ROOT", str(project.root))
        experiment.setenv("DVC_EXP_NAME", "bold")
        copy = write_params(folder, tabular={"a": {}})
        publish_seeds(copy, "a", alpha=0.9)
        sync(copy)
    bold = ["a:seed=1@bold", "a:seed=2@bold", "a@bold"]
    assert names(project.root) == ["a", *bold, "b"]
    assert len(find_group("a@bold", project).seeds) == 2

    # Without --temp, the experiment's result becomes the project's own.
    with monkeypatch.context() as experiment:
        experiment.setenv("DVC_EXP_NAME", "timid")
        publish(project, "b", alpha=0.01)
    sync(project)
    runs = open_store(project.root)[1]
    assert [one.info.run_name for one in runs if one.data.tags["current"] == "true"] == [
        "a",
        "b@timid",
    ]
    assert names(project.root)[1:5] == [*bold, f"b (old {runs[4].info.run_id[:6]})"]


def test_a_renamed_entrys_run_is_named_as_old(project):
    sync(project)
    renamed = write_params(project.root, tabular={"b": {}, "c": {}})
    publish(renamed, "c")
    sync(renamed)
    a = open_store(project.root)[1][0]
    assert names(project.root) == [f"a (old {a.info.run_id[:6]})", "b", "c"]


def test_the_experiment_can_be_named(project, monkeypatch):
    sync(project)
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "thesis")
    assert "Added 2" in sync(project)
    assert names(project.root, "thesis") == names(project.root) == ["a", "b"]
    client, (a, _) = open_store(project.root, "thesis")
    assert find_group(a.info.run_id, project).seeds[0]["grade/score"] == 1

    client.delete_experiment(client.create_experiment("abandoned"))
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "abandoned")
    with pytest.raises(NoughtsError, match="has been deleted"):
        sync(project)
    assert client.get_experiment_by_name("abandoned").lifecycle_stage == "deleted"


def test_runs_and_registered_models_follow_a_moved_folder(project, tmp_path, use_store):
    publish(project, "a", "perfect", alpha=0.5)
    sync(project)
    client, (a, _) = open_store(project.root)
    model = model_of(client, a)
    use_store(project.root)
    client.create_registered_model("best")
    client.create_model_version("best", model.model_uri, model_id=model.model_id)
    folder = project.root
    for name in ("déjà vu", "once more"):
        folder = folder.rename(tmp_path / name)
        use_store(folder)
        # This process has cached where the run's files were.
        assert noughts("track", cwd=folder).stdout == "MLflow is up to date.\n"
        assert mlflow.artifacts.load_text(f"runs:/{a.info.run_id}/note.txt") == "a"
    assert mlflow.pyfunc.load_model("models:/best/1").predict(CORNER) == ["4"]
    assert not project.root.exists()


def test_a_copy_of_a_project_writes_nothing_into_the_original(project, tmp_path):
    sync(project)
    before = files_in(project.root)
    copy = Project(shutil.copytree(project.root, tmp_path / "copy"))
    for alpha in (1, 2):
        publish(copy, "a", alpha=alpha)
        sync(copy)
    assert files_in(project.root) == before
    shutil.rmtree(project.root)
    assert sync(copy) == "MLflow is up to date."
    client, runs = open_store(copy.root)
    assert [len(client.list_artifacts(one.info.run_id)) for one in runs] == [2, 2, 2, 2]


def test_a_store_of_the_first_release_keeps_its_runs_and_gets_no_second_ones(tmp_path, use_store):
    with tarfile.open(ROOT / "tests/released/965b5a8/project.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    client, before = open_store(tmp_path)
    (q,) = (one for one in before if one.info.run_name == "q")
    client.update_run(q.info.run_id, name="q, my favourite")
    assert sync(Project(tmp_path)) == "MLflow is up to date."
    after = open_store(tmp_path)[1]
    assert {one.info.run_id for one in after} == {one.info.run_id for one in before}
    q = client.get_run(q.info.run_id)
    assert (q.info.run_name, q.data.tags["entry"]) == ("q, my favourite", "q")
    assert model_of(client, q).tags["current"] == "true"

    shutil.rmtree(tmp_path / "mlartifacts" / q.info.run_id)
    assert sync(Project(tmp_path)) == "Restored the lost files of q."
    use_store(tmp_path)
    assert len(mlflow.pyfunc.load_model(f"runs:/{q.info.run_id}/model").predict(CORNER)) == 1
