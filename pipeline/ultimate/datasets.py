from collections import Counter
from itertools import islice

import pyarrow as pa
import pyarrow.parquet as pq

from noughts.core.files import writing
from noughts.core.players import RandomPlayer
from noughts.core.progress import progress
from noughts.core.project import MCTS, Project
from noughts.core.results import ROWS_FILE, Record, publishing
from noughts.formats.games import GAMES_FILE, GameRecord
from noughts.ultimate.agent import SearchAgent
from noughts.ultimate.datasets import play_games, to_rows
from noughts.ultimate.settings import UltimateDataset

GAMES_IN_MEMORY = 2000


def main(name: str) -> None:
    """Build one entry of `ultimate_datasets`."""
    project = Project.find()
    settings = project.entry("ultimate_datasets", name, UltimateDataset)
    record = Record.of(
        project, "ultimate_datasets", name, settings, kind="dataset", game=settings.game
    )
    source = project.root / settings.source
    if source.name == "random":
        games = play_games(RandomPlayer, settings, project.seed)
    else:
        record.uses("source", source)
        agent = SearchAgent() if settings.source == MCTS else SearchAgent.load(source)
        agent = agent.changed(name, simulations=settings.simulations or agent.settings.simulations)
        games = play_games(agent.new_player, settings, project.seed)
    games = progress(games, "Playing", settings.games)

    counts, parquet = Counter[str](), None
    with (
        publishing(project, project.dataset(name), record, ("data/rows",)) as folder,
        writing(folder / GAMES_FILE) as text,
    ):
        while batch := list(islice(games, GAMES_IN_MEMORY)):
            rows = pa.Table.from_pandas(to_rows(batch))
            parquet = parquet or pq.ParquetWriter(folder / ROWS_FILE, rows.schema)
            parquet.write_table(rows)
            counts["rows"] += len(rows)
            for game in batch:
                counts[game.result] += 1
                players = source.name, source.name
                text.write(GameRecord(game.moves, settings.game, *players, game.result).line())
        assert parquet is not None
        parquet.close()
        names = {"rows": "rows", "x": "x_wins", "o": "o_wins", "draw": "draws"}
        record.metrics = {f"data/{metric}": counts[key] for key, metric in names.items()}
        record.metrics["data/games"] = settings.games
