"""`noughts init` from a wheel, and a user's work in the project. Each test gets a copy of it."""

import os
import shutil
import subprocess
import sys

import pytest

import data_samples as samples
from noughts.experiment.check import Checked
from noughts.experiment.project import Project
from noughts.experiment.results import built_results
from noughts.experiment.sections import SECTIONS
from support import (
    ALWAYS_RUN,
    ROOT,
    commit,
    edit,
    environment,
    noughts,
    outputs,
    posix_only,
    repro,
    run,
    runs,
    tracing,
    undeclared_code,
    unpacked_wheel,
    write_params,
)

pytestmark = pytest.mark.slow

AGENT = """import noughts
from helper import WEIGHTS
class Mine:
    def learn(self):
        noughts.match("perfect", "random", games=2)
    def probabilities(self, position):
        return WEIGHTS
"""
PARAMS = {
    "datasets": {"mine": {"kind": "file", "source": "imports/mes données.csv"}},
    "tabular": {
        "q": {"algorithm": "q_learning", "opponent": "models/self", "episodes": 500, "alpha": 0.1}
    },
    "custom": {"own": {"source": "agents/own.py"}},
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
    (folder / "imports").mkdir()
    (folder / "imports/mes données.csv").write_text(samples.text(*samples.moves()[:2]))
    run("dvc", "add", "imports/mes données.csv", cwd=folder)
    repro(folder, **tracing(folder.parent))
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
    assert files("a")["dvc.yaml"] == (ROOT / "dvc.yaml").read_bytes()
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
    assert "Your own agents/own.py" in (project / "reports/index.html").read_text("utf-8")


def test_editing_what_an_agent_imports_runs_its_stages_even_from_a_subfolder(project):
    (project / "agents/helper.py").write_text("WEIGHTS = range(1, 10)")
    ran = repro(project / "agents", "../dvc.yaml:tournaments@duel")
    assert ran == {"sources", "own", "lineups", "duel"}


def test_an_own_agent_depends_on_the_code_that_it_reaches_through_the_api(built, project):
    missing = undeclared_code(built, built.parent)
    assert (missing["own"], missing["mine"]) == (set(), set())
    edit(project / "src/noughts/evaluate/sampled/referee.py")
    assert repro(project) - ALWAYS_RUN == {"check", "own"}


@posix_only
def test_a_stage_that_is_killed_or_out_of_disk_leaves_nothing_wrong(project):
    import resource

    before, stage = outputs(project), [sys.executable, "-m", "pipeline", "enumerate"]
    full = subprocess.run(
        stage,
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
    with subprocess.Popen(stage, cwd=project, env=environment()) as process:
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
    assert repro(folder, "tabular@renamed") == {"check", "sources", "renamed"}
    built = {result.name for result in built_results(Project(folder))}
    assert built & {"q", "renamed"} == {"renamed"}
