"""`noughts upgrade`, on a project that release 965b5a8 made."""

import io
import shutil
import subprocess
import tarfile

import pytest

from noughts.scaffold.sources import library_files
from support import ALWAYS_RUN, ROOT, commit, edit, noughts, repro, run, runs, write_params

pytestmark = pytest.mark.slow

LEARNER = {"algorithm": "q_learning", "opponent": "models/self", "episodes": 2000}
OLD_FILE = "src/noughts/tictactoe/settings.py"


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    archive = subprocess.run(["git", "archive", "965b5a8"], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip("This copy of the repository has no history.")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    noughts("init", "project", "--small", cwd=folder, PYTHONPATH=str(folder / "src"))
    assert (folder / "project" / OLD_FILE).is_file()
    return folder / "project"


@pytest.fixture
def project(made, tmp_path):
    return shutil.copytree(made, tmp_path / "project")


def test_it_gets_this_code_and_keeps_its_params_edits_results_and_runs(project):
    write_params(project, tabular={"q": LEARNER})
    repro(project, "tabular@q")
    noughts("track", cwd=project)
    (project / "src/noughts/mine.py").write_text("MINE = 1\n")
    (project / ".gitignore").write_text("/notes\n" + (project / ".gitignore").read_text())
    commit(project)
    params, table = (
        (project / "params.yaml").read_text(),
        noughts("export", "q", cwd=project).stdout,
    )

    assert "Upgraded" in noughts("upgrade", cwd=project).stdout
    differing = [
        at
        for at, file in library_files().items()
        if (project / at).read_bytes() != file.read_bytes()
    ]
    assert [file.name for file in differing] == [".gitignore"]
    assert (project / ".gitignore").read_text() == "/notes\n" + (ROOT / ".gitignore").read_text()
    assert (project / "src/noughts/mine.py").is_file()
    assert not (project / OLD_FILE).exists()
    assert (project / "params.yaml").read_text() == params
    assert "up to date" in noughts("upgrade", cwd=project).stdout

    first = runs(project, "q")[0].info.run_id
    assert "q" in repro(project)
    assert repro(project) == ALWAYS_RUN
    assert noughts("export", "q", cwd=project).stdout == table
    assert runs(project, "q")[0].info.run_id == first


def test_an_edit_that_clashes_stops_it_until_the_user_decides(project):
    edit(project / OLD_FILE)
    assert "Commit your changes first" in noughts("upgrade", cwd=project, status=2).stderr
    edited = commit(project)
    assert f"edits to {OLD_FILE}" in noughts("upgrade", cwd=project, status=2).stderr
    assert run("git", "status", "--porcelain", cwd=project).stdout == ""
    assert run("git", "rev-parse", "HEAD", cwd=project).stdout.strip() == edited

    noughts("upgrade", "--overwrite", cwd=project)
    assert not (project / OLD_FILE).exists()
    assert "# An edit." in run("git", "show", f"HEAD~:{OLD_FILE}", cwd=project).stdout
