"""Trains one seed of a learner just as its stage would, but with no project."""

import tempfile
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Any

from noughts.agents.agent import Agent
from noughts.agents.store import AGENT_KINDS, Stored
from noughts.evaluate.method import method
from noughts.experiment.results import Record
from noughts.experiment.sections import SECTIONS
from noughts.experiment.trials import Trial
from noughts.games.catalog import get_game
from noughts.games.registry import GameName
from noughts.guests.opening import load_agent
from noughts.learn.choices import FAMILIES, LEARNERS
from noughts.learn.learner import Context, Learner
from noughts.notebook.inputs import TABLE_FILE, Loaded, load_input
from noughts.notebook.tables import curve_table
from noughts.stages.checkpoints import Checkpoints
from noughts.stages.train import Training
from noughts.support.errors import NoughtsError
from noughts.support.seeds import undoing_reproducibility
from noughts.support.settings import NOTHING, validate

_FOR_A_PROJECT = ("seeds", "grid", "plays", "deps")
_ONE_AGENT = (
    "this is for an entry of a project. `train` makes one agent, so call it once for each seed "
    "and setting."
)


def train(algorithm: str, *, seed: int = 1, **settings: Any) -> Agent:
    """Trains a learner with the settings that its entry would have, and returns the agent.

    The agent's `curve` has a row for each snapshot. An `opponent` is any agent, and by default
    the learner itself. A `dataset` is a DataFrame, a file, or the settings of a dataset's entry.
    A learner that makes a net or a book gives a search that plays with it.
    """
    if isinstance(seed, bool) or not isinstance(seed, Integral) or seed < 0:
        raise NoughtsError(f"train.seed: should be a whole number from 0 up, but is {seed!r}.")
    for key in _FOR_A_PROJECT:
        if key in settings:
            raise NoughtsError(f"train.{key}: {_ONE_AGENT}")
    with tempfile.TemporaryDirectory() as scratch, undoing_reproducibility():
        return _train({"algorithm": algorithm, **settings}, int(seed), Path(scratch))


def _train(given: dict[str, Any], seed: int, scratch: Path) -> Agent:
    model = LEARNERS.choose(given, "train")
    section = _section_for(given["algorithm"], model)
    game: GameName = given.get("game") or SECTIONS[section].defaults["game"]
    # This refuses a game that does not exist.
    get_game(game)

    loaded = _load_inputs(model, given, game, seed, scratch)
    if "dataset" in loaded and "game" not in given:
        game = loaded["dataset"].game or game
    inputs = {key: found.value for key, found in loaded.items()}
    named = {key: found.setting for key, found in loaded.items()}
    learner = validate(given | named | {"game": game}, "train", model)
    if learner.tuning:
        raise NoughtsError(f"train.tune: {_ONE_AGENT}")
    learner = _checked(learner, inputs)

    makes = SECTIONS[section].makes
    record = Record(learner.algorithm, makes, section, game, learner.as_params() | {"seed": seed})
    trial = Trial(learner, seed, record, scratch / "result")
    trial.folder.mkdir()
    measures = method(game, "measures") if makes == "agent" else None
    checkpoints = Checkpoints(scratch / "checkpoints", learner.checkpoints_needed)
    training = Training(trial, get_game(game), measures, checkpoints, is_benchmark=False)
    training.run(inputs)

    agent = _agent_in(trial.folder, game)
    curve = curve_table(record.curves)
    return replace(agent, name=record.name, seed=seed, curve=curve, record=record)


def _section_for(algorithm: str, model: type[Learner]) -> str:
    """Find the map of `params.yaml` in which the learner's entry would stand."""
    needs = tuple(model.input_fields())
    fitting = {
        name: section
        for name, section in SECTIONS.items()
        if section.family and section.needs == needs
    }
    for name, section in fitting.items():
        if section.defaults.get("algorithm") == algorithm:
            return name
    for name, section in fitting.items():
        if algorithm in FAMILIES[str(section.family)]:
            return name
    if not fitting:
        raise NoughtsError(f"train.algorithm: no map of params.yaml gives the inputs {needs}.")
    return next(iter(fitting))


def _load_inputs(
    model: type[Learner], given: dict[str, Any], game: GameName, seed: int, scratch: Path
) -> dict[str, Loaded]:
    loaded = {}
    for key, mark in model.input_fields().items():
        try:
            loaded[key] = load_input(given.get(key), mark, game, seed, scratch)
        except NoughtsError as error:
            # An error in a dataset's settings starts with the setting, as in `.games: ...`.
            separator = "" if str(error).startswith(".") else ": "
            # A DataFrame was read from a file in the scratch folder, which the user never saw.
            problem = str(error).replace(str(scratch / TABLE_FILE), "the DataFrame")
            raise NoughtsError(f"train.{key}{separator}{problem}") from None
    return loaded


def _checked(learner: Learner, inputs: dict[str, Any]) -> Learner:
    """Refuse what a project's first stage would, and fill in the defaults that the inputs give."""
    searches = {key: value.config for key, value in inputs.items() if hasattr(value, "config")}
    try:
        learner.check_files(Path.cwd())
        # A bare net has no search yet, so `completed` is what checks the settings that go with it.
        if not any(isinstance(value, Stored) for value in inputs.values()):
            learner.search_config(searches)
        return learner.completed(inputs)
    except NoughtsError as error:
        raise NoughtsError(f"train.{str(error).removeprefix('.')}") from None


def _agent_in(folder: Path, game: GameName) -> Agent:
    """Load what a learner stored. A net or a book is put into a search with default settings."""
    stored = Stored.load(folder)
    if stored.kind in AGENT_KINDS:
        return load_agent(folder, game)
    from noughts.learn.search.learner import SearchEntry

    is_a_book = stored.kind == "book"
    net, book = (NOTHING, "models/trained") if is_a_book else ("models/trained", NOTHING)
    inputs = {"net": None if is_a_book else stored, "book": stored if is_a_book else None}
    search = SearchEntry(game=game, net=net, book=book)
    return search.assembled(Context(get_game(game), 1, inputs))
