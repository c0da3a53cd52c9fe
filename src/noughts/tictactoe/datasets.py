"""Datasets of moves. Each row has a `board`, its `mover` (1 for X, 2 for O) and a `move`.

Rows from games add `game`, `ply`, `winner` (0 for a draw) and `noise`.
"""

import numpy as np
import pandas as pd

from noughts.core import seeds
from noughts.core.results import Metrics
from noughts.tictactoe import rules
from noughts.tictactoe.builtin import classic_teacher
from noughts.tictactoe.policy import evenly
from noughts.tictactoe.rules import CELLS, Floats, O, X
from noughts.tictactoe.settings import GamesDataset, LabelledDataset
from noughts.tictactoe.solver import Solution
from noughts.tictactoe.tree import NO_MOVE, Tree


def play_games(tree: Tree, agent: Floats, settings: GamesDataset, seed: int) -> pd.DataFrame:
    """Plays all the games side by side, a ply at a time."""
    # A game's luck is one row, so asking for more games leaves the earlier ones as they were.
    luck = seeds.generator(seed, "games").random((settings.games, CELLS, 2))
    position = np.zeros(settings.games, dtype=np.int64)
    plies = []
    for ply in range(CELLS):
        game = np.flatnonzero(position < tree.decisions)
        here = position[game]
        noise = luck[game, ply, 0] < settings.noise
        cumulative = np.where(noise[:, None], evenly(tree.legal[here]), agent[here]).cumsum(axis=1)
        move = (cumulative > luck[game, ply, 1:] * cumulative[:, -1:]).argmax(axis=1)
        columns = {"game": game, "ply": ply, "board": here, "mover": X + ply % 2, "move": move}
        plies.append(pd.DataFrame({**columns, "noise": noise}))
        position[game] = tree.children[here, move]
    rows = pd.concat(plies).sort_values(["game", "ply"], ignore_index=True)
    winner = np.array([O, 0, X])[tree.result[position] + 1]
    texts = np.array(rules.to_text(tree.open_boards), dtype=object)
    return rows.assign(board=texts[rows["board"]], winner=winner[rows["game"]])


def label_positions(solution: Solution, teacher: Floats, settings: LabelledDataset) -> pd.DataFrame:
    if settings.boards == "all":
        boards = rules.every_board()
        boards = boards[rules.plies(boards) < CELLS]
        move = classic_teacher(boards, np.full(len(boards), X))
        return pd.DataFrame({"board": rules.to_text(boards), "mover": X, "move": move})
    chosen = teacher > 0
    if settings.equal_moves:
        value = solution.move_value
        same_value = value[:, :, None] == value[:, None, :]
        chosen = (same_value & chosen[:, None, :]).any(axis=2) & solution.tree.legal
    position, move = np.nonzero(chosen)
    boards = solution.tree.boards[position]
    return pd.DataFrame(
        {"board": rules.to_text(boards), "mover": rules.mover(boards), "move": move}
    )


def describe(solution: Solution, rows: pd.DataFrame) -> Metrics:
    boards = rules.from_text(rows["board"])
    position = solution.tree.find(boards)
    real = (position != NO_MOVE) & (position < solution.tree.decisions)
    real &= rules.mover(boards) == rows["mover"].to_numpy()
    optimal = solution.optimal[position[real], rows["move"].to_numpy()[real]]
    metrics = {
        "data/rows": len(rows),
        "data/distinct_boards": rows["board"].nunique(),
        "data/canonical_boards": len(np.unique(rules.canonical_code(boards))),
        "data/optimal_move_rate": float(optimal.mean()),
    }
    if "game" in rows:
        winners = rows.groupby("game")["winner"].first()
        metrics["data/games"] = len(winners)
        for name, winner in (("x_wins", X), ("o_wins", O), ("draws", 0)):
            metrics[f"data/{name}"] = int((winners == winner).sum())
    return metrics
