"""Helpers for the tests that run real commands."""

import json
import os
import random
import re
import shutil
import socket
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from noughts.agents.builtin import load_builtin
from noughts.experiment.entries import Entry
from noughts.experiment.project import Project
from noughts.games.catalog import get_game, new_game
from noughts.learn.choices import LEARNERS
from noughts.learn.learner import Context
from noughts.support.files import digest

ROOT = Path(__file__).parent.parent
STARTUP = ROOT / "tests/startup/sitecustomize.py"
SHIPPED = Project(ROOT)
# These are cheap, and look for changes that DVC can't see.
ALWAYS_RUN = {"own_files", "contents", "track"}
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals, files or sh")


def environment(**extra):
    dropped = "MLFLOW_TRACKING", "PYTHONDONTWRITEBYTECODE"
    kept = {key: value for key, value in os.environ.items() if not key.startswith(dropped)}
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return {**kept, "PATH": path, "PYTHONIOENCODING": "utf-8", **extra}


def run(*command, cwd, status=0, stdin="", **variables):
    done = subprocess.run(
        command,
        cwd=cwd,
        env=environment(**variables),
        input=stdin,
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done


def noughts(*arguments, cwd, **options):
    return run(sys.executable, "-m", "noughts", *arguments, cwd=cwd, **options)


def noughts_json(*arguments, cwd):
    return json.loads(noughts(*arguments, "--json", cwd=cwd).stdout)


def stage(folder, *words, **options):
    """Runs one stage of the checkout's pipeline, without DVC."""
    return run(
        sys.executable, "-m", "pipeline", *words, cwd=folder, PYTHONPATH=str(ROOT), **options
    )


def shipped(section, name, plugins=LEARNERS, **changes):
    """The settings of an entry of the checkout's params.yaml."""
    return Entry.read(SHIPPED, section, name, plugins.choose).settings.model_copy(update=changes)


def builtin(name, game="tictactoe", **settings):
    return load_builtin(name, game).changed(**settings)


def snapshots(learner, seed=1, game=None, **inputs):
    """With the inputs that are not given left blank."""
    inputs = dict.fromkeys(learner.input_fields()) | inputs
    return list(learner.learn(Context(get_game(game or learner.game), seed, inputs)))


def root_children(agent, position):
    """The nodes of the moves that its evaluator keeps, as they are before any search."""
    searcher = agent.changed(nodes=100).changed_where_used(fpu_reduction=0).fresh(1).searcher
    searcher.search(position, simulations=1)
    root = searcher.tree.nodes[0]
    children = searcher.tree.nodes[root.first_child : root.first_child + root.children]
    return {searcher.state_class.moves[child.move]: child for child in children}


def turned(position, symmetry):
    """An Ultimate position, turned or mirrored."""
    from noughts.games.ultimate.grid import FORCED_IMAGES, MOVE_IMAGES

    marks = position.marks[MOVE_IMAGES[symmetry].argsort()]
    return position.from_marks(position.game, marks, int(FORCED_IMAGES[symmetry, position.forced]))


def write_params(folder, **sections):
    """A params.yaml with the given maps, and all the others empty."""
    params = {key: {} for key in SHIPPED.params}
    params |= {"seed": 1} | sections
    YAML().dump(params, folder / "params.yaml")
    return Project(folder)


def copy_project(folder):
    """The checkout's code and DVC files, with no results, as a new git repository."""
    ignored = shutil.ignore_patterns("__pycache__", "*.egg-info")
    shutil.copytree(ROOT / "src", folder / "src", ignore=ignored)
    for name in (
        "pipeline.py",
        "dvc.yaml",
        "constraints.txt",
        ".gitignore",
        ".dvcignore",
        ".dvc/config",
        ".dvc/.gitignore",
        ".dvc/plots/curves.json",
    ):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    run("git", "init", "--quiet", cwd=folder)


def commit(folder):
    run("git", "add", "--all", cwd=folder)
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    run("git", *identity, "commit", "--quiet", "--allow-empty", "--message", "Test", cwd=folder)
    return run("git", "rev-parse", "HEAD", cwd=folder).stdout.strip()


def random_game(game, seed):
    """The moves of a random game, and its positions from the empty board to the end."""
    rng, moves, positions = random.Random(seed), [], [new_game(game)]
    while legal := positions[-1].legal:
        moves.append(rng.choice(legal))
        positions.append(positions[-1].play(moves[-1]))
    return moves, positions


def repro(folder, *options, **variables):
    """Every stage that really ran: an entry's by the entry's name, and the others by their own."""
    return stages_in(run("dvc", "repro", *options, cwd=folder, **variables).stdout)


def stages_in(output):
    return set(re.findall(r"Running stage '(?:[^']*[@:])?([\w-]+)'", output))


def edit(file, text="# An edit.\n"):
    file.write_bytes(file.read_bytes() + text.encode())


def outputs(folder):
    files = [path for part in ("data", "models", "reports") for path in (folder / part).rglob("*")]
    return {path: digest(path) for path in files if path.is_file()}


def client(folder):
    from mlflow import MlflowClient

    return MlflowClient(f"sqlite:///{folder}/mlflow.db")


def runs(folder, name=None):
    experiment = client(folder).get_experiment_by_name("noughts").experiment_id
    found = client(folder).search_runs([experiment], order_by=["start_time ASC"])
    if name is None:
        return found
    parents = [one for one in found if "mlflow.parentRunId" not in one.data.tags]
    return [one for one in parents if one.data.tags.get("entry") == name]


def unpacked_wheel(folder):
    """The files that `pip install .` would give."""
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", str(folder), cwd=ROOT)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder / "site")
    return folder / "site"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
