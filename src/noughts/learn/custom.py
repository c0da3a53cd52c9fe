"""A user's own agent as a learner."""

import importlib
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Annotated, ClassVar, Literal

from pydantic import Field, JsonValue

from noughts.agents.names import Spec
from noughts.agents.own_file import OwnFile
from noughts.learn.learner import Context, Learner, Snapshot
from noughts.runtime.errors import NoughtsError
from noughts.runtime.settings import Input


class Custom(Learner):
    """Your own agent: a Python class, or a table in the form that `noughts export` prints."""

    thread_safe: ClassVar[bool] = True

    algorithm: Literal["custom"] = "custom"
    game: Literal["tictactoe"] = "tictactoe"
    """The game. What is stored is the agent's table, so it must be a solved one."""
    source: Annotated[str, Input(("file",))]
    """A `.py` or `.csv` file, such as `agents/plain_q_learner.py`."""
    class_name: str | None = None
    """Which class, if the file has several with a `probabilities` method."""
    settings: dict[str, JsonValue] = Field(default_factory=dict)
    """The class's own keyword arguments."""
    timeout: float = Field(default=600, gt=0, le=86_400)
    """The seconds that it may take to learn and to answer, for each seed."""

    def loads_by_name(self) -> list[str]:
        is_python = self.source.lower().endswith(".py")
        return [] if is_python else ["noughts.datasets.readers.agent_table"]

    def learn(self, context: Context) -> Iterator[Snapshot]:
        path: Path = context.inputs["source"]
        if not path.is_file():
            raise NoughtsError(f"{path} does not exist.")
        copy = {f"source{path.suffix}": path.read_bytes()}
        for reader in map(importlib.import_module, self.loads_by_name()):
            yield Snapshot(0, reader.load(Spec.of_file(str(path)), self.game), files=copy)
            return
        job = {"class_name": self.class_name, "settings": self.settings, "seed": context.seed}
        with closing(OwnFile(path, self.game, self.timeout, quiet=False, **job)) as file:
            # Each waits for the next, because the last must hold the agent as it is after `learn`.
            latest = None
            while report := file.learn():
                if latest:
                    yield latest
                latest = Snapshot(report[0], file.table(), report[1])
            step, metrics = (latest.step, latest.metrics) if latest else (0, {})
            yield Snapshot(step, file.table(), metrics, copy)
