"""Loads what an entry names: agents, datasets, nets, books and files."""

from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

from noughts.agents.builtin import load_builtin
from noughts.agents.names import BUILTIN
from noughts.agents.store import AGENT_KINDS, Stored
from noughts.experiment.entries import Entry
from noughts.experiment.results import Record, children
from noughts.games.record import ROWS_FILE
from noughts.games.registry import GameName, rule_sets
from noughts.guests.opening import load_agent
from noughts.support.errors import NoughtsError
from noughts.support.grid import CARRIED, Model
from noughts.support.settings import Input


def game_of(entry: Entry[Any]) -> GameName:
    """Returns an entry's game: its own, or else its dataset's, or else its map's."""
    usual: GameName = entry.about.defaults["game"]
    if entry.game or "dataset" not in entry.about.needs:
        return entry.game or usual
    found = Record.load(entry.project.root / entry.settings.dataset).game
    return next((game for game in rule_sets(usual) if game == found), usual)


def load_inputs(entry: Entry[Any], game: GameName, record: Record) -> dict[str, Any]:
    """Loads an entry's inputs by their settings' names, and notes them in the record."""
    inputs = {}
    for key, mark in entry.settings.input_fields().items():
        path = getattr(entry.settings, key)
        try:
            inputs[key] = None if path == mark.blank else _load(entry, mark, path, game)
        except NoughtsError as error:
            raise NoughtsError(f"{entry.key}.{key}: {error}") from None
        if "file" not in mark.kinds:
            record.uses(key, entry.project.root / path)
        if "dataset" in mark.kinds:
            params = Record.load(entry.project.root / path).params
            for setting, value in params.items():
                if setting not in ("grid", "plays", "seed"):
                    record.params[CARRIED + setting] = value
    return inputs


def with_datasets_grid(entry: Entry[Any], settings: Model) -> Model:
    """Adds the dataset's grid to a learner's, so that it is trained at each point of both."""
    if "dataset" not in entry.about.needs:
        return settings
    params = Record.load(entry.project.root / entry.settings.dataset).params
    return settings.carrying(params.get("grid", {}), params.get("plays", {}))


def at_point(entry: Entry[Any], inputs: dict[str, Any], params: dict[str, Any]) -> dict[str, Any]:
    """The inputs, with the dataset's rows at the point that a trial's params name."""
    if "dataset" not in inputs:
        return inputs
    folder = entry.project.root / entry.settings.dataset
    grid = Record.load(folder).params.get("grid")
    if not grid:
        return inputs
    point = tuple(params[CARRIED + key] for key in grid)
    number = list(product(*grid.values())).index(point)
    return inputs | {"dataset": _rows(children(folder)[number])}


def _rows(folder: Path) -> object:
    import pandas as pd

    return pd.read_parquet(folder / ROWS_FILE)


def _load(entry: Entry[Any], mark: Input, path: str, game: GameName) -> object:
    folder = entry.project.root / path
    name = path.removeprefix("models/")
    if "file" in mark.kinds:
        return folder
    if name in BUILTIN:
        return load_builtin(name, game)
    stored = None if "dataset" in mark.kinds else Stored.load(folder)
    # The game of imported data, and so of a net, is known only once it has been read.
    games = stored.games if stored else (Record.load(folder).game,)
    acceptable = (game,) if mark.same_rules else rule_sets(game)
    fitting = [one for one in acceptable if one in games]
    if not fitting:
        raise NoughtsError(f"{path} is for {games[0]}, not {game}.")
    if stored is None:
        return _rows(folder)
    is_agent = stored.kind in AGENT_KINDS
    return replace(load_agent(folder, fitting[0]), name=name) if is_agent else stored
