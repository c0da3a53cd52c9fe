"""An agent's table as CSV, with a row for each position that has a move to make."""

import math

import numpy as np

from noughts.games.tree import Floats, Tree

VALUES_FILE = "q_table.csv"


def probabilities_csv(tree: Tree, probabilities: Floats) -> str:
    """List the chance of each move on each board."""
    header = [f"p{cell}" for cell in range(tree.legal.shape[1])]
    return _csv(tree, header, probabilities)


def values_csv(tree: Tree, q: Floats) -> str:
    """List each board's V, which is its best Q, and then each Q. Occupied cells are blank."""
    legal_q = np.where(tree.legal, q, np.nan)
    header = ["v", *(f"q{cell}" for cell in range(tree.legal.shape[1]))]
    return _csv(tree, header, np.column_stack([np.nanmax(legal_q, axis=1), legal_q]))


def _csv(tree: Tree, header: list[str], table: Floats) -> str:
    lines = [",".join(["board", *header])]
    # Adding 0.0 turns -0.0 into 0.0, which prints without a sign.
    rows = (table + 0.0).tolist()
    for position, row in zip(tree.open_positions, rows, strict=True):
        cells = ["" if math.isnan(value) else repr(value) for value in row]
        lines.append(",".join([position.board, *cells]))
    return "\n".join(lines) + "\n"
