"""An entry that makes a dataset. `choices.py` lists the kinds.

Its rows have a `board`, its `mover` (1 for X, 2 for O) and a `move`. Rows from games add `game`,
`ply` and `winner` (0 for a draw), and perhaps `noise`.
"""

from abc import abstractmethod
from pathlib import Path
from typing import Annotated, Any

from noughts.support.grid import Grid
from noughts.support.metrics import Metrics
from noughts.support.settings import Input

Teacher = Annotated[str, Input(("agent",))]


class Dataset(Grid):
    """The settings of one dataset, which can also build it."""

    kind: str

    @abstractmethod
    def build(self, source: Any, seed: int, folder: Path) -> tuple[Metrics, dict[str, Any]]:
        """Fill the folder. Return its figures, and any settings that only the data could tell."""
