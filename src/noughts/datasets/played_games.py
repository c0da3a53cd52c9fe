"""Games of any kind, played move by move, and written as they come."""

import functools
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from noughts.agents.agent import Agent
from noughts.datasets.games import GamesDataset
from noughts.games.game import get_game, random_opening
from noughts.games.record import GAMES_FILE, ROWS_FILE, GameRecord
from noughts.parallel.threads import checkpoint, ordered_map
from noughts.support.files import writing
from noughts.support.metrics import Metrics
from noughts.support.progress import progress
from noughts.support.seeds import derive, generator

GAMES_IN_MEMORY = 2000


def write(agent: Agent, settings: GamesDataset, seed: int, folder: Path) -> Metrics:
    play = functools.partial(play_game, agent, settings, seed)
    games = progress(
        ordered_map(play, range(settings.games), agent.workers), "Playing", settings.games
    )
    counts, parquet = Counter[str | None](), None
    with writing(folder / GAMES_FILE) as text:
        while batch := list(islice(games, GAMES_IN_MEMORY)):
            table = pa.Table.from_pandas(pd.DataFrame([row for _, rows in batch for row in rows]))
            parquet = parquet or pq.ParquetWriter(folder / ROWS_FILE, table.schema)
            parquet.write_table(table)
            counts.update(rows=len(table), games=len(batch))
            counts.update(record.result for record, _ in batch)
            text.writelines(record.line() for record, _ in batch)
    assert parquet is not None
    parquet.close()
    names = {"rows": "rows", "x": "x_wins", "o": "o_wins", "draw": "draws", "games": "games"}
    return {f"data/{name}": counts[key] for key, name in names.items()}


def play_game(
    agent: Agent, settings: GamesDataset, seed: int, index: int
) -> tuple[GameRecord, list[dict[str, Any]]]:
    """The game, and a row for each move after its opening."""
    game, rng = get_game(agent.game), generator(seed, "dataset opening", index)
    opening, position = random_opening(game.start, settings.opening_plies, rng)
    # Each side has a search of its own only where they differ.
    shares = rng.choice(settings.strengths, 2).tolist() if settings.strengths else []
    drawn = [max(round(share * (settings.simulations or 0)), 1) for share in shares]
    # Contempt would throw away level games, whose results then say less about their moves.
    sides = [
        agent.changed(simulations=count, nodes=min(200 * count + 100, 10**7), contempt=0)
        for count in drawn
    ] or [agent]
    players = [side.fresh(derive(seed, "dataset player", index)) for side in sides]
    moves, rows = list(opening), []
    while legal := position.legal:
        checkpoint()
        player = players[len(moves) % len(players)]
        noise = bool(settings.noise and rng.random() < settings.noise)
        move = legal[rng.integers(len(legal))] if noise else player.choose(position, None)
        row = {"game": index, "ply": len(moves), "board": position.board[: len(game.moves)]}
        row |= position.extra_columns | {"mover": 1 + len(moves) % 2, "move": move}
        rows.append(row | {"noise": noise} if settings.noise else row)
        moves.append(move)
        position = position.play(move)
    for player in players:
        player.close()
    winner = ("draw", "x", "o").index(str(position.result))
    record = GameRecord(tuple(moves), game.name, agent.name, agent.name, position.result)
    return record, [row | {"winner": winner} for row in rows]
