"""What every learner must do. A new one is tested here, by its entry in `params.yaml`."""

import functools
import math
from dataclasses import replace

import pandas as pd
import pytest

from noughts.agents.agent import Agent
from noughts.agents.store import MODEL_FILE, Stored
from noughts.datasets.games import GamesDataset
from noughts.datasets.played_games import play_game
from noughts.datasets.table_games import play_games
from noughts.experiment.check import variants
from noughts.experiment.entries import Entry
from noughts.experiment.sections import SECTIONS
from noughts.games.catalog import get_game
from noughts.guests.opening import load_agent
from noughts.learn.choices import LEARNERS
from noughts.learn.learner import Context
from noughts.support.seeds import make_reproducible
from support import ROOT, SHIPPED, builtin, random_game

ENTRIES = [
    Entry.read(listing, section, name, LEARNERS.choose)
    for listing in SHIPPED.listings()
    for section, about in SECTIONS.items()
    if about.family
    for name in listing.names(section)
]
# Enough to run on, of each budget that a learner has.
LITTLE = {"episodes": 300, "epochs": 2, "generations": 2, "games": 20, "snapshots": 2}
SMALL = {"selfplay": {"hidden": 4, "simulations": 5}, "classic_net": {"hidden": (4, 4)}}
SMALL |= {deep: {"steps": 200, "environments": 8} for deep in ("dqn", "ppo", "alphazero")}
SMALL["spsa"] = {"pairs": 2, "tuning_simulations": 5, "tune": {"exploration": 0.1}}
SMALL["deep_book"] = {"positions": 3, "book_simulations": 50}
SMALL["custom"] = {"settings": {"episodes": 1}}
IMPROVE_AN_AGENT = {"spsa", "deep_book"}


@functools.cache
def rows_of(game):
    settings, teacher = GamesDataset(game=game, source="", games=50), builtin("random", game)
    if game == "tictactoe":
        return play_games(teacher, settings, seed=1)
    return pd.DataFrame([row for n in range(20) for row in play_game(teacher, settings, 1, n)[1]])


def train(entry, seed):
    """As the stage does. Each snapshot, and the bytes that it had when it was yielded."""
    learner, game = entry.settings, entry.game or entry.about.defaults["game"]
    little = {key: value for key, value in LITTLE.items() if key in type(learner).model_fields}
    learner = learner.model_copy(update=little | SMALL.get(learner.algorithm, {}))
    inputs = {}
    for key, mark in learner.input_fields().items():
        if "dataset" in mark.kinds:
            inputs[key] = rows_of(game)
        elif "file" in mark.kinds:
            inputs[key] = ROOT / getattr(learner, key)
        elif key == "net" and learner.algorithm in IMPROVE_AN_AGENT:
            inputs[key] = builtin("champion", game).as_judge()
        else:
            inputs[key] = None if mark.blank else builtin("random", game)
    make_reproducible(seed)
    context = Context(get_game(game), seed, inputs)
    return [
        (one, one.model.stored().as_bytes()) for one in learner.completed(inputs).learn(context)
    ]


@pytest.mark.parametrize("algorithm", LEARNERS.names)
def test_a_learner(algorithm, tmp_path):
    at_points = (replace(one, settings=settings) for one in ENTRIES for settings in variants(one))
    entry = next((entry for entry in at_points if entry.settings.algorithm == algorithm), None)
    assert entry, f"Add an entry with `algorithm: {algorithm}` to params.yaml."
    history, again = train(entry, seed=1), train(entry, seed=1)
    assert [(one.step, one.metrics, one.files, data) for one, data in history] == [
        (one.step, one.metrics, one.files, data) for one, data in again
    ]
    steps = [one.step for one, _ in history if one.step is not None]
    assert steps == sorted(set(steps))
    assert not steps or steps[0] == 0, "its curves should start with the untrained agent"
    for snapshot, data in history:
        assert snapshot.model.stored().as_bytes() == data, "later training changed a snapshot"
        assert isinstance(snapshot.model, Agent) == (entry.about.makes == "agent")
        assert all("/" in key and math.isfinite(value) for key, value in snapshot.metrics.items())

    result, data = history[-1]
    (tmp_path / MODEL_FILE).write_bytes(data)
    assert Stored.load(tmp_path).as_bytes() == data
    if isinstance(result.model, Agent):
        restored = load_agent(tmp_path, result.model.game)
        for position in random_game(restored.game, seed=1)[1][-5:-1]:
            assert restored.fresh(1).move(position) == result.model.fresh(1).move(position)


@pytest.mark.parametrize("algorithm", LEARNERS.names)
def test_a_learner_explains_itself_and_each_setting(algorithm):
    learner = LEARNERS.choose({"algorithm": algorithm}, "")
    assert learner.__doc__
    fields = learner.model_fields.items()
    assert [key for key, field in fields if not field.description] in (
        ["algorithm"],
        ["algorithm", "game"],
    )
