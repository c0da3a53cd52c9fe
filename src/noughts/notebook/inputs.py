"""Turns what a user passes to `train` into a learner's inputs: opponents, datasets, nets, books."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from noughts import api
from noughts.agents.agent import Agent
from noughts.agents.names import BUILTIN
from noughts.agents.store import AGENT_KINDS, Stored, is_stored
from noughts.datasets.choices import DATASETS
from noughts.experiment.project import Project
from noughts.experiment.results import RECORD_FILE, Record
from noughts.games.catalog import get_game
from noughts.games.record import ROWS_FILE
from noughts.games.registry import GameName, rule_sets
from noughts.support.errors import NoughtsError
from noughts.support.settings import Input, validate

TABLE_FILE = "DataFrame.csv"
_WAYS_TO_GIVE_DATA = (
    "Give a DataFrame, a file, a dataset of your project, or the settings of one, as in "
    "dataset={'source': 'perfect', 'games': 1000}."
)


class Loaded(NamedTuple):
    setting: str
    """What an entry of `params.yaml` would say in its place, such as `models/random`."""
    value: Any
    game: GameName | None = None
    """The game that a dataset turned out to be for."""


def load_input(given: Any, mark: Input, game: GameName, seed: int, scratch: Path) -> Loaded:
    """Load one input. `scratch` is an empty folder that lasts until the training has ended."""
    if "dataset" in mark.kinds:
        return _dataset(given, game, seed, scratch)
    if "file" in mark.kinds:
        if not isinstance(given, str | os.PathLike):
            raise NoughtsError("give the path of a file.")
        return Loaded(os.fspath(given), Path(given).absolute())

    if isinstance(given, str):
        given = _without_folder(given, "models/")
    if mark.blank and (given is None or given == _without_folder(mark.blank, "models/")):
        return Loaded(mark.blank, None)
    if part := _net_or_book(given):
        return Loaded(f"models/{given}", part)
    agent = _agent(given, game if mark.same_rules else getattr(given, "game", game))
    return Loaded(f"models/{agent.name}", agent)


def _without_folder(path: str, folder: str) -> str:
    """Shorten `models/random` to `random`, and leave `models/runs/2` or a file as it is."""
    name = path.removeprefix(folder)
    return name if name.replace("-", "_").isidentifier() else path


def _agent(given: Any, game: GameName) -> Agent:
    if given is None:
        raise NoughtsError("this setting is required.")
    if isinstance(given, str):
        given = _without_folder(given, "models/")
    return api.load_agent(given, game)


def _net_or_book(given: Any) -> Stored | None:
    """Load a stored result that is only a part of an agent, if that is what is named."""
    if not isinstance(given, str | os.PathLike) or given in BUILTIN:
        return None
    project = Project.nearest()
    places = [project.model(os.fspath(given)), Path(given)] if project else [Path(given)]
    path = next((place for place in places if place.exists() and is_stored(place)), None)
    stored = Stored.load(path) if path else None
    return stored if stored and stored.kind not in AGENT_KINDS else None


def _dataset(given: Any, game: GameName, seed: int, scratch: Path) -> Loaded:
    if isinstance(given, pd.DataFrame) and _is_our_dataset(given, game):
        return Loaded("DataFrame", given.reset_index(drop=True), game)
    if isinstance(given, pd.DataFrame):
        # Any other table is read as its file would be, so it is checked in the same way.
        file = scratch / TABLE_FILE
        given.to_csv(file, index=False)
        return _built({"kind": "file", "source": file}, game, seed, scratch)
    if isinstance(given, Mapping):
        return _built(dict(given), game, seed, scratch)
    if not isinstance(given, str | os.PathLike):
        raise NoughtsError(f"it needs data. {_WAYS_TO_GIVE_DATA}")

    project = Project.nearest()
    folders = [Path(given)]
    if project:
        folders += [project.root / given, project.dataset(os.fspath(given))]
    for folder in folders:
        if (folder / RECORD_FILE).is_file() and (folder / ROWS_FILE).is_file():
            rows = pd.read_parquet(folder / ROWS_FILE)
            return Loaded(f"data/{folder.name}", rows, _same_board(Record.load(folder).game, game))
    if not Path(given).exists():
        raise NoughtsError(
            f"{given} is no file, and no dataset that is built. {_WAYS_TO_GIVE_DATA}"
        )
    return _built({"kind": "file", "source": given}, game, seed, scratch)


def _is_our_dataset(rows: pd.DataFrame, game: GameName) -> bool:
    """Say whether a table is as a dataset's stage writes it, such as a part of a `rows.parquet`.

    Those rows have columns that no other file does, such as the flag for a random move.
    """
    rules = get_game(game)
    columns = ["board", "mover", "move"]
    if not rules.solved:
        columns += ["forced", "game", "winner"]
    if rows.empty or not set(columns) <= set(rows.columns):
        return False
    moves = range(len(rules.moves)) if rules.solved else rules.moves
    has_boards = rows["board"].astype(str).str.fullmatch(f"[xo.]{{{len(rules.moves)}}}").all()
    return bool(has_boards and rows["mover"].isin([1, 2]).all() and rows["move"].isin(moves).all())


def _built(given: dict[str, Any], game: GameName, seed: int, scratch: Path) -> Loaded:
    """Build a dataset from the settings that its entry would have."""
    source = given.get("source")
    is_a_file = given.get("kind") == "file"
    given = {"kind": "games"} | ({} if is_a_file else {"game": game}) | given
    if {"grid", "plays"} & given.keys():
        raise NoughtsError("a grid needs a project. Call `train` once for each dataset.")
    if is_a_file:
        source = Path(source or "")
        name = source.name
    else:
        source = _agent(source, given["game"])
        name = source.name
    given["source"] = str(source) if is_a_file else f"models/{name}"
    settings = validate(given, "", DATASETS.choose(given, ""))

    folder = scratch / "dataset"
    folder.mkdir()
    _, found = settings.build(source, seed, folder)
    its_game = (settings.as_params() | found)["game"]
    return Loaded(name, pd.read_parquet(folder / ROWS_FILE), _same_board(its_game, game))


def _same_board(found: str, game: GameName) -> GameName:
    for rules in rule_sets(game):
        if rules == found:
            return rules
    raise NoughtsError(f"it is for {found}, not {game}.")
