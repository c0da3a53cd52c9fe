"""Checks the whole of `params.yaml`, so that no mistake is found in the middle of training."""

import functools
import graphlib
import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

from noughts.agents.names import BUILTIN, CHAMPION_SETTINGS, CHAMPIONS, Spec, champion_folder
from noughts.agents.terms import require_few_enough
from noughts.datasets.choices import DATASETS
from noughts.experiment import lookup
from noughts.experiment.entries import Entry
from noughts.experiment.outputs import protect_users_files
from noughts.experiment.project import Project
from noughts.experiment.sections import FIXED_RESULTS, SECTIONS
from noughts.experiment.structure import check_structure
from noughts.experiment.tournament_entry import Tournament, read_tournament
from noughts.games.registry import GAMES, GameName, rule_sets
from noughts.learn.choices import FAMILIES, LEARNERS
from noughts.learn.learner import Learner
from noughts.search.settings import SearchConfig
from noughts.support.errors import NoughtsError, suggest
from noughts.support.grid import Grid, changed, playing_point, points
from noughts.support.settings import Input, Settings

_ON_A_CLOCK = "games on a clock can't be repeated. Move this tournament to benchmarks/."
_WORDS_FOR_A_PERSON = ("human", "me", "person")


class Checked:
    """The entries of a params file by their folders, once none has a mistake.

    An entry is checked against those that it names and no others, so the work grows linearly.
    """

    def __init__(self, listing: Project) -> None:
        self.project = Project(listing.root) if listing.is_benchmarks else listing
        self.entries = _read_entries(listing)
        self._allows_clocks = listing.is_benchmarks
        # A benchmark may name the results of the main pipeline too.
        self._main = Checked(self.project) if listing.is_benchmarks else self
        self._searches: dict[str, SearchConfig | None] = {}

        for entry in self.entries.values():
            with _blaming(entry):
                self._check_inputs(entry)
        for entry in self._in_building_order():
            with _blaming(entry):
                self._check_settings(entry)
        for entry in self.entries.values():
            if isinstance(entry.settings, Tournament):
                with _blaming(entry):
                    self._check_tournament(entry.settings)
        protect_users_files(listing)

    def search_of(self, settings: Learner) -> SearchConfig | None:
        """Says how a learner's result searches, if it does."""
        of_inputs = {}
        for key, path in _input_paths(settings).items():
            if config := self.search_at(path):
                of_inputs[key] = config
        return settings.search_config(of_inputs)

    def search_at(self, path: str) -> SearchConfig | None:
        """Says how the result in a folder searches, if it does."""
        if path not in self._searches:
            self._searches[path] = self._find_search(path)
        return self._searches[path]

    def entry_at(self, path: str) -> Entry[Any] | None:
        return self.entries.get(path) or self._main.entries.get(path)

    def _find_search(self, path: str) -> SearchConfig | None:
        if path == "models/mcts":
            return SearchConfig.of({})
        name = path.removeprefix("models/")
        if name in CHAMPIONS:
            settings = (champion_folder("ultimate", name) / CHAMPION_SETTINGS).read_bytes()
            return SearchConfig.of(json.loads(settings), "value", CHAMPION_SETTINGS)
        entry = self.entry_at(path)
        if entry and isinstance(entry.settings, Learner):
            playing = points(entry.settings)[playing_point(entry.settings)]
            return self.search_of(playing.settings)
        return None

    def _check_inputs(self, entry: Entry[Any]) -> None:
        for key, mark in entry.settings.input_fields().items():
            path = getattr(entry.settings, key)
            if "file" in mark.kinds:
                self._check_file(entry, path)
            elif path != mark.blank:
                self._check_result(entry, key, mark)

    def _check_file(self, entry: Entry[Any], source: str) -> None:
        path = self._resolved(source)
        if self._resolved(entry.folder).is_relative_to(path) or entry.folder in self._holding(path):
            raise NoughtsError(
                f"source: this entry's result replaces {entry.folder}. Use imports/."
            )
        # DVC brings back a file that it tracks, and a stage makes its own.
        is_tracked = path.with_name(f"{path.name}.dvc").exists()
        if not (path.exists() or is_tracked or self._holding(path)):
            raise NoughtsError(
                f"source: {source} does not exist. Paths start at the project's folder."
            )

    def _check_result(self, entry: Entry[Any], key: str, mark: Input) -> None:
        """Checks an input that names an agent, a dataset, a net or a book."""
        path = getattr(entry.settings, key)
        game = entry.game or self._games_at(entry.folder)[0]
        is_a_file = not path.startswith("models/") and (self.project.root / path).exists()
        if is_a_file and entry.about.makes == "dataset":
            raise NoughtsError(f"{key}: '{path}' is no agent. To read it, add `kind: file`.")

        if not self._fits(path, mark, game):
            results = [*(f"models/{name}" for name in BUILTIN), *self.entries]
            choices = [result for result in results if self._fits(result, mark, game)]
            if mark.blank:
                choices.append(mark.blank)
            _refuse_choice(key, path, choices)
        its_games = self._games_at(path)
        if mark.same_rules and game not in its_games:
            raise NoughtsError(f"{key}: it is for {its_games[0]}, but this entry is for {game}.")

    def _fits(self, path: str, mark: Input, game: GameName) -> bool:
        """Says whether a result is of a kind that the input takes, and for that game's board."""
        if path in self.entries:
            kind = self.entries[path].about.makes
        elif path.startswith("models/") and path.removeprefix("models/") in BUILTIN:
            kind = "agent"
        else:
            return False
        return kind in mark.kinds and not set(self._games_at(path)).isdisjoint(rule_sets(game))

    def _games_at(self, path: str) -> tuple[GameName, ...]:
        """Lists the games that the result in a folder may turn out to be for."""
        entry = self.entries.get(path)
        if entry is None or (entry.about.makes == "agent" and not entry.project.is_benchmarks):
            return lookup.describe(path.removeprefix("models/"), self.project).games
        if entry.game:
            return (entry.game,)
        if entry.about.makes == "dataset":
            return tuple(GAMES)
        # A net follows its dataset, if that is for the board of the net's map.
        possible = rule_sets(entry.about.defaults["game"])
        dataset = self._named_by(entry).get("dataset")
        if dataset and dataset.game and dataset.game in possible:
            return (dataset.game,)
        return possible

    def _named_by(self, entry: Entry[Any]) -> dict[str, Entry[Any]]:
        """Finds the entries that are its inputs, by the name of each setting."""
        paths = _input_paths(entry.settings)
        return {key: self.entries[path] for key, path in paths.items() if path in self.entries}

    def _in_building_order(self) -> list[Entry[Any]]:
        """Puts each entry after those whose results it reads, and refuses a circle."""
        graph = graphlib.TopologicalSorter[str]()
        for folder, entry in self.entries.items():
            graph.add(folder)
            for path in _input_paths(entry.settings).values():
                graph.add(folder, *self._holding(self._resolved(path)))
        try:
            order = list(graph.static_order())
        except graphlib.CycleError as error:
            circle = [self.entries[folder].key for folder in reversed(error.args[1])]
            raise NoughtsError(f"{circle[0]}: it needs itself: {' -> '.join(circle)}.") from None
        return [self.entries[folder] for folder in order if folder in self.entries]

    def _holding(self, path: Path) -> list[str]:
        """Lists the folders of the results that are, or hold, a resolved path."""
        return [self._results[place] for place in (path, *path.parents) if place in self._results]

    @functools.cached_property
    def _results(self) -> dict[Path, str]:
        """The folder of every result, by its resolved path."""
        folders = [*self.entries, *FIXED_RESULTS.values()]
        return {self._resolved(folder): folder for folder in folders}

    def _resolved(self, path: str) -> Path:
        return (self.project.root / path).resolve()

    def _check_settings(self, entry: Entry[Any]) -> None:
        """Checks each point of an entry's grid, given the entries that it names."""
        inputs = {key: other.settings for key, other in self._named_by(entry).items()}
        if "dataset" in inputs:
            # This refuses a grid that grows too large with its dataset's, or a wrong `plays`.
            entry.settings.carrying(inputs["dataset"].grid, {})
        for settings in variants(entry):
            if isinstance(settings, Learner):
                settings.check(inputs)
                settings.check_files(self.project.root)
                self.search_of(settings)

    def _check_tournament(self, settings: Tournament) -> None:
        players = settings.lineup(self.project)
        # A solved game's tournament is a sum over the tree, and plays no games.
        require_few_enough(len(players), 0 if GAMES[settings.game].solved else settings.games)
        for player in players:
            try:
                self._check_player(Spec.parse(player), settings.game)
            except NoughtsError as error:
                raise NoughtsError(f"players: {error}") from None
        if not GAMES[settings.game].solved and settings.anchor not in players:
            _refuse_choice("anchor", settings.anchor, players)
        if settings.move_time and not self._allows_clocks:
            raise NoughtsError(f"move_time: {_ON_A_CLOCK}")

    def _check_player(self, spec: Spec, game: GameName) -> None:
        if spec.file:
            if not self._allows_clocks:
                raise NoughtsError(f"DVC would not watch {spec.text}. Add it under `custom`.")
            lookup.load(spec, game, self.project)
            return
        lookup.require_game(spec, game, self.project)
        if spec.contest:
            # This refuses a command that can't be run.
            spec.words()
            if not self._allows_clocks:
                raise NoughtsError(_ON_A_CLOCK)
        elif config := self.search_at(f"models/{spec.name}"):
            config.changed(spec.changes, spec.name)
        elif spec.changes:
            raise NoughtsError(f"{spec.name} does not search, so it takes no settings.")


