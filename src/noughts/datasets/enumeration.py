"""The three ways to count boards, as tables."""

import numpy as np
import pandas as pd

from noughts.games.tictactoe import rules
from noughts.games.tictactoe.rules import Boards
from noughts.games.tree import NO_MOVE
from noughts.search.minimax import solve
from noughts.support.metrics import Metrics

_RESULT_NAMES = np.array(["o", "draw", "x"])


def tables() -> dict[str, pd.DataFrame]:
    """List the boards with fair counts of marks, those a game reaches, and one of each symmetry."""
    reachable = rules.reachable_boards()
    canonical = reachable[rules.encode(reachable) == rules.canonical_code(reachable)]
    return {
        "loose": _table(rules.loose_boards()),
        "reachable": _table(reachable),
        "canonical": _table(canonical),
    }


def _table(boards: Boards) -> pd.DataFrame:
    solution = solve(rules.game_tree())
    position = rules.find(boards)
    reachable = position != NO_MOVE
    finished = rules.is_finished(boards)
    result = rules.result_for_x(boards)
    optimal_moves = []
    for row, is_finished in zip(position, finished, strict=True):
        moves = [] if is_finished else np.flatnonzero(solution.optimal[row]).tolist()
        optimal_moves.append(" ".join(map(str, moves)))
    return pd.DataFrame(
        {
            "board": rules.to_text(boards),
            "ply": rules.plies(boards),
            "reachable": reachable,
            "result": pd.Series(_RESULT_NAMES[result + 1]).where(finished),
            # Every loose board that no game reaches is a finished one.
            "value": np.where(reachable, solution.value[position], result),
            "depth": np.where(reachable, solution.depth[position], 0),
            "optimal_moves": optimal_moves,
        }
    )


def census(listed: dict[str, pd.DataFrame]) -> Metrics:
    """Count the boards of each table, and the final boards and the games with each result."""
    metrics: Metrics = {f"boards/{name}": len(table) for name, table in listed.items()}
    tree = rules.game_tree()
    metrics["boards/with_a_move"] = tree.decisions
    # With a weight of 1 on every legal move, summing over the tree counts games.
    every_move = tree.legal.astype(np.float64)
    games = tree.outcome_chances(every_move, every_move)
    for name, count in zip(("x", "draw", "o"), games, strict=True):
        metrics[f"final_boards/{name}"] = int((listed["reachable"]["result"] == name).sum())
        metrics[f"games/{name}"] = int(count)
    return metrics
