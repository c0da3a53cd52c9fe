"""Checks the whole of `params.yaml`, so that no mistake is found in the middle of training."""

import graphlib
from collections.abc import Collection, Iterator

from noughts.arena.agents import AGENT_SECTIONS
from noughts.arena.settings import Tournament
from noughts.config.params import Entry, read_entries
from noughts.core.errors import NoughtsError, suggest
from noughts.core.project import ITSELF, Project
from noughts.tictactoe import settings as tictactoe
from noughts.tictactoe.builtin import BUILTIN
from noughts.tictactoe.learners.estimator_class import new_estimator


def check(project: Project) -> None:
    entries = read_entries(project)
    by_folder = {entry.folder: entry for entry in entries}
    needs: dict[str, list[str]] = {}
    for entry in entries:
        try:
            for key, choices in _references(entry, entries):
                named = getattr(entry.settings, key)
                _require(key, named, choices)
                if named in by_folder:
                    needs.setdefault(entry.key, []).append(by_folder[named].key)
            _check_entry(entry, entries)
        except NoughtsError as error:
            raise NoughtsError(f"{entry.key}.{error}") from None
    try:
        graphlib.TopologicalSorter(needs).prepare()
    except graphlib.CycleError as error:
        circle = error.args[1][::-1]
        raise NoughtsError(f"{circle[0]}: it needs itself: {' -> '.join(circle)}.") from None


def lineup(tournament: Tournament, entries: list[Entry]) -> list[str]:
    return _agents(entries) if tournament.players == "all" else tournament.players


def _agents(entries: list[Entry]) -> list[str]:
    return [*BUILTIN, *(entry.name for entry in entries if entry.section in AGENT_SECTIONS)]


def _references(entry: Entry, entries: list[Entry]) -> Iterator[tuple[str, list[str]]]:
    """Each key of the entry that names another result, and what it may name."""
    agents = [f"models/{name}" for name in _agents(entries)]
    match entry.settings:
        case tictactoe.GamesDataset() | tictactoe.LabelledDataset():
            yield "source", agents
        case tictactoe.Tabular():
            yield "opponent", [ITSELF, *agents]
        case tictactoe.Supervised():
            yield "dataset", [other.folder for other in entries if other.section == "datasets"]


def _check_entry(entry: Entry, entries: list[Entry]) -> None:
    settings = entry.settings
    if isinstance(settings, tictactoe.Supervised) and settings.rows != "all":
        dataset = next(other for other in entries if other.folder == settings.dataset)
        if not isinstance(dataset.settings, tictactoe.GamesDataset):
            raise NoughtsError(f"rows: {settings.dataset} has no games, so no winners. Use 'all'.")
    if isinstance(settings, tictactoe.Estimator):
        new_estimator(settings, seed=0)
    if isinstance(settings, Tournament):
        for player in lineup(settings, entries):
            _require("players", player, _agents(entries))


def _require(key: str, named: str, choices: Collection[str]) -> None:
    if named not in choices:
        raise NoughtsError(f"{key}: '{named}' is not a choice. {suggest(named, choices)}")