def variants(entry: Entry[Any]) -> list[Settings]:
    """Lists an entry's settings at each point of its grid, or at the extremes of its ranges."""
    if isinstance(entry.settings, Learner) and entry.settings.tuning:
        ranges = entry.settings.tuning.ranges
        changes = [{key: value} for key in ranges for value in ranges[key].extremes]
        return [changed(entry.settings, change, "tune.ranges") for change in changes]
    if isinstance(entry.settings, Grid):
        return [point.settings for point in points(entry.settings)]
    return [entry.settings]


def _input_paths(settings: Settings) -> dict[str, str]:
    return {key: getattr(settings, key) for key in settings.input_fields()}


def _read_entries(listing: Project) -> dict[str, Entry[Any]]:
    check_structure(listing)
    entries = [
        _read_entry(listing, section, name)
        for section in listing.sections
        for name in listing.names(section)
    ]
    return {entry.folder: entry for entry in entries}


def _read_entry(listing: Project, section: str, name: str) -> Entry[Any]:
    match SECTIONS[section].makes:
        case "tournament":
            return read_tournament(listing, name)
        case "dataset":
            return Entry.read(listing, section, name, DATASETS.choose)
        case _:
            return Entry.read(listing, section, name, functools.partial(_choose_learner, section))


def _choose_learner(section: str, given: dict[str, Any], path: str) -> type[Learner]:
    """Refuses a built-in learner of another family, whose code the map's stages don't watch."""
    learner = LEARNERS.choose(given, path)
    algorithm = given["algorithm"]
    for family, algorithms in FAMILIES.items():
        if algorithm in algorithms and family != SECTIONS[section].family:
            maps = " or ".join(_maps_for(algorithm, family, learner))
            raise NoughtsError(
                f"{path}.algorithm: {algorithm} does not belong in {section}, where DVC would "
                f"miss a change to its code. Move it to {maps}."
            )
    return learner


def _maps_for(algorithm: str, family: str, learner: type[Learner]) -> list[str]:
    """Lists the maps in which a built-in learner can stand."""
    inputs = tuple(learner.input_fields())
    maps = {
        name: section
        for name, section in SECTIONS.items()
        if section.family == family and section.needs == inputs
    }
    # Where it is some map's default, that shows whether it makes an agent or a net.
    for section in maps.values():
        if section.defaults.get("algorithm") == algorithm:
            return [name for name, other in maps.items() if other.makes == section.makes]
    return list(maps)


@contextmanager
def _blaming(entry: Entry[Any]) -> Iterator[None]:
    """Puts the entry's key before the message of an error, which starts with a setting's."""
    try:
        yield
    except NoughtsError as error:
        raise NoughtsError(f"{entry.key}.{str(error).removeprefix('.')}") from None


def _refuse_choice(key: str, given: str, choices: Collection[str]) -> NoReturn:
    if given.rpartition("/")[2].lower() in _WORDS_FOR_A_PERSON:
        raise NoughtsError(f"{key}: a person can't be in the pipeline. Use `noughts play --learn`.")
    raise NoughtsError(f"{key}: '{given}' is not a choice. {suggest(given, choices)}")
