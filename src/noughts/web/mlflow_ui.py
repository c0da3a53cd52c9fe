"""Starts MLflow's UI on the project's store."""

import os
import sys
from contextlib import suppress

import psutil

from noughts.experiment.project import Project
from noughts.support.errors import NoughtsError
from noughts.support.progress import notice
from noughts.tracking.store import TRAINING_VIEW, Store, configure_mlflow
from noughts.tracking.sync import sync
from noughts.web.loopback import HOST, listen


def serve(project: Project, port: int) -> None:
    """Serve the UI until Ctrl-C is pressed."""
    store = Store.of(project)
    if store.is_server:
        raise NoughtsError(f"MLFLOW_TRACKING_URI names a server with its own UI. Open {store.uri}.")
    listen(port).close()  # A port that is taken is reported now, and not after the slow start.
    if store.is_missing:
        # A clone has no runs after `dvc pull`, but has the results to make them from.
        notice(sync(project))
    if store.is_missing:
        raise NoughtsError("There are no runs yet. Run `dvc repro` first.")
    configure_mlflow()
    print(f"Open http://{HOST}:{port}/#/{_first_page(store)}?{TRAINING_VIEW}", flush=True)
    notice("It takes about ten seconds to start. Ctrl-C stops it.")
    notice("Tick some runs and press Compare. There, a click on a metric's name draws its curves.")
    _run_server(store, port)


def _first_page(store: Store) -> str:
    """The page that lists the project's runs."""
    from noughts.tracking.connection import connected

    with connected(store) as client:
        experiment = client.get_experiment_by_name(store.experiment_name)
    if experiment is None:
        return "experiments"
    return f"experiments/{experiment.experiment_id}/runs"


def _run_server(store: Store, port: int) -> None:
    options = {
        "--backend-store-uri": store.uri,
        "--default-artifact-root": store.artifacts.as_uri(),
        "--host": HOST,
        "--port": str(port),
        "--workers": "1",
        "--uvicorn-opts": "--log-level warning",
    }
    command = [sys.executable, "-m", "mlflow", "server", "--no-serve-artifacts"]
    for option, value in options.items():
        command += [option, value]
    # Job runners and extra workers are for shared servers, and would take 3 GB.
    environment = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with psutil.Popen(command, env=environment) as server, suppress(KeyboardInterrupt):
        try:
            if server.wait() != 0:
                raise NoughtsError("MLflow's server stopped. Its messages above say why.")
        finally:
            with suppress(psutil.Error):
                for process in (*server.children(recursive=True), server):
                    process.kill()
