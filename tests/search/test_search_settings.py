"""A setting that does nothing is refused, and what earlier releases wrote is migrated."""

import io
import sys

import pytest
from ruamel.yaml import YAML

from noughts.guests.opening import load_agent
from noughts.learn.search.learner import SearchEntry
from noughts.search.migration import upgrade_entry, upgrade_player
from noughts.support.errors import NoughtsError
from noughts.support.grid import points
from support import builtin

GAME = "ultimate"


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("mcts", {"threshold": "banana"}, "threshold: it does nothing with guide=none"),
        ("mcts", {"top_k": 2}, "Remove it, or use guide=top_k"),
        ("mcts", {"guide": "bias", "threshold": 0.4}, "does nothing with guide=bias"),
        ("mcts", {"puct": 1}, "puct: it does nothing with guide=none"),
        ("mcts", {"hints": 0}, "hints: unknown setting"),
        ("mcts", {"caution": 1}, "caution: unknown setting"),
        ("mcts", {"guide": "lockstep"}, "'lockstep' is not a choice"),
        ("champion", {"playout": "smart"}, "playout: it does nothing with guide=value"),
        ("champion", {"reduction": 4}, "reduction: it does nothing with method=mcts"),
        ("champion", {"method": "alpha_beta", "burst": 0}, "does nothing with method=alpha_beta"),
        ("champion", {"method": "alpha_beta", "free_move_penalty": 0}, "with method=alpha_beta"),
    ],
)
def test_a_setting_that_does_nothing_is_refused(name, settings, message):
    with pytest.raises(NoughtsError, match=message):
        builtin(name, GAME, **settings)


def stored_and_loaded(agent, folder, settings=None):
    stored = agent.stored()
    if settings is not None:
        stored.details["settings"] = settings
    stored.save(folder / "model.npz")
    return load_agent(folder, agent.game)


def test_an_agent_keeps_its_settings_through_another_method_and_a_file(tmp_path):
    champion = builtin("champion", GAME)
    loaded = stored_and_loaded(champion.changed(method="alpha_beta"), tmp_path)
    assert loaded.changed(method="mcts").config == champion.config
    assert loaded.as_judge().config == loaded.config


def test_a_grid_may_vary_the_method():
    grid = {"method": ["mcts", "alpha_beta"]}
    entry = SearchEntry(net="models/none", book="models/none", playout="uniform", grid=grid)
    completed = entry.completed({"net": None})
    configs = [point.settings.search_config({}) for point in points(completed)]
    assert [config.search.method for config in configs] == grid["method"]
    assert [config.evaluator.playout for config in configs] == ["uniform", "uniform"]


# The first release stored all of these, whatever the guide.
FIRST_RELEASE = {
    "simulations": 70,
    "exploration": 0.9,
    "playout": "smart",
    "hints": 2.0,
    "prior_visits": 2,
    "expand_after": 2,
    "nodes": 4000000,
    "reuse": True,
    "guide": "none",
    "minimax": 0.5,
    "puct": 0.0,
    "caution": 0.3,
    "threshold": 0.5,
    "bias": 0.2,
    "top_k": 4,
    "endgame_boards": 4,
    "bank_share": 0.06,
}


@pytest.mark.parametrize(
    ("stored", "today"),
    [
        (
            FIRST_RELEASE,
            {"simulations": 70, "progressive_bias": 2, "confidence_bound": 0.3, "burst": 0},
        ),
        (
            {"guide": "lockstep", "progressive_bias": 0.5, "burst": 0.125, "reduction": 8.0},
            {"playout": "uniform", "progressive_bias": 0.5},
        ),
        (
            {"guide": "none", "method": "alpha_beta", "exploration": 0.9, "burst": 0.125},
            {"method": "alpha_beta"},
        ),
    ],
)
def test_a_stored_agent_of_an_earlier_release_searches_as_it_did(tmp_path, stored, today):
    loaded = stored_and_loaded(builtin("mcts", GAME), tmp_path, stored)
    assert loaded.config == builtin("mcts", GAME, **today).config


def test_a_stored_setting_that_no_release_had_is_damage(tmp_path):
    with pytest.raises(NoughtsError, match=r"damaged: settings\.colour: unknown setting"):
        stored_and_loaded(builtin("mcts", GAME), tmp_path, {"colour": "red"})


