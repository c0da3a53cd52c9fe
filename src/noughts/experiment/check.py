"""Checks the whole of `params.yaml`, so that no mistake is found in the middle of training."""

import graphlib
import json
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

from noughts.agents.names import (
    BUILTIN,
    CHAMPION_SETTINGS,
    CHAMPIONS,
    CONTESTS,
    Spec,
    champion_folder,
)
from noughts.datasets.choices import DATASETS
from noughts.experiment import lookup
from noughts.experiment.entries import Entry
from noughts.experiment.project import Project
from noughts.experiment.sections import FIXED_RESULTS, SECTIONS
from noughts.experiment.tournament_entry import Tournament, read_tournament
from noughts.games.registry import GAMES, GameName, rule_sets
from noughts.learn.choices import LEARNERS
from noughts.learn.learner import Learner
from noughts.search.settings import SearchConfig
from noughts.support.errors import NoughtsError, suggest
from noughts.support.grid import Grid, playing_point, points
from noughts.support.settings import Input, Settings

# A name is also a DVC stage, a folder and part of an MLflow key, each with limits of its own.
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,63}")
_RESERVED = (*FIXED_RESULTS, *BUILTIN, *CONTESTS, "none", "self", "all", "report")
_ON_A_CLOCK = "games on a clock can't be repeated. Move this tournament to benchmarks/."


class Checked:
    """The entries of a params file by their folders, once none has a mistake."""

    def __init__(self, listing: Project) -> None:
        self.project, self.entries = Project(listing.root), _read_entries(listing)
        self._models = Checked(self.project) if listing.is_benchmarks else self
        for entry in self.entries.values():
            with _blaming(entry):
                for key, mark in entry.settings.input_fields().items():
                    self._check_input(entry, key, mark)
        named = {entry.key: self._named_by(entry) for entry in self.entries.values()}
        try:
            needs = {entry.key: self._needed_by(entry) for entry in self.entries.values()}
            graphlib.TopologicalSorter(needs).prepare()
        except graphlib.CycleError as error:
            circle = error.args[1][::-1]
            raise NoughtsError(f"{circle[0]}: it needs itself: {' -> '.join(circle)}.") from None
        for entry in self.entries.values():
            with _blaming(entry):
                if dataset := named[entry.key].get("dataset"):
                    entry.settings.carrying(dataset.settings.grid, {})
                for settings in variants(entry):
                    if isinstance(settings, Learner):
                        settings.check({key: one.settings for key, one in named[entry.key].items()})
                        settings.check_files(self.project.root)
                        self.search_of(settings)
        for entry in self.entries.values():
            if isinstance(entry.settings, Tournament):
                with _blaming(entry):
                    self._check_tournament(entry.settings, timed=listing.is_benchmarks)

    def search_of(self, settings: Learner) -> SearchConfig | None:
        found = {key: self.search_at(getattr(settings, key)) for key in settings.input_fields()}
        return settings.search_config({key: config for key, config in found.items() if config})

    def search_at(self, path: str) -> SearchConfig | None:
        """How the result in a folder searches, if it does."""
        if path == "models/mcts":
            return SearchConfig.of({})
        if (name := path.removeprefix("models/")) in CHAMPIONS:
            settings = (champion_folder("ultimate", name) / CHAMPION_SETTINGS).read_bytes()
            return SearchConfig.of(json.loads(settings), "value", CHAMPION_SETTINGS)
        entry = self.entry_at(path)
        if entry and isinstance(entry.settings, Learner):
            return self.search_of(points(entry.settings)[playing_point(entry.settings)].settings)
        return None

    def entry_at(self, path: str) -> Entry[Any] | None:
        return self.entries.get(path) or self._models.entries.get(path)

    def _named_by(self, entry: Entry[Any]) -> dict[str, Entry[Any]]:
        paths = {key: getattr(entry.settings, key) for key in entry.settings.input_fields()}
        return {key: self.entries[path] for key, path in paths.items() if path in self.entries}

    def _needed_by(self, entry: Entry[Any]) -> list[str]:
        """The entries whose results it names, or a file inside those."""
        root, keys = self.project.root, entry.settings.input_fields()
        paths = [(root / getattr(entry.settings, key)).resolve() for key in keys]
        inside = {part for path in paths for part in (path, *path.parents)}
        return [other.key for at, other in self.entries.items() if root.resolve() / at in inside]

    def _games_at(self, path: str) -> tuple[GameName, ...]:
        """All that the result in a folder may turn out to be for."""
        entry = self.entries.get(path)
        if entry is None or (entry.about.makes == "agent" and not entry.project.is_benchmarks):
            return lookup.describe(path.removeprefix("models/"), self.project).games
        if entry.game or entry.about.makes == "dataset":
            return (entry.game,) if entry.game else tuple(GAMES)
        board, data = rule_sets(entry.about.defaults["game"]), self._named_by(entry).get("dataset")
        return (data.game,) if data and data.game and data.game in board else board

    def _check_input(self, entry: Entry[Any], key: str, mark: Input) -> None:
        named, games = getattr(entry.settings, key), self._games_at(entry.folder)
        if "file" in mark.kinds:
            self._check_file(entry, named)
            return
        is_a_file = not named.startswith("models/") and (self.project.root / named).exists()
        if is_a_file and entry.about.makes == "dataset":
            raise NoughtsError(f"{key}: '{named}' is no agent. To read it, add `kind: file`.")
        paths = [f"models/{name}" for name in BUILTIN if "agent" in mark.kinds]
        paths += [path for path, other in self.entries.items() if other.about.makes in mark.kinds]
        choices = [path for path in paths if set(self._games_at(path)) & set(rule_sets(games[0]))]
        _require(key, named, [*filter(None, [mark.blank]), *choices])
        game = entry.game or games[0]
        if mark.same_rules and named != mark.blank and game not in (its := self._games_at(named)):
            raise NoughtsError(f"{key}: it is for {its[0]}, but this entry is for {game}.")

    def _check_file(self, entry: Entry[Any], source: str) -> None:
        root, folders = self.project.root, [*self.entries, *FIXED_RESULTS.values()]
        path = (root / source).resolve()
        made_by = [at for at in folders if path.is_relative_to((root / at).resolve())]
        if entry.folder in made_by or (root / entry.folder).resolve().is_relative_to(path):
            raise NoughtsError(
                f"source: this entry's result replaces {entry.folder}. Use imports/."
            )
        # DVC brings back a file that it tracks, and a stage makes its own.
        if not (made_by or path.exists() or path.with_name(f"{path.name}.dvc").exists()):
            raise NoughtsError(
                f"source: {source} does not exist. Paths start at the project's folder."
            )

    def _check_tournament(self, settings: Tournament, *, timed: bool) -> None:
        players = settings.lineup(self.project)
        for player in players:
            try:
                self._check_player(Spec.parse(player), settings.game, timed=timed)
            except NoughtsError as error:
                raise NoughtsError(f"players: {error}") from None
        if not GAMES[settings.game].solved:
            _require("anchor", settings.anchor, players)
        if settings.move_time and not timed:
            raise NoughtsError(f"move_time: {_ON_A_CLOCK}")

    def _check_player(self, spec: Spec, game: GameName, *, timed: bool) -> None:
        if spec.file and not timed:
            raise NoughtsError(f"DVC would not watch {spec.text}. Add it under `custom`.")
        if spec.contest:
            lookup.require_game(spec, game, self.project)
            spec.words()
            if not timed:
                raise NoughtsError(_ON_A_CLOCK)
        elif spec.file:
            lookup.load(spec, game, self.project)
        else:
            lookup.require_game(spec, game, self.project)
            if config := self.search_at(f"models/{spec.name}"):
                config.changed(spec.changes, spec.name)
            elif spec.changes:
                raise NoughtsError(f"{spec.name} does not search, so it takes no settings.")


