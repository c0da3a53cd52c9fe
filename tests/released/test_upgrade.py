"""`noughts upgrade`, on the projects that each release made."""

import io
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest
from ruamel.yaml import YAML

import noughts as api
from noughts.experiment.check import Checked
from noughts.experiment.project import Project
from noughts.scaffold.old_params import migrate_params
from noughts.scaffold.sources import library_files
from support import ALWAYS_RUN, ROOT, commit, edit, noughts, outputs, repro, run, runs

pytestmark = pytest.mark.slow

RELEASES = ("965b5a8", "f0fdeed")
OLD_FILE = "src/noughts/__init__.py"
# As the manual of f0fdeed had users write it, with a helper beside it.
GUIDE = """from typing import Literal, NamedTuple

from noughts.runtime.rng import Rng
from noughts.search.evaluator import Evaluator
from noughts.search.levels import LEVEL


class Flat(Evaluator):
    guide: Literal["flat"]

    def prepare(self, game, net):
        return Level(LEVEL)


class Level(NamedTuple):
    level: float

    def leaf_value(self, state, rng: Rng):
        return self.level
"""
OWN_STAGE = "\n  notes:\n    cmd: echo notes\n"


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """Each release's own `init`, filled with the results and the runs that it once built."""
    projects = {}
    for release in RELEASES:
        folder = tmp_path_factory.mktemp(release)
        archive = subprocess.run(["git", "archive", release], cwd=ROOT, capture_output=True)
        if archive.returncode:
            pytest.skip("This copy of the repository has no history.")
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            files.extractall(folder, filter="data")
        noughts("init", "project", "--small", cwd=folder, PYTHONPATH=str(folder / "src"))
        with tarfile.open(Path(__file__).with_name(release) / "project.tar.xz") as files:
            files.extractall(folder / "project", filter="data")
        commit(folder / "project")
        projects[release] = folder / "project"
    return projects


def copy_of(project, tmp_path):
    return shutil.copytree(project, tmp_path / "project")


@pytest.mark.parametrize("release", RELEASES)
def test_it_keeps_the_params_results_runs_and_added_files(made, release, tmp_path):
    project = copy_of(made[release], tmp_path)
    (project / "src/noughts/mine.txt").write_text("mine")
    (project / ".gitignore").write_text("/notes\n" + (project / ".gitignore").read_text())
    edit(project / "dvc.yaml", OWN_STAGE)
    commit(project)
    before = outputs(project)
    (first,) = (one.info.run_id for one in runs(project) if one.info.run_name == "q")
    entries = {key: list(value) for key, value in Project(project).params.items() if key != "seed"}

    assert "Upgraded" in noughts("upgrade", cwd=project).stdout
    assert run("git", "status", "--porcelain", cwd=project).stdout == ""
    assert not (project / "src").exists()
    assert (project / "agents/mine.txt").read_text() == "mine"
    ours = library_files()
    ours[".gitignore"] = b"/notes\n" + ours[".gitignore"]
    ours["dvc.yaml"] += OWN_STAGE.encode()
    assert {path: (project / path).read_bytes() for path in ours} == ours
    for path in ours:
        before.pop(project / path, None)
    assert outputs(project).items() >= {at: x for at, x in before.items() if at.exists()}.items()
    assert all(Project(project).names(section) == names for section, names in entries.items())
    assert "up to date" in noughts("upgrade", cwd=project).stdout

    assert repro(project, "tabular@q") >= {"check", "q"}
    assert noughts("export", "q", cwd=project).stdout == (project / "table.csv").read_text()
    noughts("track", cwd=project)
    assert runs(project, "q")[0].info.run_id == first


def test_own_agents_and_an_own_evaluator_are_carried_over(made, tmp_path, monkeypatch):
    project = copy_of(made["f0fdeed"], tmp_path)
    (project / "src/noughts/search/flat.py").write_text(GUIDE)
    (project / "src/noughts/search/levels.py").write_text("LEVEL = 0.0\n")
    flat = "{net: models/none, book: models/none, guide: flat, caution: 1}"
    params = (project / "params.yaml").read_text().replace("search: {}", f"search:\n  flat: {flat}")
    (project / "params.yaml").write_text(params)
    commit(project)
    noughts("upgrade", cwd=project)

    after = Project(project).params
    assert "# mine" in (project / "params.yaml").read_text()
    assert after["custom"]["mine"]["deps"] == ["agents/at.txt", "agents/helper.py"]
    assert after["search"]["flat"] == {
        **{"net": "models/none", "book": "models/none", "guide": "agents.flat:Flat"},
        **{"confidence_bound": 1, "deps": ["agents/levels.py"]},
    }
    assert repro(project, "custom@mine") - ALWAYS_RUN == {"check", "enumerate", "builtin", "mine"}
    monkeypatch.chdir(project)
    assert api.load_agent("big", "ultimate").move(api.new_game("ultimate")) == "88"


def test_an_edit_that_clashes_stops_it_until_the_user_decides(made, tmp_path):
    project = copy_of(made["965b5a8"], tmp_path)
    edit(project / OLD_FILE)
    assert "Commit your changes first" in noughts("upgrade", cwd=project, status=2).stderr
    edited = commit(project)
    assert f"edits to {OLD_FILE}" in noughts("upgrade", cwd=project, status=2).stderr
    assert run("git", "status", "--porcelain", cwd=project).stdout == ""
    assert run("git", "rev-parse", "HEAD", cwd=project).stdout.strip() == edited

    noughts("upgrade", "--overwrite", cwd=project)
    assert not (project / OLD_FILE).exists()
    assert "# An edit." in run("git", "show", f"{edited}:{OLD_FILE}", cwd=project).stdout


def test_it_never_downgrades(tmp_path):
    noughts("init", ".", "--small", cwd=tmp_path)
    (tmp_path / "noughts.version").write_text("99.0.0+abc\n")
    head = commit(tmp_path)
    assert "newer than the installed" in noughts("upgrade", cwd=tmp_path, status=2).stderr
    assert run("git", "rev-parse", "HEAD", cwd=tmp_path).stdout.strip() == head


@pytest.mark.parametrize("file", ["params.yaml", "small.yaml"])
@pytest.mark.parametrize("release", RELEASES)
def test_a_params_file_passes_the_check_once_it_is_migrated(tmp_path, release, file):
    shutil.copy(Path(__file__).with_name(release) / file, tmp_path / "params.yaml")
    shutil.copytree(ROOT / "agents", tmp_path / "agents")
    before = YAML(typ="safe").load(tmp_path / "params.yaml")
    migrate_params(tmp_path)
    names = {entry.name for entry in Checked(Project(tmp_path)).entries.values()}
    assert names == {name for key, entries in before.items() if key != "seed" for name in entries}
    assert migrate_params(tmp_path) == []