OLD_PARAMS = """\
selfplay:
  pupil: {search: {caution: 0.6, hints: 0}}
search:
  plain:
    net: models/none
    simulations: 5  # few
    threshold: 0.3
    caution: 0.5
    grid: {hints: [0, 2], top_k: [1, 2]}
  queued: {net: models/none, guide: lockstep, playout: smart}
  pruner: {net: models/a_net, guide: threshold, threshold: 0.4, bias: 1}
  heir: {net: models/pruner, threshold: 0.6, puct: 1}
  deep: {net: models/pupil, method: alpha_beta, reduction: 2, burst: 0, playout: smart}
  own: {net: models/none, guide: mine:Guide, weight: 2, threshold: 1}
tournaments:
  cup: {players: [mcts:hints=0, random], anchor: mcts:hints=0}
"""
NEW_PARAMS = """\
selfplay:
  pupil: {search: {confidence_bound: 0.6}}
search:
  plain:
    net: models/none
    simulations: 5  # few
    grid: {progressive_bias: [0, 2]}
    confidence_bound: 0.5
  queued: {net: models/none, guide: none, playout: uniform}
  pruner: {net: models/a_net, guide: threshold, threshold: 0.4}
  heir: {net: models/pruner, threshold: 0.6}
  deep: {net: models/pupil, method: alpha_beta, reduction: 2}
  own: {net: models/none, guide: mine:Guide, weight: 2, threshold: 1}
tournaments:
  cup: {players: [mcts:progressive_bias=0, random], anchor: mcts:progressive_bias=0}
"""


@pytest.mark.parametrize("text", [OLD_PARAMS, NEW_PARAMS], ids=["old", "new"])
def test_the_entries_of_an_earlier_release_become_todays(text):
    yaml = YAML()
    params = yaml.load(text)
    for section, entries in params.items():
        for entry in entries.values():
            upgrade_entry(section, entry, params)
    assert params == yaml.load(NEW_PARAMS)
    written = io.StringIO()
    yaml.dump(params, written)
    assert "simulations: 5  # few" in written.getvalue()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("mcts:guide=lockstep", "mcts:guide=none,playout=uniform"),
        ("champion:caution=0.1,hints=0", "champion:confidence_bound=0.1"),
        ("champion:threshold=0.3", "champion"),
        ("mcts:simulations=5", "mcts:simulations=5"),
        ("codingame:./bot hints=1", "codingame:./bot hints=1"),
        ("agents/mine.py:threshold=1", "agents/mine.py:threshold=1"),
    ],
)
def test_a_player_of_an_earlier_release_becomes_todays(old, new):
    assert upgrade_player(old, {}) == new


OWN_EVALUATOR = """\
from typing import NamedTuple

from noughts.search.evaluator import Evaluator


class Constant(NamedTuple):
    value: float

    def leaf_value(self, state, rng):
        return self.value


class Guide(Evaluator):
    threshold: float = 0.0

    def prepare(self, game, net):
        return Constant(self.threshold)
"""


@pytest.fixture
def load_with_own_guide(tmp_path, monkeypatch):
    """Loads a stored agent whose guide is a class in the working folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "own_guide.py").write_text(OWN_EVALUATOR)
    settings = {"guide": "own_guide:Guide", "threshold": 0.25}
    yield lambda: stored_and_loaded(builtin("mcts", GAME), tmp_path, settings)
    sys.modules.pop("own_guide", None)


@pytest.mark.parametrize(
    "params",
    [
        None,
        "search: {}  # guide: own_guide:Guide",
        "search: {a: {guide: 'own_guide:GuideToo'}}",
        "search: {a: {note: 'own_guide:Guide'}}",
        "search: [",
    ],
)
def test_a_stored_agent_imports_nothing_that_the_project_does_not_name(
    tmp_path, load_with_own_guide, params
):
    if params:
        (tmp_path / "params.yaml").write_text(params)
    with pytest.raises(NoughtsError, match=r"params\.yaml") as caught:
        load_with_own_guide()
    assert "damaged" not in str(caught.value)
    assert "own_guide" not in sys.modules


@pytest.mark.parametrize(
    "params",
    [
        "search: {a: {guide: 'own_guide:Guide'}}",
        "search: {a: {grid: {guide: [none, 'own_guide:Guide']}}}",
        "tournaments: {a: {players: ['mcts:guide=own_guide:Guide,simulations=5']}}",
    ],
)
def test_a_stored_agent_imports_the_evaluator_that_the_project_names(
    tmp_path, load_with_own_guide, params
):
    (tmp_path / "params.yaml").write_text(params)
    evaluator = load_with_own_guide().config.evaluator
    assert (evaluator.guide, evaluator.threshold) == ("own_guide:Guide", 0.25)


def test_a_users_evaluator_that_fails_to_import_is_not_called_damage(tmp_path, load_with_own_guide):
    (tmp_path / "params.yaml").write_text("search: {a: {guide: 'own_guide:Guide'}}")
    (tmp_path / "own_guide.py").write_text("1 / 0")
    with pytest.raises(NoughtsError, match=r"does not work here.*ZeroDivisionError") as caught:
        load_with_own_guide()
    assert "damaged" not in str(caught.value)
