"""Logs an agent as an MLflow model."""

import functools
import io
import re
import tempfile
import warnings
import zipfile
from pathlib import Path

import mlflow.pyfunc
from mlflow import MlflowClient
from mlflow.entities import LoggedModelOutput, LoggedModelStatus, Run
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, Schema

from noughts.agents.store import MODEL_FILE
from noughts.experiment.results import Record
from noughts.support.imports import SOURCE, follow

REQUIREMENTS = ["mlflow", "numba>=0.62,<0.69", "platformdirs", "psutil", "ruamel.yaml"]
SIGNATURE = ModelSignature(
    inputs=Schema([ColSpec("string", "board")]), outputs=Schema([ColSpec("string", "move")])
)


def log_model(
    client: MlflowClient, run: Run, record: Record, folder: Path, params: dict[str, str]
) -> str:
    """It then loads as `runs:/RUN_ID/model`, and is listed among the experiment's models."""
    run_id = run.info.run_id
    with tempfile.TemporaryDirectory() as spare, warnings.catch_warnings(action="ignore"):
        path, library = f"{spare}/model", Path(spare, "noughts.zip")
        library.write_bytes(_library())
        mlflow.pyfunc.save_model(
            path,
            python_model=str(Path(__file__).with_name("pyfunc_model.py")),
            artifacts={"agent": str(folder / MODEL_FILE), "library": str(library)},
            model_config={"game": record.game},
            signature=SIGNATURE,
            pip_requirements=REQUIREMENTS,
        )
        client.log_artifacts(run_id, path, "model")
        name = re.sub(r"[^\w=,-]", "_", record.name)  # MLflow refuses : and . here
        model = client.create_logged_model(run.info.experiment_id, name, run_id, params=params)
        client.log_outputs(run_id, [LoggedModelOutput(model.model_id, 0)])
        client.log_model_artifacts(model.model_id, path)
    client.finalize_logged_model(model.model_id, LoggedModelStatus.READY)
    return str(model.model_id)


@functools.cache
def _library() -> bytes:
    """What it takes to play. On a package index, the name Noughts may be someone else's."""
    parts = [
        at
        for name in ("games", "search", "agents", "envs")
        for at in SOURCE.glob(f"noughts/{name}/**/*.py")
    ]
    parts.append(SOURCE / "noughts/api.py")
    files = follow(".".join(file.relative_to(SOURCE).with_suffix("").parts) for file in parts)[0]
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for file in sorted(files):
            archive.writestr(
                zipfile.ZipInfo(file.relative_to(SOURCE).as_posix()),
                file.read_bytes(),
                zipfile.ZIP_DEFLATED,
            )
    return packed.getvalue()
