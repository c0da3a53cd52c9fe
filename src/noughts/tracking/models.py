"""Packs an agent as an MLflow model, which loads even where Noughts is not installed."""

import functools
import io
import tarfile
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import mlflow.pyfunc
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, Schema

from noughts.agents.store import MODEL_FILE
from noughts.support.versions import PACKAGE
from noughts.tracking.requirements import requirements_of

# MLflow finds `runs:/RUN_ID/model` among the run's logged models by this name, so the run needs no
# second copy of the model's files.
MODEL_NAME = "model"
SIGNATURE = ModelSignature(
    inputs=Schema([ColSpec("string", "board")]), outputs=Schema([ColSpec("string", "move")])
)
LIBRARY_FILE = "noughts.tar.xz"
NOT_FOR_PLAYING = (
    "bench",
    "classroom",
    "cli",
    "contest",
    "play",
    "report",
    "scaffold",
    "stages",
    "terminal",
    "tracking",
    "web",
)


@contextmanager
def packed_model(folder: Path, game: str) -> Iterator[str]:
    """Yield a temporary folder that holds the agent of that result as an MLflow model."""
    agent_file = folder / MODEL_FILE
    with tempfile.TemporaryDirectory() as spare:
        library = Path(spare, LIBRARY_FILE)
        library.write_bytes(_library())
        path = f"{spare}/{MODEL_NAME}"
        # MLflow's warnings here are advice on type hints and examples, which a user can't act on.
        with warnings.catch_warnings(action="ignore"):
            mlflow.pyfunc.save_model(
                path,
                python_model=str(Path(__file__).with_name("pyfunc_model.py")),
                artifacts={"agent": str(agent_file), "library": str(library)},
                model_config={"game": game},
                signature=SIGNATURE,
                pip_requirements=requirements_of(agent_file),
            )
        yield path


@functools.cache
def _library() -> bytes:
    """An archive of the source of the folders that playing needs."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:xz") as archive:
        for file in sorted(PACKAGE.rglob("*.py")):
            path = file.relative_to(PACKAGE)
            if path.parts[0] in NOT_FOR_PLAYING:
                continue
            # A member that is made by hand has no date and no user's name.
            source = file.read_bytes()
            member = tarfile.TarInfo(f"noughts/{path.as_posix()}")
            member.size = len(source)
            archive.addfile(member, io.BytesIO(source))
    return packed.getvalue()
