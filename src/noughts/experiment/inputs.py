"""Loads what an entry names: agents, datasets, nets, books and files."""

from dataclasses import replace
from typing import Any

from noughts.agents.names import BUILTIN, load_builtin
from noughts.agents.store import AGENT_MODULES, Stored, load_agent
from noughts.experiment.entries import Entry
from noughts.experiment.results import Record
from noughts.games.record import ROWS_FILE
from noughts.games.registry import GameName, rule_sets
from noughts.runtime.errors import NoughtsError
from noughts.runtime.settings import Input


def game_of(entry: Entry[Any]) -> GameName:
    """Its own, or else its dataset's, or else its map's."""
    usual: GameName = entry.about.defaults["game"]
    if entry.game or "dataset" not in entry.about.needs:
        return entry.game or usual
    found = Record.load(entry.project.root / entry.settings.dataset).game
    return next((game for game in rule_sets(usual) if game == found), usual)


def load_inputs(entry: Entry[Any], game: GameName, record: Record) -> dict[str, Any]:
    """By the name of each setting. The record notes which results they are."""
    inputs = {}
    for key, mark in entry.settings.input_fields().items():
        path = getattr(entry.settings, key)
        try:
            inputs[key] = None if path == mark.blank else _load(entry, mark, path, game)
        except NoughtsError as error:
            raise NoughtsError(f"{entry.key}.{key}: {error}") from None
        if "file" not in mark.kinds:
            record.uses(key, entry.project.root / path)
    return inputs


def _load(entry: Entry[Any], mark: Input, path: str, game: GameName) -> object:
    folder, name = entry.project.root / path, path.removeprefix("models/")
    if "file" in mark.kinds:
        return folder
    if name in BUILTIN:
        return load_builtin(name, game)
    stored = None if "dataset" in mark.kinds else Stored.load(folder)
    # The game of imported data, and so of a net, is known only once it has been read.
    games = stored.games if stored else (Record.load(folder).game,)
    fitting = [one for one in ((game,) if mark.same_rules else rule_sets(game)) if one in games]
    if not fitting:
        raise NoughtsError(f"{path} is for {games[0]}, not {game}.")
    if stored is None:
        import pandas as pd

        return pd.read_parquet(folder / ROWS_FILE)
    is_agent = stored.kind in AGENT_MODULES
    return replace(load_agent(folder, fitting[0]), name=name) if is_agent else stored