def variants(entry: Entry[Any]) -> list[Settings]:
    """Its settings at each point of its grid."""
    if isinstance(entry.settings, Grid):
        return [point.settings for point in points(entry.settings)]
    return [entry.settings]


def _read_entries(listing: Project) -> dict[str, Entry[Any]]:
    _check_top_level(listing)
    taken, entries = dict.fromkeys(_RESERVED, "Noughts itself"), list[Entry[Any]]()
    for section in listing.sections:
        for name in listing.params.get(section, {}):
            _claim(section, name, taken)
            if SECTIONS[section].makes == "tournament":
                entries.append(read_tournament(listing, name))
            else:
                plugins: Any = DATASETS if SECTIONS[section].makes == "dataset" else LEARNERS
                entries.append(Entry.read(listing, section, name, plugins.choose))
    return {entry.folder: entry for entry in entries}


def _check_top_level(project: Project) -> None:
    params, keys = (
        project.params,
        ["seed", *project.sections, *["champion"] * project.is_benchmarks],
    )
    for key in params:
        if key not in keys:
            raise NoughtsError(f"{key}: unknown key. {suggest(key, keys)}")
    seed = params.get("seed")
    if type(seed) is not int or seed < 0:
        raise NoughtsError(f"seed: should be a whole number from 0 up, but is {seed!r}.")
    for section in project.sections:
        # The benchmarks' file has only the maps that it uses.
        if not isinstance(params.get(section, {} if project.is_benchmarks else None), dict):
            raise NoughtsError(
                f"{section}: should be a map of named entries. For none, write `{section}: {{}}`."
            )


def _claim(section: str, name: object, taken: dict[str, str]) -> None:
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        tidied = re.sub(r"[^A-Za-z0-9_-]", "_", str(name))
        tidied = (tidied if tidied[:1].isalpha() else f"entry_{tidied}")[:64]
        raise NoughtsError(
            f"{section}.{name}: a name is a letter and then up to 63 letters, digits, `_` or `-`. "
            f"Try '{tidied}'."
        )
    # Some file systems ignore case.
    if name.lower() in taken:
        raise NoughtsError(
            f"{section}.{name}: that name is taken by {taken[name.lower()]}. Try '{name}_2'."
        )
    taken[name.lower()] = f"{section}.{name}"


@contextmanager
def _blaming(entry: Entry[Any]) -> Iterator[None]:
    try:
        yield
    except NoughtsError as error:
        raise NoughtsError(f"{entry.key}.{str(error).removeprefix('.')}") from None


def _require(key: str, named: str, choices: Collection[str]) -> None:
    if named not in choices and named.rpartition("/")[2].lower() in ("human", "me", "person"):
        raise NoughtsError(f"{key}: a person can't be in the pipeline. Use `noughts play --learn`.")
    if named not in choices:
        raise NoughtsError(f"{key}: '{named}' is not a choice. {suggest(named, choices)}")
