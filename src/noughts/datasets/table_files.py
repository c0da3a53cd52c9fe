"""An agent's table as CSV, with a row for each position that has a move to make."""

import math

import numpy as np

from noughts.games.tree import Floats, Tree

VALUES_FILE = "q_table.csv"


def probabilities_csv(tree: Tree, probabilities: Floats) -> str:
    return _csv(tree, [f"p{cell}" for cell in range(tree.legal.shape[1])], probabilities)


def values_csv(tree: Tree, q: Floats) -> str:
    """V, the best Q, and then each Q. Occupied cells are blank."""
    legal_q = np.where(tree.legal, q, np.nan)
    header = ["v", *(f"q{cell}" for cell in range(tree.legal.shape[1]))]
    return _csv(tree, header, np.column_stack([np.nanmax(legal_q, axis=1), legal_q]))


def _csv(tree: Tree, header: list[str], table: Floats) -> str:
    lines = [",".join(["board", *header])]
    for board, row in zip(tree.rows, (table + 0.0).tolist(), strict=False):
        lines.append(",".join([board, *("" if math.isnan(x) else repr(x) for x in row)]))
    return "\n".join(lines) + "\n"
