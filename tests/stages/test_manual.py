"""Every command in the README and the docs, in a project that was made as they say."""

import re
import shutil
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from manual import PAGES, block_with, blocks, follow
from noughts.experiment.check import Checked
from noughts.experiment.project import Project
from noughts.experiment.results import Record
from noughts.games.record import GameRecord
from support import ALWAYS_RUN, ROOT, commit, posix_only, repro, runs, write_params

pytestmark = pytest.mark.slow

LEARNER = {"algorithm": "q_learning", "opponent": "models/self", "episodes": 5000, "alpha": 0.1}
LEARNER |= {"snapshots": 2}
BRIEF_SELF_PLAY = {"generations": 1, "games": 2, "simulations": 5}
BRIEF_SELF_PLAY |= dict.fromkeys(("rating_games", "baseline_games", "start_games"), 2)
NAMES = "q_learning", "q_learning_classic", "quick_q", "quick_sarsa"
BOT = f"""#!{sys.executable} -IS
while True:
    input()
    print([input() for _ in range(int(input()))][0], flush=True)
"""
STUDENT = """def move(position):
    return position.legal[0]
"""
IDENTITY = {
    f"GIT_{who}_{what}": "test@example.invalid"
    for who in ("AUTHOR", "COMMITTER")
    for what in ("NAME", "EMAIL")
}
# The blocks that have a test of their own below.
SET_UP, INIT, SWEEP, SHARE = map(
    block_with, ("python make.py test", "noughts init lab", "dvc exp run --temp", "dvc remote add")
)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual") / "lab"
    follow(INIT, folder.parent, skip={"dvc repro"})
    entries = {name: dict(LEARNER) for name in NAMES}
    entries["symmetry"] = LEARNER | {"grid": {"symmetry": [False, True]}}
    write_params(folder, tabular=entries)
    follow(INIT.partition("cd lab\n")[2], folder)
    commit(folder)
    return folder


@pytest.fixture
def project(built, tmp_path):
    return shutil.copytree(built, tmp_path / "lab", symlinks=True)


@posix_only
@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name
)
def test_the_commands_of_a_page(project, page):
    for name in ("v1", "v2", "v3"):
        (project / name).write_text(BOT)
        (project / name).chmod(0o755)
    (project / "submissions").mkdir()
    for name in ("one", "two"):
        (project / f"submissions/{name}.py").write_text(STUDENT)
    for name, code in re.findall(
        r"as `(agents/\S+)`:\n\n```python\n(.*?)```", page.read_text("utf-8"), re.S
    ):
        (project / name).write_text(code)
    (project / "reports/tournaments/ultimate_league").mkdir(parents=True)
    game = GameRecord(("44", "33"), "ultimate", "a", "b")
    (project / "reports/tournaments/ultimate_league/games.txt").write_text(game.line() * 3)
    if page.name == "play.md":
        write_params(project, **Project(project).params | {"tournaments": {"ultimate_league": {}}})
    if page.name == "ultimate.md":
        (entry,) = (block for block in blocks(page, "yaml") if "challenger:" in block)
        challenger = YAML(typ="safe").load(entry)["selfplay"]["challenger"] | BRIEF_SELF_PLAY
        write_params(project, **Project(project).params | {"selfplay": {"challenger": challenger}})
    # The fixture has run it.
    done = {"dvc repro"} if page.name != "pipeline.md" else set()
    for block in blocks(page):
        if block not in (SET_UP, INIT, SWEEP, SHARE):
            follow(block, project, skip=done)


@posix_only
def test_the_set_up_command_builds_what_is_missing(project):
    shutil.copy(ROOT / "make.py", project)
    (project / "pyproject.toml").touch()
    # An installed .venv, which hands over to the one that runs this test.
    (project / ".venv/bin").mkdir(parents=True)
    for name in ("python", "dvc"):
        program = Path(sys.executable).with_name(name)
        (project / ".venv/bin" / name).write_text(f'#!/bin/sh\nexec "{program}" "$@"\n')
        (project / ".venv/bin" / name).chmod(0o755)
    (project / ".venv/installed").touch()

    def make():
        # The block's other command is the one that runs this test.
        return follow(SET_UP, project, skip={"python make.py test"})["python make.py"]

    (project / "models/quick_q/model.npz").unlink()
    assert "tabular@quick_q" in make()
    assert (project / "models/quick_q/model.npz").is_file()


def test_sweeps_run_their_snapshot_and_land_in_the_one_store(project):
    queueing, running = SWEEP.split("dvc exp run --run-all")
    relative = {"MLFLOW_TRACKING_URI": "sqlite:///mlflow.db", **IDENTITY}
    follow(queueing, project, **relative)
    (project / "pipeline.py").write_text("raise SystemExit('the live code ran')")
    *_, compared, table = follow(f"dvc exp run --run-all{running}", project, **relative).values()
    found = {r.data.tags.get("dvc_experiment"): r for r in runs(project, "q_learning")}
    alphas = {name: run.data.params["alpha"] for name, run in found.items()}
    assert alphas == {None: "0.1", "bold": "0.9", "timid": "0.01"}
    assert (project / "mlartifacts" / found["timid"].info.run_id / "artifacts/model.npz").is_file()
    assert f"{found['bold'].data.metrics['grade/optimal_move_rate']:.4f}" in compared
    assert max(map(len, table.splitlines())) < 160


def test_push_and_pull_restore_a_clone_with_its_runs(project, tmp_path):
    follow(SHARE, project, **IDENTITY)
    assert repro(tmp_path / "copy") == ALWAYS_RUN
    (restored,) = runs(tmp_path / "copy", "quick_q")
    assert restored.data.metrics.items() >= Record.load(project / "models/quick_q").metrics.items()


def test_the_entries_in_the_docs_are_valid(project):
    params = YAML(typ="safe").load(ROOT / "params.yaml")
    shutil.copytree(ROOT / "examples", project / "examples", dirs_exist_ok=True)
    for name in ("agents/centrist.py", "imports/games.txt", "imports/games.csv"):
        (project / name).parent.mkdir(exist_ok=True)
        (project / name).touch()
    sections = {"algorithm": "tabular", "net": "search", "kind": "datasets", "source": "custom"}
    for page in set(PAGES) - {ROOT / "docs/architecture.md"}:
        for block in blocks(page, "yaml"):
            for name, entry in YAML(typ="safe").load(block).items():
                if name in params:
                    params[name] |= entry
                else:
                    params[next(sections[key] for key in sections if key in entry)][name] = entry
    assert {"models/big_ppo", "models/bold"} <= Checked(
        write_params(project, **params)
    ).entries.keys()


def test_every_link_leads_somewhere():
    for page in PAGES:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            text = (page.parent / file if file else page).read_text("utf-8", "replace")
            headings = re.findall(r"(?m)^#+ (.*)", text.lower())
            anchors = [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]
            assert anchor in ("", *anchors), f"{page.name} links to {file}#{anchor}"
