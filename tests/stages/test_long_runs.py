"""Self-play that is killed, and work that goes to a real dask cluster on loopback."""

import json
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import pytest

from noughts.support.files import digest
from support import copy_project, environment, run, unpacked_wheel, wait_for, write_params

pytestmark = pytest.mark.slow

ENTRY = {
    **{"start": "models/none", "hidden": 16, "generations": 6, "window": 2},
    **{"games": 300, "simulations": 20, "rating_games": 2, "baseline_games": 2},
}
SELFPLAY = [sys.executable, "-m", "pipeline", "selfplay"]
DATASET = [sys.executable, "-m", "pipeline", "ultimate_datasets", "games"]
MATCH = [
    sys.executable,
    "-m",
    "noughts",
    "match",
    "mcts:simulations=20",
    "random",
    "--game",
    "ultimate",
]
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("long")
    copy_project(folder)
    write_params(
        folder,
        selfplay={"net": ENTRY, "next": {**ENTRY, "start": "models/net", "generations": 1}},
        ultimate_datasets={"games": {"source": "models/mcts", "games": 30, "simulations": 10}},
    )
    return folder


@pytest.fixture(scope="module")
def undisturbed(project):
    run(*SELFPLAY, "net", cwd=project, NOUGHTS_WORKERS="1")
    return digest(project / "models/net/record.json")


@contextmanager
def started(command, cwd, **variables):
    with subprocess.Popen(command, cwd=cwd, env=environment(**variables)) as process:
        try:
            yield process
        finally:
            process.kill()


def checkpoint_exists(project, number):
    return any(project.glob(f".noughts/checkpoints/net-*/{number}.npz"))


@contextmanager
def cluster(folder, sources):
    """A scheduler that has no Noughts, and a worker for each copy of the source."""
    from distributed import Client

    dask, file = [sys.executable, "-m", "dask"], folder / "scheduler.json"
    with ExitStack() as stack:
        scheduler = [*dask, "scheduler", *LOOPBACK, "--port", "0", "--scheduler-file", str(file)]
        (folder / "bare").mkdir()
        (folder / "bare/sitecustomize.py").write_text("import sys; sys.modules['noughts'] = None")
        stack.enter_context(started(scheduler, folder, PYTHONPATH=str(folder / "bare")))
        wait_for(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_text())["address"]
        worker = [*dask, "worker", address, *LOOPBACK, "--nthreads", "1", "--no-nanny"]
        workers = [stack.enter_context(started(worker, folder, PYTHONPATH=str(s))) for s in sources]
        with Client(address) as client:
            client.wait_for_workers(len(workers), timeout=120)
        yield address, workers


def test_a_killed_run_resumes_and_ends_with_the_same_bytes(project, undisturbed):
    shutil.rmtree(project / "models/net")
    with started([*SELFPLAY, "net"], project):
        wait_for(lambda: checkpoint_exists(project, 3))
    assert not (project / "models/net").exists()
    assert "Resuming after step" in run(*SELFPLAY, "net", cwd=project).stderr
    assert digest(project / "models/net/record.json") == undisturbed
    assert not any(project.glob(".noughts/checkpoints/*"))


def test_a_run_goes_on_from_an_earlier_net(project, undisturbed):
    run(*SELFPLAY, "next", cwd=project)
    first, second = (
        json.loads((project / f"models/{n}/record.json").read_text()) for n in ("net", "next")
    )
    assert second["inputs"]["start"] == {"name": "net", "fingerprint": undisturbed}
    untrained, trained = (r["curves"]["train/loss_on_new_games"][0][1] for r in (first, second))
    assert untrained != trained


def test_a_cluster_gives_the_same_bytes_until_its_last_worker_dies(project, undisturbed, tmp_path):
    def others(**variables):
        run(*DATASET, cwd=project, **variables)
        run(*MATCH, "--out", "match.txt", cwd=project, **variables)
        return digest(project / "data/games/record.json"), digest(project / "match.txt")

    local = others()
    shutil.rmtree(project / "models/net")
    with cluster(tmp_path, [project / "src", unpacked_wheel(tmp_path)]) as (address, workers):
        assert others(NOUGHTS_SCHEDULER=address) == local
        with started([*SELFPLAY, "net"], project, NOUGHTS_SCHEDULER=address) as stage:
            wait_for(lambda: checkpoint_exists(project, 2))
            workers[0].kill()
            assert stage.wait(300) == 0
        assert digest(project / "models/net/record.json") == undisturbed
        with started([*SELFPLAY, "net"], project, NOUGHTS_SCHEDULER=address) as stage:
            wait_for(lambda: checkpoint_exists(project, 1))
            workers[1].kill()
            assert stage.wait(300) == 2
    shutil.rmtree(project / ".noughts/checkpoints")


def test_a_worker_with_other_code_is_refused(project, tmp_path):
    shutil.copytree(project / "src", tmp_path / "src")
    with (tmp_path / "src/noughts/games/ultimate/grid.py").open("a") as file:
        file.write("# an edit\n")
    with cluster(tmp_path, [tmp_path / "src"]) as (address, _):
        done = run(*DATASET, cwd=project, status=2, NOUGHTS_SCHEDULER=address)
    assert "does not run the same Noughts code" in done.stderr


def test_no_scheduler_is_a_clear_error(project):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        done = run(*DATASET, cwd=project, status=2, NOUGHTS_SCHEDULER=address)
    assert f"No dask scheduler answers at {address}" in done.stderr
