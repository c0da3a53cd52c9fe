"""An agent's table as CSV, with a row for each position that has a move to make."""

import numpy as np

from noughts.tictactoe import rules
from noughts.tictactoe.rules import CELLS, Floats
from noughts.tictactoe.tree import Tree


def probabilities_csv(tree: Tree, probabilities: Floats) -> str:
    return _csv(tree, [f"p{cell}" for cell in range(CELLS)], probabilities)


def values_csv(tree: Tree, q: Floats) -> str:
    """V, the best Q, and then each Q. Occupied cells are blank."""
    legal_q = np.where(tree.legal, q, np.nan)
    header = ["v", *(f"q{cell}" for cell in range(CELLS))]
    return _csv(tree, header, np.column_stack([np.nanmax(legal_q, axis=1), legal_q]))


def _csv(tree: Tree, header: list[str], table: Floats) -> str:
    lines = [",".join(["board", *header])]
    for board, row in zip(rules.to_text(tree.open_boards), (table + 0.0).tolist(), strict=True):
        lines.append(",".join([board, *("" if np.isnan(x) else repr(x) for x in row)]))
    return "\n".join(lines) + "\n"
