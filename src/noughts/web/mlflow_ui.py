"""Starts MLflow's UI on the project's store."""

import os
import sys
from contextlib import suppress

import psutil

from noughts.experiment.project import Project
from noughts.support.errors import NoughtsError
from noughts.support.progress import notice
from noughts.tracking.store import QUIET_MLFLOW, TRAINING_VIEW, Store
from noughts.tracking.sync import sync
from noughts.web.loopback import HOST, listen


def serve(project: Project, port: int) -> None:
    store = Store.of(project)
    if store.is_server:
        raise NoughtsError(f"MLFLOW_TRACKING_URI names a server with its own UI. Open {store.uri}.")
    listen(port).close()
    if not store.outside_uri and not store.database.is_file():
        # A clone has no runs after `dvc pull`, but has the results to make them from.
        notice(sync(project))
        if not store.database.is_file():
            raise NoughtsError("There are no runs yet. Run `dvc repro` first.")
    store.follow_move()
    page = f"experiments/{found}/runs" if (found := store.experiment_id()) else "experiments"
    print(f"Open http://{HOST}:{port}/#/{page}?{TRAINING_VIEW}", flush=True)
    notice("It takes about ten seconds to start. Ctrl-C stops it.")
    notice("Tick some runs and press Compare. There, a click on a metric's name draws its curves.")
    # Job runners and extra workers are for shared servers, and would take 3 GB.
    environment = {**os.environ, **QUIET_MLFLOW, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    command = [sys.executable, "-m", "mlflow", "server", "--backend-store-uri", store.uri]
    command += ["--host", HOST, "--port", str(port), "--workers", "1", "--no-serve-artifacts"]
    command += ["--default-artifact-root", str(store.artifact_location)]
    command += ["--uvicorn-opts", "--log-level warning"]
    with psutil.Popen(command, env=environment) as server, suppress(KeyboardInterrupt):
        try:
            if server.wait():
                raise NoughtsError("MLflow's server stopped. Its messages above say why.")
        finally:
            with suppress(psutil.Error):
                for process in (*server.children(recursive=True), server):
                    process.kill()
