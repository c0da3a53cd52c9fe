"""`noughts init` from a wheel, and a user's work in the project. Each test gets a copy of it."""

import os
import shutil
import subprocess
import sys

import pytest

import data_samples as samples
from noughts.experiment.check import Checked
from noughts.experiment.project import Project
from noughts.experiment.results import Record, built_results
from noughts.experiment.sections import SECTIONS
from support import (
    ROOT,
    commit,
    environment,
    noughts,
    outputs,
    posix_only,
    repro,
    run,
    runs,
    stage,
    unpacked_wheel,
    write_params,
)

pytestmark = pytest.mark.slow

AGENT = """import noughts
open(".env").read()
from helper import WEIGHTS
class Mine:
    def learn(self):
        noughts.match("perfect", "random", games=2)
    def probabilities(self, position):
        return WEIGHTS
"""
COPIER = """class Copier:
    def learn(self, dataset):
        yield 1, {"rows": len(dataset)}
    def move(self, position):
        return position.legal[0]
"""
PARAMS = {
    "datasets": {"mine": {"kind": "file", "source": "imports/mes données.csv"}},
    "tabular": {
        "q": {"algorithm": "q_learning", "opponent": "models/self", "episodes": 500, "alpha": 0.1}
    },
    "custom": {"own": {"source": "agents/own.py", "deps": ["agents/helper.py", "agents/.env"]}},
    "tournaments": {"duel": {"players": ["own", "random"]}},
}
NO_IDENTITY = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_SYSTEM": os.devnull}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A wheel's files, read-only."""
    site = unpacked_wheel(tmp_path_factory.mktemp("installed"))
    for path in site.rglob("*"):
        path.chmod(0o555 if path.is_dir() else 0o444)
    return {"PYTHONPATH": str(site), **NO_IDENTITY}


@pytest.fixture(scope="module")
def built(tmp_path_factory, installed):
    folder = tmp_path_factory.mktemp("own") / "my project"
    noughts("init", folder.name, cwd=folder.parent, **installed)
    write_params(folder, **PARAMS)
    (folder / "agents/own.py").write_text(AGENT)
    (folder / "agents/helper.py").write_text("WEIGHTS = [1] * 9")
    (folder / "agents/.env").write_text("TOKEN=secret")
    (folder / "imports").mkdir()
    (folder / "imports/mes données.csv").write_text(samples.text(*samples.moves()[:2]))
    run("dvc", "add", "imports/mes données.csv", cwd=folder)
    repro(folder)
    commit(folder)
    return folder


@pytest.fixture
def project(built, tmp_path):
    return shutil.copytree(built, tmp_path / built.name, symlinks=True)


def test_init_from_a_wheel_makes_what_the_checkout_makes(tmp_path, installed):
    def files(name):
        assert run("git", "status", "--porcelain", cwd=tmp_path / name).stdout == ""
        listed = run("git", "ls-files", cwd=tmp_path / name).stdout.split()
        assert all((tmp_path / name / file).stat().st_mode & 0o200 for file in listed)
        return {file: (tmp_path / name / file).read_bytes() for file in listed}

    noughts("init", "a", "--small", cwd=tmp_path, **installed)
    noughts("init", "b", "--small", cwd=tmp_path)
    assert files("a") == files("b")
    assert len(files("a")) <= 25
    assert b"src/" not in files("a")["dvc.yaml"]
    small = Project(tmp_path / "a")
    Checked(small)
    assert all(small.names(section) for section in SECTIONS)


@pytest.mark.parametrize("size", [[], ["--small"]])
def test_init_for_tictactoe_has_no_ultimate_stage(tmp_path, size):
    noughts("init", ".", "--game", "tictactoe", *size, cwd=tmp_path)
    entries = Checked(Project(tmp_path)).entries.values()
    assert {entry.game for entry in entries} - {None} == {"tictactoe"}
    assert {"q_learning", "mlp", "round_robin"} <= {entry.name for entry in entries}
    assert "ultimate" not in run("dvc", "stage", "list", "--name-only", cwd=tmp_path).stdout
    tracked = run("git", "ls-files", "data", "models", cwd=tmp_path).stdout.split()
    assert tracked == ["data/README.md", "models/README.md"]


def test_init_overwrites_nothing(tmp_path):
    (tmp_path / "params.yaml").write_text("mine")
    assert "already has params.yaml" in noughts("init", ".", cwd=tmp_path, status=2).stderr
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [
        ("params.yaml", "mine")
    ]


