"""Tic-tac-toe games, drawn from an agent's table all at once, and the classic files of them."""

from pathlib import Path

import numpy as np
import pandas as pd

from noughts.agents.agent import Agent
from noughts.agents.table import evenly
from noughts.datasets import classic_files
from noughts.datasets.games import GamesDataset
from noughts.games.record import ROWS_FILE
from noughts.games.tictactoe import rules
from noughts.games.tictactoe.rules import CELLS, O, X
from noughts.games.tree import NO_MOVE
from noughts.search.minimax import solve
from noughts.support import seeds
from noughts.support.files import write_text
from noughts.support.metrics import Metrics


def write(agent: Agent, settings: GamesDataset, seed: int, folder: Path) -> Metrics:
    rows = play_games(agent, settings, seed)
    rows.to_parquet(folder / ROWS_FILE)
    for side, mark in (("X", X), ("O", O)):
        write_text(folder / f"{side}_moves.csv", classic_files.moves(rows, mark))
    return describe(rows)


def play_games(agent: Agent, settings: GamesDataset, seed: int) -> pd.DataFrame:
    """Plays all the games side by side, a ply at a time."""
    tree, table = rules.game_tree(), agent.table().complete()
    # A game's random numbers are one row, so more games leave the earlier ones as they were.
    draws = seeds.generator(seed, "games").random((settings.games, CELLS, 2))
    position = np.zeros(settings.games, dtype=np.int64)
    plies = []
    for ply in range(CELLS):
        game = np.flatnonzero(position < tree.decisions)
        here = position[game]
        noise = (draws[game, ply, 0] < settings.noise) | (ply < settings.opening_plies)
        cumulative = np.where(noise[:, None], evenly(tree.legal[here]), table[here]).cumsum(axis=1)
        move = (cumulative > draws[game, ply, 1:] * cumulative[:, -1:]).argmax(axis=1)
        columns = {"game": game, "ply": ply, "board": here, "mover": X + ply % 2, "move": move}
        plies.append(pd.DataFrame({**columns, "noise": noise}))
        position[game] = tree.children[here, move]
    rows = pd.concat(plies).sort_values(["game", "ply"], ignore_index=True)
    winner = np.array([O, 0, X])[tree.result[position] + 1]
    texts = np.array(list(tree.rows), dtype=object)
    return rows.assign(board=texts[rows["board"]], winner=winner[rows["game"]])


def describe(rows: pd.DataFrame) -> Metrics:
    boards, solution = rules.from_text(rows["board"]), solve(rules.game_tree())
    position = rules.find(boards)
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
