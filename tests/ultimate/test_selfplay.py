import json

import numpy as np
import pytest

from noughts.arena import measures
from noughts.arena.referee import Entrant
from noughts.core.files import digest
from noughts.core.store import MODEL_FILE
from noughts.ultimate.agent import RULE_SETS, SearchAgent, champion, champion_folder, value_agent
from noughts.ultimate.learners import selfplay
from noughts.ultimate.learners.selfplay_games import play_generation
from noughts.ultimate.position import Ultimate
from noughts.ultimate.settings import Search, SelfPlay
from noughts.ultimate.solver import solve_moves
from support import ROOT, SHIPPED, random_game

GAME = "ultimate-count"
POSITIONS = [p for seed in range(3) for p in random_game(GAME, seed)[1][:-1]]


def test_the_nets_search_proves_only_what_the_solver_finds():
    searcher, proofs = champion(GAME).new_player(1).searcher, 0
    for position in (p for p in POSITIONS if p.free_cells <= 22):
        searcher.search(position, simulations=5000)
        values = solve_moves(position)
        for move, report in searcher.reports().items():
            assert report.proof in (None, values[move])
            proofs += report.proof is not None
    assert proofs > 30


def test_puct_shares_the_search_out_by_the_nets_first_values():
    agent = champion(GAME).changed("", exploration=0, puct=100, prior_visits=1, nodes=10**6)
    searcher = agent.new_player(1).searcher
    searcher.search(POSITIONS[10], simulations=1)
    liking = {move: np.exp(report.value / 0.2) for move, report in searcher.reports().items()}
    searcher.search(POSITIONS[10], simulations=2000)
    shares = {move: weight / sum(liking.values()) for move, weight in liking.items()}
    visits = {move: report.visits / 2000 for move, report in searcher.reports().items()}
    assert max(shares.values()) > 2 * min(shares.values())
    assert visits == pytest.approx(shares, abs=0.02)


def test_puct_changes_no_search_without_a_net():
    searchers = [SearchAgent(Search(puct=puct)).new_player(1).searcher for puct in (0, 5)]
    for searcher in searchers:
        searcher.search(POSITIONS[10], simulations=500)
    assert searchers[0].reports() == searchers[1].reports()


def test_a_full_pool_stops_no_net():
    player = champion(GAME).changed("", nodes=100, simulations=2000).new_player(1)
    assert all(player.choose(position, None) in position.legal for position in POSITIONS)


def test_late_targets_are_the_true_values():
    settings = SelfPlay(game=GAME, start="", games=20, simulations=2000)
    experience, checked = play_generation(champion(GAME), settings, seed=1), 0
    for index, target in enumerate(experience.targets):
        position = Ultimate(GAME, experience.states[index : index + 1].copy(), ply=0)
        if position.free_cells <= 6:
            assert target == pytest.approx(max(solve_moves(position).values()), abs=0.1)
            checked += 1
    assert checked > 10


def test_self_play_learns():
    settings = SelfPlay(
        start="", hidden=32, generations=4, games=400, simulations=20, batch_size=128
    )
    model = selfplay.initial_model(settings, None, seed=1)

    def entrant(name):
        agent = value_agent("ultimate", model.integers()).changed(name, simulations=20)
        return Entrant(name, agent.new_player)

    before = entrant("before")
    assert [g.number for g in selfplay.generations(model, settings, 1, [])] == [1, 2, 3, 4]
    figures = measures.against(entrant("after"), before, "ultimate", 200, 1, lambda game: None)
    assert figures["vs_before/score_low"] > 0.7


@pytest.mark.parametrize("game", RULE_SETS)
def test_the_champion_beats_mcts_at_equal_simulations(game):
    ours = Entrant("champion", champion(game).changed("", simulations=300).new_player)
    mcts = Entrant("mcts", SearchAgent(Search(simulations=300)).new_player)
    assert measures.against(ours, mcts, game, 60, 1, lambda game: None)["vs_mcts/score_low"] > 0.7


@pytest.mark.parametrize("game", RULE_SETS)
def test_the_shipped_weights_are_the_last_leg(game):
    last, shipped = ROOT / SHIPPED.benchmarks().params["champion"][game], champion_folder(game)
    assert digest(shipped / MODEL_FILE) == digest(last / MODEL_FILE)
    assert (shipped / MODEL_FILE).stat().st_size < 2_000_000
    legs = json.loads((shipped / "legs.json").read_text())
    assert (list(legs)[-1], legs[last.name]["game"]) == (last.name, game)
    assert all(len(leg["commit"]) == 40 for leg in legs.values())
