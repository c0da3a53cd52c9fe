"""No entry deletes a user's files, and `noughts clean` removes only what removed entries left."""

import shutil
import sys

import pytest
from ruamel.yaml import YAML

from noughts.cli.clean import clean
from noughts.experiment.check import Checked
from noughts.experiment.outputs import protect_users_files
from noughts.support.errors import NoughtsError
from support import run, write_params

pytestmark = pytest.mark.slow

LEARNER = {"algorithm": "sarsa", "opponent": "models/self"}
# It writes a result as the training stage does, with no training.
STAGE = """import sys
from noughts.experiment.project import Project
from noughts.experiment.dvc_plots import write_curves
from noughts.experiment.results import Record, publishing
project, name = Project.find(), sys.argv[1]
record = Record(name, "agent", "tabular", "tictactoe", {}, {"grade/unbeatable": 1.0})
record.add_point(1, {"grade/optimal_move_rate": 0.5})
with publishing(project, project.model(name), record, ("grade/*",)) as folder:
    (folder / "runs").mkdir()
    (folder / "runs/table.csv").write_text("table")
    (folder / "model.npz").write_text(name)
write_curves(project, project.model(name), "grade/optimal_move_rate")
"""
PIPELINE = """stages:
  tabular:
    foreach: ${tabular}
    do:
      cmd: python stage.py ${key}
      params: ["tabular.${key}"]
      outs: ["models/${key}", "reports/curves/${key}.csv"]
      metrics:
        - reports/metrics/${key}.json: {cache: false}
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    write_params(folder, tabular={"kept": dict(LEARNER), "old": dict(LEARNER)})
    (folder / "stage.py").write_text(STAGE)
    (folder / "dvc.yaml").write_text(PIPELINE)
    (folder / ".dvc").mkdir()
    (folder / ".dvc/config").write_text("[core]\nno_scm=true\nanalytics=false\ncheck_update=false")
    run(sys.executable, "-m", "dvc", "repro", cwd=folder)
    return folder


@pytest.fixture
def folder(built, tmp_path, monkeypatch):
    shutil.copytree(built, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def with_entries(folder, *names, **sections):
    return write_params(folder, tabular={name: dict(LEARNER) for name in names}, **sections)


def put(folder, path, text="mine"):
    (folder / path).parent.mkdir(parents=True, exist_ok=True)
    (folder / path).write_text(text)


def files(folder):
    found = [path for path in folder.rglob("*") if path.is_file()]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


@pytest.mark.parametrize(
    ("path", "text", "named"),
    [
        ("models/new/weights.pt", "mine", "tabular.new: its result would replace models/new,"),
        ("models/new/record.json", '{"name": "new"}', "models/new,"),
        ("models/new", "mine", "models/new,"),
        ("reports/metrics/new.json", '{"accuracy": 0.9}', "reports/metrics/new.json"),
        ("reports/curves/new.csv", "step,loss\n1,0.5\n", "reports/curves/new.csv"),
        ("data/games/mine.csv", "mine", "datasets.games: its result would replace data/games,"),
        ("reports/tournaments/cup/notes.txt", "mine", "tournaments.cup: its result would"),
    ],
)
def test_a_new_entry_is_refused_where_the_user_has_files(folder, path, text, named):
    others = {"datasets": {"games": {"source": "models/random"}}, "tournaments": {"cup": {}}}
    project = with_entries(folder, "kept", "new", **others)
    Checked(project)
    put(folder, path, text)
    with pytest.raises(NoughtsError) as error:
        Checked(project)
    assert named in str(error.value)


def test_a_copy_of_a_result_is_the_users(folder):
    shutil.copytree(folder / "models/kept", folder / "models/backup")
    with pytest.raises(NoughtsError, match="models/backup"):
        protect_users_files(with_entries(folder, "backup"))


def test_a_damaged_result_is_ours_but_a_new_folder_in_its_place_is_not(folder):
    project = with_entries(folder, "old")
    put(folder, "models/old/record.json", "{")
    put(folder, "reports/metrics/old.json", "{")
    protect_users_files(project)
    (folder / "models/old/record.json").unlink()
    protect_users_files(project)
    shutil.rmtree(folder / "models/old")
    put(folder, "models/old/weights.pt")
    with pytest.raises(NoughtsError, match="models/old"):
        protect_users_files(project)


def test_a_whole_result_is_known_without_the_lock(folder):
    project = with_entries(folder, "old")
    (folder / "dvc.lock").unlink()
    protect_users_files(project)
    put(folder, "models/old/notes.txt")
    with pytest.raises(NoughtsError, match=r"models/old/notes\.txt"):
        protect_users_files(project)


def test_clean_removes_all_of_a_removed_entry_and_nothing_else(folder, capsys):
    with_entries(folder, "kept")
    stopped = ".noughts/checkpoints/old-0123456789abcdef"
    put(folder, f"{stopped}/3.npz")
    put(folder, ".noughts/checkpoints/kept-0123456789abcdef/3.npz")
    put(folder, "models/mine/weights.pt")
    put(folder, "reports/metrics/mine.json", "{}\n")
    shutil.copytree(folder / "models/old", folder / "models/backup")
    before = files(folder)
    going = ["models/old", "reports/metrics/old.json", "reports/curves/old.csv", stopped]
    said = [*going, "the stage tabular@old from dvc.lock"]

    clean(dry_run=True)
    assert capsys.readouterr().out.splitlines() == [f"Would remove {what}" for what in said]
    assert files(folder) == before

    clean()
    assert capsys.readouterr().out.splitlines() == [f"Removed {what}" for what in said]
    assert not any((folder / path).exists() for path in going)
    before["dvc.lock"] = before["dvc.lock"].partition(b"  tabular@old:")[0]
    assert files(folder) == {
        path: content for path, content in before.items() if not path.startswith(tuple(going))
    }
    clean()
    assert capsys.readouterr().out == "There is nothing to remove.\n"


@pytest.mark.parametrize("missing", ["dvc.lock", "models/old/record.json"])
def test_clean_keeps_what_the_user_added_or_edited(folder, capsys, missing):
    with_entries(folder, "kept")
    (folder / missing).unlink()
    mine = ["models/old/model.npz", "models/old/notes.txt", "reports/metrics/old.json"]
    for path in mine:
        put(folder, path)
    clean()
    assert sorted(path for path in files(folder) if "/old" in path) == mine
    assert "Kept models/old/notes.txt" in capsys.readouterr().out


def test_clean_keeps_the_outputs_of_an_entry_that_moved_to_another_map(folder):
    with_entries(folder, "kept", deep_rl={"old": {}})
    before = files(folder).keys()
    clean()
    assert files(folder).keys() == before
    assert list(YAML().load(folder / "dvc.lock")["stages"]) == ["tabular@kept"]


def test_clean_keeps_a_result_that_an_entry_reads(folder, capsys):
    reader = {"kind": "file", "source": "models/old/runs/table.csv"}
    with_entries(folder, "kept", datasets={"rows": reader})
    before = files(folder)
    clean()
    assert files(folder) == before
    assert "Kept models/old: an entry still names it." in capsys.readouterr().out


def test_clean_takes_no_misspelt_map_for_a_removed_one(folder):
    params = folder / "params.yaml"
    params.write_text(params.read_text().replace("tabular:", "tabluar:"))
    with pytest.raises(NoughtsError, match="Did you mean 'tabular'"):
        clean()
