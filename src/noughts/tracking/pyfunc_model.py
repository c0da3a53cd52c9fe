"""An agent as an MLflow model. MLflow stores this file, so it keeps to the public API."""

import importlib
import importlib.util
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.models import set_model
from mlflow.pyfunc.model import PythonModel


class AgentModel(PythonModel):
    def load_context(self, context: Any) -> None:
        self.path, self.game = Path(context.artifacts["agent"]), context.model_config["game"]
        if importlib.util.find_spec("noughts") is None:
            # The model's own copy, which is unpacked because kernels are cached by their source.
            with zipfile.ZipFile(context.artifacts["library"]) as library:
                library.extractall(folder := tempfile.mkdtemp(prefix="noughts-"))
            sys.path.append(folder)

    def predict(self, context: Any, model_input: pd.DataFrame, params: Any = None) -> Any:
        """A move for each row's `board`, or None where the game is over."""
        noughts = importlib.import_module("noughts")
        agent, moves = noughts.load_agent(self.path, self.game), []
        for row, board in enumerate(model_input["board"]):
            try:
                position = noughts.new_game(self.game, board=board)
            except noughts.NoughtsError as error:
                raise noughts.NoughtsError(f"Row {row}: {error}") from None
            moves.append(None if position.result else agent.move(position))
        return moves


set_model(AgentModel())