def test_an_own_agent_and_own_data_are_tracked_like_ours(project):
    assert runs(project, "own")[0].data.metrics["grade/win_rate_x"] == pytest.approx(737 / 1260)
    assert runs(project, "duel")[0].data.metrics["score/own"] == pytest.approx(0.5)
    assert runs(project, "mine")[0].data.metrics["data/rows"] == samples.moves()[2]["rows"]
    assert "It is your own agents/own.py" in (project / "reports/index.html").read_text("utf-8")


def test_editing_what_an_agent_imports_runs_its_stages_even_from_a_subfolder(project):
    (project / "agents/helper.py").write_text("WEIGHTS = range(1, 10)")
    ran = repro(project / "agents", "../dvc.yaml:tournaments@duel")
    assert ran == {"own_files", "own", "lineups", "duel"}


def test_only_declared_files_are_copied_and_never_hidden_ones(built):
    assert sorted(file.name for file in (built / "models/own/code").iterdir()) == [
        "helper.py",
        "own.py",
    ]


@pytest.mark.parametrize(
    ("code", "missing"),
    [
        (
            "def move(position): return open('notes/order.txt').read() and position.legal[0]",
            "notes/order.txt",
        ),
        (
            "import sys\nsys.path.append('notes')\n"
            "from far import move as _m\ndef move(p): return _m(p)",
            "notes/far.py",
        ),
        ("import os\nos.listdir('notes')\ndef move(position): return position.legal[0]", "notes"),
    ],
)
def test_whatever_else_it_reads_stops_it_with_the_line_to_add(tmp_path, code, missing):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes/order.txt").write_text("4")
    (tmp_path / "notes/far.py").write_text("def move(position): return position.legal[0]")
    (tmp_path / "mine.py").write_text(code)
    write_params(tmp_path, custom={"mine": {"source": "mine.py"}})
    assert f'deps: ["{missing}"]' in stage(tmp_path, "custom", "mine", status=2).stderr
    assert not (tmp_path / "models/mine").exists()


def test_a_custom_entry_takes_a_dataset_and_follows_it(project):
    (project / "agents/copier.py").write_text(COPIER)
    params = Project(project).params
    params["custom"]["copier"] = {"source": "agents/copier.py", "dataset": "data/games"}
    params["datasets"]["games"] = {"source": "models/perfect", "games": 3}
    write_params(project, **params)
    assert repro(project) >= {"games", "copier"}
    assert Record.load(project / "models/copier").metrics["train/rows"] == 27

    params["datasets"]["games"]["games"] = 5
    write_params(project, **params)
    refusal = run("dvc", "repro", "custom@copier", cwd=project, status=255).stderr
    assert "Run `dvc repro datasets@games` first" in refusal


def test_another_library_stops_the_build_until_the_project_is_upgraded(
    project, installed, tmp_path
):
    site = shutil.copytree(
        installed["PYTHONPATH"], tmp_path / "site", copy_function=shutil.copyfile
    )
    with (site / "noughts/evaluate/learning.py").open("a") as file:
        file.write("# A newer Noughts.\n")
    newer = {"PYTHONPATH": str(site)}
    refusal = run("dvc", "repro", "tabular@q", cwd=project, status=255, **newer).stderr
    assert "Run `noughts upgrade`" in refusal
    noughts("upgrade", cwd=project, **newer)
    assert "tabular@q" in run("dvc", "status", "tabular@q", cwd=project, **newer).stdout


@posix_only
def test_a_stage_that_is_killed_or_out_of_disk_leaves_nothing_wrong(project):
    import resource

    before, command = outputs(project), [sys.executable, "-m", "pipeline", "enumerate"]
    full = subprocess.run(
        command,
        cwd=project,
        env=environment(),
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)),
    )
    assert (full.returncode, "File too large" in full.stderr) == (2, True)
    assert outputs(project) == before
    assert not (project / ".git/index.lock").exists()

    shutil.rmtree(project / "data/positions")
    with subprocess.Popen(command, cwd=project, env=environment()) as process:
        while not any(project.glob("data/.positions.*.partial")):
            assert process.poll() is None
        process.kill()
    (project / "models/q/model.npz").write_bytes(b"PK cut short")
    repro(project, "enumerate", "tabular@q")
    assert outputs(project) == before


def test_a_zip_download_builds_and_a_renamed_entry_is_gone(project, tmp_path):
    folder = tmp_path / "download"
    shutil.copytree(project, folder, ignore=shutil.ignore_patterns(".git", "mlartifacts"))
    shutil.copy(ROOT / "make.py", folder)
    write_params(folder, **PARAMS | {"tabular": {"renamed": PARAMS["tabular"]["q"]}})
    run(sys.executable, "-c", "import make; make.init_git()", cwd=folder)
    assert repro(folder, "tabular@renamed") == {"check", "own_files", "renamed"}
    built = {result.name for result in built_results(Project(folder))}
    assert built & {"q", "renamed"} == {"renamed"}
