"""Starts MLflow's UI on the project's store."""

import os
import socket
import sys
from typing import NoReturn

from noughts.core.errors import NoughtsError
from noughts.core.project import Project
from noughts.tracking.store import QUIET_MLFLOW, TRAINING_VIEW, Store

HOST = "127.0.0.1"


def serve(project: Project, port: int) -> NoReturn:
    """Becomes the server, so that Ctrl-C and other signals reach it directly."""
    store = Store.of(project)
    if store.is_server:
        raise NoughtsError(f"MLFLOW_TRACKING_URI names a server with its own UI. Open {store.uri}.")
    if not store.outside_uri and not store.database.is_file():
        raise NoughtsError("There are no runs yet. Run `dvc repro` first.")
    with socket.socket() as probe:
        if probe.connect_ex((HOST, port)) == 0:
            raise NoughtsError(f"Port {port} is in use. Choose another with --port.")
    store.follow_move()
    page = f"experiments/{found}/runs" if (found := store.experiment_id()) else "experiments"
    print(f"Open http://{HOST}:{port}/#/{page}?{TRAINING_VIEW}", flush=True)
    print("It takes about ten seconds to start. Ctrl-C stops it.", file=sys.stderr, flush=True)
    # Job runners and extra workers are for shared servers, and would take 3 GB.
    environment = {**os.environ, **QUIET_MLFLOW, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    command = [sys.executable, "-m", "mlflow", "server", "--backend-store-uri", store.uri]
    command += ["--host", HOST, "--port", str(port), "--workers", "1", "--no-serve-artifacts"]
    command += ["--default-artifact-root", str(store.artifact_location)]
    command += ["--uvicorn-opts", "--log-level warning"]
    os.execve(sys.executable, command, environment)
