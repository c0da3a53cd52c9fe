"""An agent as an MLflow model. MLflow stores this file, so it keeps to the public API."""

from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.models import set_model
from mlflow.pyfunc.model import PythonModel

import noughts


class AgentModel(PythonModel):
    def load_context(self, context: Any) -> None:
        self.path, self.game = Path(context.artifacts["agent"]), context.model_config["game"]

    def predict(self, context: Any, model_input: pd.DataFrame, params: Any = None) -> Any:
        """A move for each row's `board`, or None where the game is over."""
        agent, moves = noughts.load_agent(self.path, self.game), []
        for row, board in enumerate(model_input["board"]):
            try:
                position = noughts.new_game(self.game, board=board)
            except noughts.NoughtsError as error:
                raise noughts.NoughtsError(f"Row {row}: {error}") from None
            moves.append(None if position.result else agent.move(position))
        return moves


set_model(AgentModel())
