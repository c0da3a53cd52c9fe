"""The three ways to count boards, as tables, and the solved game read back from them."""

import numpy as np
import pandas as pd

from noughts.core.results import Metrics
from noughts.tictactoe import rules
from noughts.tictactoe.grading import outcome_chances
from noughts.tictactoe.rules import Boards
from noughts.tictactoe.solver import Solution
from noughts.tictactoe.tree import NO_MOVE, Tree, loose_boards

_RESULT_NAMES = np.array(["o", "draw", "x"])


def tables(solution: Solution) -> dict[str, pd.DataFrame]:
    reachable = solution.tree.boards
    canonical = reachable[rules.encode(reachable) == rules.canonical_code(reachable)]
    return {
        "loose": _table(solution, loose_boards()),
        "reachable": _table(solution, reachable),
        "canonical": _table(solution, canonical),
    }


def _table(solution: Solution, boards: Boards) -> pd.DataFrame:
    position = solution.tree.find(boards)
    reachable = position != NO_MOVE
    finished = rules.is_finished(boards)
    result = rules.result_for_x(boards)
    return pd.DataFrame(
        {
            "board": rules.to_text(boards),
            "ply": rules.plies(boards),
            "reachable": reachable,
            "result": pd.Series(_RESULT_NAMES[result + 1]).where(finished),
            # Every loose board that no game reaches is a finished one.
            "value": np.where(reachable, solution.value[position], result),
            "depth": np.where(reachable, solution.depth[position], 0),
            "optimal_moves": [
                "" if over else " ".join(map(str, np.flatnonzero(solution.optimal[row])))
                for row, over in zip(position, finished, strict=True)
            ],
        }
    )


def solution_from(reachable: pd.DataFrame) -> Solution:
    tree = Tree.of(rules.from_text(reachable["board"]))
    return Solution(tree, reachable["value"].to_numpy(), reachable["depth"].to_numpy())


def census(tree: Tree, listed: dict[str, pd.DataFrame]) -> Metrics:
    metrics: Metrics = {f"boards/{name}": len(table) for name, table in listed.items()}
    metrics["boards/with_a_move"] = tree.decisions
    # With a weight of 1 on every legal move, summing over the tree counts games.
    every_move = tree.legal.astype(np.float64)
    games = outcome_chances(tree, every_move, every_move)
    for name, count in zip(("x", "draw", "o"), games, strict=True):
        metrics[f"final_boards/{name}"] = int((listed["reachable"]["result"] == name).sum())
        metrics[f"games/{name}"] = int(count)
    return metrics
