"""Logs an agent as an MLflow model."""

import re
import tempfile
import warnings
from pathlib import Path

import mlflow.pyfunc
from mlflow import MlflowClient
from mlflow.entities import LoggedModelOutput, LoggedModelStatus
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, Schema

from noughts.agents.store import MODEL_FILE
from noughts.experiment.results import Record

SIGNATURE = ModelSignature(
    inputs=Schema([ColSpec("string", "board")]), outputs=Schema([ColSpec("string", "move")])
)


def log_model(
    client: MlflowClient, experiment: str, run_id: str, record: Record, folder: Path
) -> None:
    """It then loads as `runs:/RUN_ID/model`, and is listed among the experiment's models."""
    with tempfile.TemporaryDirectory() as spare, warnings.catch_warnings(action="ignore"):
        path = f"{spare}/model"
        mlflow.pyfunc.save_model(
            path,
            python_model=str(Path(__file__).with_name("pyfunc_model.py")),
            artifacts={"agent": str(folder / MODEL_FILE)},
            model_config={"game": record.game},
            signature=SIGNATURE,
            # Noughts itself is left out: on a package index, its name may be someone else's.
            pip_requirements=["mlflow", "pandas"],
        )
        client.log_artifacts(run_id, path, "model")
        name = re.sub(r"[^\w=,-]", "_", record.name)  # MLflow refuses : and . here
        model = client.create_logged_model(experiment, name, run_id).model_id
        client.log_model_artifacts(model, path)
    client.finalize_logged_model(model, LoggedModelStatus.READY)
    client.log_outputs(run_id, [LoggedModelOutput(model, 0)])
