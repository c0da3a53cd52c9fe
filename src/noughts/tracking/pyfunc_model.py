"""An agent as an MLflow model.

MLflow stores this file with each model, and may run it beside any later Noughts. So it uses only
Noughts' public names.
"""

import atexit
import importlib.util
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.models import set_model
from mlflow.pyfunc import PythonModel  # type: ignore[attr-defined]


class AgentModel(PythonModel):
    def load_context(self, context: Any) -> None:
        self.agent_file = Path(context.artifacts["agent"])
        self.game = context.model_config["game"]
        # A mere folder of that name, such as a clone, has no origin, and can't be played with.
        installed = importlib.util.find_spec("noughts")
        if installed is None or installed.origin is None:
            _unpack_library(context.artifacts["library"])

    def predict(self, context: Any, model_input: pd.DataFrame, params: Any = None) -> Any:
        """Return a move for each row's `board`, or None where the game is over."""
        import noughts

        agent = noughts.load_agent(self.agent_file, self.game)
        moves = []
        for row, board in enumerate(model_input["board"]):
            try:
                position = noughts.new_game(self.game, board=board)
            except noughts.NoughtsError as error:
                raise noughts.NoughtsError(f"Row {row}: {error}") from None
            moves.append(None if position.result else agent.move(position))
        return moves


def _unpack_library(archive_file: str) -> None:
    """Make the model's own copy of Noughts importable."""
    folder = tempfile.mkdtemp(prefix="noughts-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    with tarfile.open(archive_file) as archive:
        # Python has had this filter since 3.11.4.
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(folder)
    sys.path.append(folder)


set_model(AgentModel())
