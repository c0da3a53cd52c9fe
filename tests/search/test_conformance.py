"""What every evaluator must do. A new one is tested here, in every game that it can play."""

import functools
from dataclasses import replace

import numpy as np
import pytest

from noughts.agents.searching import SearchAgent
from noughts.agents.store import MODEL_FILE
from noughts.games.catalog import get_game
from noughts.games.registry import GAMES
from noughts.guests.opening import load_agent
from noughts.search.alpha_beta import solve_moves
from noughts.search.choices import EVALUATORS
from noughts.search.evaluator import Net
from noughts.search.settings import SearchConfig
from noughts.support.errors import NoughtsError
from support import random_game

SMALL_SHAPES = {
    "value": {"hidden": 8},
    "move_value": {"hidden": [4, 4]},
    "cell": {"hidden": [4, 4]},
}


def evaluator_of(guide):
    return EVALUATORS.choose({"guide": guide}, "")(guide=guide)


@pytest.fixture(
    params=[
        (guide, game)
        for guide in EVALUATORS.names
        for game in GAMES
        if evaluator_of(guide).can_play(game)
    ],
    ids=" in ".join,
)
def agent(request):
    """With random weights, if it needs a net."""
    guide, game = request.param
    rng = np.random.default_rng(1)
    net = None
    evaluator = evaluator_of(guide)
    if kind := evaluator.net_kind:
        shape = SMALL_SHAPES.get(kind, {})
        shape = {"side": get_game(game).side, "hidden": [4, 4]} if kind == "network" else shape
        arrays = {
            name: (rng.normal(size=size) * (20 if np.issubdtype(dtype, np.integer) else 1)).astype(
                dtype
            )
            for name, (dtype, size) in evaluator.layout(shape).items()
        }
        net = Net(
            kind,
            shape,
            arrays,
            lambda planes: (planes[:, -len(get_game(game).moves) :], np.cos(planes.sum(axis=1))),
        )
    return SearchAgent(SearchConfig.of({"guide": guide, "simulations": 40}, kind), net, game=game)


@functools.cache
def positions_in(game, seed):
    return random_game(game, seed)[1][:-1]


def positions_of(agent, games=2):
    return [position for seed in range(games) for position in positions_in(agent.game, seed)]


def test_it_keeps_only_legal_moves_and_gives_values_from_minus_one_to_one(agent):
    for position in positions_of(agent):
        agent.searcher.search(position, simulations=40)
        reports = agent.searcher.reports()
        assert agent.searcher.best_move in reports.keys() <= set(position.legal)
        assert agent.config.evaluator.prunes or len(reports) == len(position.legal)
        assert all(abs(report.value or 0) <= 1 for report in reports.values())


def test_it_proves_only_what_alpha_beta_finds(agent):
    proofs = 0
    for position in (p for p in positions_of(agent, games=6) if p.free_cells <= 18):
        agent.searcher.search(position, simulations=1500)
        values = solve_moves(position)
        for move, report in agent.searcher.reports().items():
            assert report.proof in (None, values[move])
            proofs += report.proof is not None
    assert proofs > 10


def test_the_same_seed_gives_the_same_search_even_after_storing(agent, tmp_path):
    agent.stored().save(tmp_path / MODEL_FILE)
    restored = load_agent(tmp_path, agent.game)
    # A user's model is stored as their code.
    restored.net = restored.net and replace(restored.net, model=agent.net.model)
    assert restored.config == agent.config
    for position in positions_of(agent, games=1):
        assert restored.view(position, None) == agent.view(position, None)


def test_a_full_pool_of_nodes_does_not_stop_it(agent):
    cramped = agent.changed(nodes=100, simulations=300)
    assert all(
        cramped.choose(position, None) in position.legal for position in positions_of(agent, 1)
    )


def test_it_refuses_a_net_that_lacks_an_array(agent):
    for name in agent.net.arrays if agent.net else []:
        arrays = {key: array for key, array in agent.net.arrays.items() if key != name}
        with pytest.raises(NoughtsError, match=name):
            SearchAgent(agent.config, Net(agent.net.kind, agent.net.shape, arrays), game=agent.game)
