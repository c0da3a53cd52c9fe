"""Every tic-tac-toe position, labelled by a teacher."""

from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import model_validator

from noughts.agents.agent import Agent
from noughts.agents.heuristics import classic_teacher
from noughts.datasets import classic_files
from noughts.datasets.dataset import Dataset, Teacher
from noughts.datasets.figures import describe
from noughts.games.record import ROWS_FILE
from noughts.games.tictactoe import rules
from noughts.games.tictactoe.rules import CELLS, X
from noughts.games.tree import Flags
from noughts.search.minimax import solve
from noughts.support.files import write_text
from noughts.support.metrics import Metrics


class LabelledDataset(Dataset):
    """Every position, with a row for each move that a teacher might play there."""

    kind: Literal["labelled"]
    game: Literal["tictactoe"] = "tictactoe"
    source: Teacher
    """The teacher, such as `models/perfect`."""
    boards: Literal["reachable", "all"] = "reachable"
    """`all` is every board with a free cell, legal or not, with X to move."""
    equal_moves: bool = False
    """Also list each move that has the same minimax value as one of the teacher's."""

    @model_validator(mode="after")
    def _only_rules_label_illegal_boards(self) -> Self:
        if self.boards == "all" and (self.source != "models/heuristic_classic" or self.equal_moves):
            raise ValueError(
                "`boards: all` includes boards that no game reaches, so it needs "
                "`source: models/heuristic_classic` and no `equal_moves`"
            )
        return self

    def build(self, source: Agent, seed: int, folder: Path) -> tuple[Metrics, dict[str, Any]]:
        rows = self.label(source)
        rows.to_parquet(folder / ROWS_FILE)
        write_text(folder / "labelled.txt", classic_files.labelled(rows))
        return describe(rows), {}

    def label(self, teacher: Agent) -> pd.DataFrame:
        """Return the dataset's rows."""
        if self.boards == "all":
            return _classic_labels()
        chosen = teacher.table().complete() > 0
        if self.equal_moves:
            chosen = _with_equal_moves(chosen)
        position, move = np.nonzero(chosen)
        boards = rules.open_boards()[position]
        return pd.DataFrame(
            {"board": rules.to_text(boards), "mover": rules.mover(boards), "move": move}
        )


def _classic_labels() -> pd.DataFrame:
    """Label every board that has a free cell with the classic heuristic's move for X."""
    boards = rules.every_board()
    boards = boards[rules.plies(boards) < CELLS]
    move = classic_teacher(boards, np.full(len(boards), X))
    return pd.DataFrame({"board": rules.to_text(boards), "mover": X, "move": move})


def _with_equal_moves(chosen: Flags) -> Flags:
    """Add each legal move that has the same minimax value as a chosen one on its board."""
    tree = rules.game_tree()
    value = solve(tree).move_value
    # The axes are the board, a move, and another move.
    same_value = value[:, :, None] == value[:, None, :]
    equals_a_chosen_move = (same_value & chosen[:, None, :]).any(axis=2)
    return np.asarray(equals_a_chosen_move & tree.legal)
