"""Tic-tac-toe games, drawn from an agent's table thousands at a time.

A table needs no referee: one ply of all the games in a batch is a single step of NumPy.
"""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd

from noughts.agents.agent import Agent
from noughts.agents.table import evenly
from noughts.datasets import classic_files
from noughts.datasets.figures import DRAW, Figures
from noughts.datasets.games_settings import GamesSettings
from noughts.datasets.rows_writer import RowsWriter
from noughts.games.record import ROWS_FILE
from noughts.games.tictactoe import rules
from noughts.games.tictactoe.rules import CELLS, O, X
from noughts.games.tree import Floats, Ints
from noughts.support import seeds
from noughts.support.files import writing
from noughts.support.metrics import Metrics

GAMES_PER_BATCH = 20_000


def write(agent: Agent, settings: GamesSettings, seed: int, folder: Path) -> Metrics:
    """Write the rows and the classic files of each side's wins, and return their figures."""
    figures = Figures()
    with (
        closing(RowsWriter(folder / ROWS_FILE)) as parquet,
        writing(folder / "X_moves.csv") as x_wins,
        writing(folder / "O_moves.csv") as o_wins,
    ):
        x_wins.write(classic_files.MOVES_HEADER)
        o_wins.write(classic_files.MOVES_HEADER)
        for rows in _batches(agent, settings, seed):
            parquet.write(rows)
            x_wins.writelines(classic_files.move_lines(rows, winner=X))
            o_wins.writelines(classic_files.move_lines(rows, winner=O))
            figures.add(rows)
    return figures.metrics()


def play_games(agent: Agent, settings: GamesSettings, seed: int) -> pd.DataFrame:
    """Return the rows that `write` would write, all in memory."""
    return pd.concat(_batches(agent, settings, seed), ignore_index=True)


def _batches(agent: Agent, settings: GamesSettings, seed: int) -> Iterator[pd.DataFrame]:
    table = agent.table().complete()
    rng = seeds.generator(seed, "games")
    for first_game in range(0, settings.games, GAMES_PER_BATCH):
        count = min(GAMES_PER_BATCH, settings.games - first_game)
        rows = _play_batch(table, settings, count, rng)
        rows["game"] += first_game
        yield rows


def _play_batch(
    table: Floats, settings: GamesSettings, count: int, rng: np.random.Generator
) -> pd.DataFrame:
    """Play that many games side by side, a ply at a time, and return a row for each move."""
    tree = rules.game_tree()
    # Each game takes the next 18 random numbers, however long it lasts. So a game depends neither
    # on the size of a batch nor on how many games follow it.
    random_numbers = rng.random((count, CELLS, 2))
    for_noise = random_numbers[:, :, 0]
    for_move = random_numbers[:, :, 1]

    position = np.zeros(count, dtype=np.int64)
    rows_by_ply = []
    for ply in range(CELLS):
        unfinished = np.flatnonzero(position < tree.decisions)
        here = position[unfinished]
        is_noise = (for_noise[unfinished, ply] < settings.noise) | (ply < settings.opening_plies)
        probabilities = np.where(is_noise[:, None], evenly(tree.legal[here]), table[here])
        move = _sample(probabilities, for_move[unfinished, ply])
        columns = {
            "game": unfinished,
            "ply": ply,
            "board": here,
            "mover": X if ply % 2 == 0 else O,
            "move": move,
            "noise": is_noise,
        }
        rows_by_ply.append(pd.DataFrame(columns))
        position[unfinished] = tree.children[here, move]

    rows = pd.concat(rows_by_ply).sort_values(["game", "ply"], ignore_index=True)
    result = tree.result[position]
    winner = np.select([result > 0, result < 0], [X, O], default=DRAW)
    text_of_position = np.array(list(tree.rows), dtype=object)
    return rows.assign(board=text_of_position[rows["board"]], winner=winner[rows["game"]])


def _sample(probabilities: Floats, uniform: Floats) -> Ints:
    """Draw a column for each row, given a random number from 0 to 1 for each."""
    cumulative = probabilities.cumsum(axis=1)
    threshold = uniform * cumulative[:, -1]
    return np.asarray((cumulative > threshold[:, None]).argmax(axis=1))
