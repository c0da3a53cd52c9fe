"""An entry that makes a dataset. Each kind is a file in this package.

Its rows have a `board`, its `mover` (1 for X, 2 for O) and a `move`. Rows from games add `game`,
`ply` and `winner` (0 for a draw), and perhaps `noise`.
"""

from abc import abstractmethod
from pathlib import Path
from typing import Annotated, Any

from noughts.runtime.grid import Grid
from noughts.runtime.metrics import Metrics
from noughts.runtime.plugins import Plugins
from noughts.runtime.settings import Input

Teacher = Annotated[str, Input(("agent",))]


class Dataset(Grid):
    kind: str

    @abstractmethod
    def build(self, source: Any, seed: int, folder: Path) -> tuple[Metrics, dict[str, Any]]:
        """Fills the folder. Returns its figures, and any settings that only the data could tell."""


DATASETS = Plugins[Dataset]("noughts.datasets", "kind")
