"""Games of any kind, played move by move, and written as they come."""

import functools
from collections import Counter
from contextlib import ExitStack, closing
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from noughts.agents.agent import Agent
from noughts.agents.referee import Referee
from noughts.datasets.games_settings import GamesSettings
from noughts.datasets.rows_writer import RowsWriter
from noughts.games.catalog import get_game
from noughts.games.game import Position, random_opening
from noughts.games.record import GAMES_FILE, ROWS_FILE, GameRecord
from noughts.parallel.threads import ordered_map
from noughts.support.errors import NoughtsError
from noughts.support.files import writing
from noughts.support.metrics import Metrics
from noughts.support.progress import progress
from noughts.support.seeds import derive, generator

GAMES_PER_BATCH = 2000
# The `mover` and `winner` columns hold these numbers.
MARKS = {"draw": 0, "x": 1, "o": 2}

Row = dict[str, Any]


def write(agent: Agent, settings: GamesSettings, seed: int, folder: Path) -> Metrics:
    """Write the games, both as lines of text and as rows, and return their figures."""
    play = functools.partial(play_game, agent, settings, seed)
    played = ordered_map(play, range(settings.games), agent.workers)
    games = progress(played, "Playing", settings.games)

    row_count = 0
    results: Counter[str | None] = Counter()
    with closing(RowsWriter(folder / ROWS_FILE)) as parquet, writing(folder / GAMES_FILE) as text:
        while batch := list(islice(games, GAMES_PER_BATCH)):
            rows = []
            for record, rows_of_game in batch:
                text.write(record.line())
                results[record.result] += 1
                rows += rows_of_game
            parquet.write(pd.DataFrame(rows))
            row_count += len(rows)
    if not row_count:
        raise NoughtsError(
            f"Every game ended within its {settings.opening_plies} random moves, so there is "
            "nothing to learn from. Lower `opening_plies`."
        )
    return {
        "data/rows": row_count,
        "data/x_wins": results["x"],
        "data/o_wins": results["o"],
        "data/draws": results["draw"],
        "data/games": results.total(),
    }


def play_game(
    agent: Agent, settings: GamesSettings, seed: int, index: int
) -> tuple[GameRecord, list[Row]]:
    """Play the game of that number. Return it, and a row for each move after its opening."""
    game = get_game(agent.game)
    rng = generator(seed, "dataset opening", index)
    opening, _ = random_opening(game.start, settings.opening_plies, rng)

    def noise(position: Position) -> str | None:
        if settings.noise and rng.random() < settings.noise:
            return position.legal[rng.integers(len(position.legal))]
        return None

    referee = Referee(game.name, opening)
    player_seed = derive(seed, "dataset player", index)
    with ExitStack() as cleanup:

        def seated(side: Agent) -> Agent:
            return cleanup.enter_context(closing(side.fresh(player_seed)))

        if settings.strengths:
            x, o = map(seated, _of_random_strengths(agent, settings, rng))
        else:
            # One copy plays both sides, so that a search can keep its tree from move to move.
            x = o = seated(agent)
        result = referee.play({"x": x, "o": o}, impose=noise)

    rows = []
    for ply, turn in enumerate(referee.turns, start=len(opening)):
        row: Row = {
            "game": index,
            "ply": ply,
            "board": turn.position.board[: len(game.moves)],
            **turn.position.extra_columns,
            "mover": MARKS[turn.position.mover],
            "move": turn.move,
        }
        if settings.noise:
            row["noise"] = turn.was_imposed
        row["winner"] = MARKS[result]
        rows.append(row)
    return GameRecord(tuple(referee.moves), game.name, agent.name, agent.name, result), rows


def _of_random_strengths(
    agent: Agent, settings: GamesSettings, rng: np.random.Generator
) -> list[Agent]:
    """Return the agent for X and for O, each with a share of the simulations drawn for it."""
    assert settings.simulations is not None
    sides = []
    for share in rng.choice(settings.strengths, 2).tolist():
        simulations = max(round(share * settings.simulations), 1)
        # A tree is allocated for each game, so it is made no bigger than this search can fill.
        nodes = min(200 * simulations + 100, 10**7)
        # Contempt would throw away level games, whose results then say less about their moves.
        sides.append(agent.changed_where_used(simulations=simulations, nodes=nodes, contempt=0))
    return sides
