import functools

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

import plain_ultimate as plain
from noughts.agents.clock import Clock, TimeControl
from noughts.evaluate.exact.grading import grade
from noughts.evaluate.sampled import endgames
from noughts.evaluate.sampled.match import MatchPlan, play_match
from noughts.evaluate.sampled.measures import against, textbook_search
from noughts.games.catalog import new_game
from noughts.search import searcher as search
from noughts.search.alpha_beta import solve_moves
from noughts.search.playouts import Playouts
from noughts.support.errors import NoughtsError
from support import builtin, random_game

SEEDS = st.integers(0, 2**32)
RULE_SETS = ["ultimate", "ultimate-count"]
PLAYOUTS = ["uniform", "smart"]


def searcher(game="ultimate", **settings):
    return builtin("mcts", game, **settings).searcher


@given(st.sampled_from(RULE_SETS), SEEDS)
def test_the_solver_agrees_with_plain_minimax(game, seed):
    moves, positions = random_game(game, seed)
    for ply, position in enumerate(positions[:-1]):
        if position.free_cells <= 7:
            twin = plain.Game(game == "ultimate-count", moves[:ply])
            assert solve_moves(position) == {m: -twin.play(m).value() for m in twin.legal()}


def test_the_solver_gives_up_when_told_to():
    assert solve_moves(new_game("ultimate"), steps=1) is None


@functools.cache
def solved_late_positions(game):
    late = [p for seed in range(12) for p in random_game(game, seed)[1][:-1] if p.free_cells <= 22]
    return [(position, solve_moves(position)) for position in late]


@pytest.mark.parametrize("playout", PLAYOUTS)
@pytest.mark.parametrize("game", RULE_SETS)
def test_every_proof_agrees_with_the_solver(game, playout):
    proven = set()
    for position, values in solved_late_positions(game):
        engine = searcher(game, playout=playout)
        if engine.search(position, simulations=20_000) < 20_000:
            assert values[engine.best_move] == max(values.values())
        for move, report in engine.reports().items():
            assert report.proof in (None, values[move])
            proven.add(report.proof)
    assert proven >= {1, 0, -1}


@given(st.sampled_from(RULE_SETS), SEEDS, st.sampled_from(PLAYOUTS))
def test_one_simulation_gives_a_legal_move_and_takes_a_win(game, seed, playout):
    engine = searcher(game, playout=playout)
    for position in random_game(game, seed)[1][:-1]:
        engine.search(position, simulations=1)
        after = position.play(engine.best_move)
        if any(position.play(move).result == position.mover for move in position.legal):
            assert after.result == position.mover


def test_a_finished_game_is_a_clear_error():
    with pytest.raises(NoughtsError, match="game is over"):
        searcher().search(random_game("ultimate", 1)[1][-1], simulations=1)


def test_a_full_pool_keeps_searching():
    engine = searcher(nodes=300)
    assert engine.search(new_game("ultimate"), simulations=50_000) == 50_000
    assert 200 < engine.tree.size[0] <= 300
    assert sum(report.visits for report in engine.reports().values()) == 50_000


@pytest.mark.parametrize("reuse", [True, False])
def test_the_tree_is_reused_two_moves_on(reuse):
    engine, position = searcher(reuse=reuse), new_game("ultimate").play("44")
    engine.search(position, simulations=20_000)
    position = position.play(engine.best_move)
    engine.search(position.play(position.legal[0]), simulations=1)
    assert (sum(report.visits for report in engine.reports().values()) > 1) == reuse


@pytest.mark.parametrize("settings", [{}, {"method": "alpha_beta"}])
def test_the_slicing_of_a_search_does_not_change_it(monkeypatch, settings):
    whole, sliced = searcher(**settings), searcher(**settings)
    whole.search(new_game("ultimate"), simulations=5000)
    monkeypatch.setattr(search, "SLICE_SECONDS", 0.0)
    sliced.search(new_game("ultimate"), simulations=5000)
    assert sliced.reports() == whole.reports()


@pytest.mark.parametrize("burst", [0, 0.25, 1])
def test_bursts_lose_no_visit_and_no_value(burst):
    engine = searcher(burst=burst, prior_visits=0, expand_after=1)
    assert engine.search(new_game("ultimate", moves="44"), simulations=3001) == 3001
    nodes = engine.tree.nodes[: engine.tree.size[0]]
    for node in nodes[nodes["children"] > 0]:
        below = nodes[node["first_child"] :][: node["children"]]
        # Each but the root had one playout of its own.
        own = node["visits"] - below["visits"].sum()
        assert own == (node["visits"] < 3001)
        total = node["average"] * node["visits"] + below["average"] @ below["visits"]
        assert abs(total) <= own + 0.01


def test_only_the_nodes_with_enough_visits_keep_their_children():
    sizes = []
    for keep_after in (0, 20):
        engine = searcher(keep_after=keep_after, nodes=40_000)
        position = new_game("ultimate", moves="44")
        engine.search(position, simulations=20_000)
        assert engine.tree.size[0] > 20_000
        best = engine.reports()[engine.best_move]
        engine.search(position.play(engine.best_move), simulations=1)
        assert engine.tree.nodes[0].visits == best.visits + 1
        sizes.append(engine.tree.size[0])
    assert 50 < sizes[1] < sizes[0] / 3


def test_a_tree_with_room_to_spare_loses_no_node_when_its_root_moves():
    engine, position = searcher(keep_after=20), new_game("ultimate", moves="44")
    engine.search(position, simulations=20_000)
    size, best = engine.tree.size[0], engine.reports()[engine.best_move]
    after = position.play(engine.best_move)
    engine.search(after, simulations=1)
    assert engine.tree.size[0] >= size
    assert engine.tree.nodes[0].visits == best.visits + 1
    assert engine.reports().keys() == set(after.legal)


@pytest.mark.parametrize("game", RULE_SETS)
@pytest.mark.parametrize("ply", [0, 21, 44])
def test_counted_playouts_end_as_those_of_the_search_do(game, ply):
    position, games = random_game(game, 3)[1][ply], 30_001
    results = Playouts(playout="uniform").results(position, games, seed=1)
    # With no room for children, each simulation is one playout below the move that it tries.
    engine = searcher(game, playout="uniform", expand_after=10**6, exploration=100, burst=0)
    engine.search(position, simulations=games)
    value = np.mean([report.value for report in engine.reports().values()])
    assert results.sum() == games
    lead = (results[0] - results[1]) / games
    assert (-lead if ply % 2 else lead) == pytest.approx(value, abs=0.03)


def test_no_time_at_all_still_gives_a_legal_move():
    position = new_game("ultimate").play("44")
    assert builtin("mcts", "ultimate").choose(position, Clock(0.0, 0.0)) in position.legal


def test_the_bank_fills_and_drains_by_the_contests_rule():
    control = TimeControl(per_move=0.5, bank=10.0)
    assert control.after(control.start(), used=0.1).left == 10.0
    assert control.after(control.start(), used=3.0).left == 7.5
    assert control.after(Clock(1.0, 0.5), used=2.0).left == 0.5
    assert Clock(10.5, 0.5).allowance(bank_share=0.1) == 1.5
    assert Clock(0.2, 0.5).allowance(bank_share=0.1) == 0.2


def test_tuned_search_beats_the_plain_one_at_equal_simulations():
    mcts = builtin("mcts", "ultimate", simulations=100)
    figures = against(mcts, textbook_search("ultimate", 100), 100, 1)
    assert figures["vs_uniform_100/score_low"] > 0.5


def test_the_endgame_grade_tells_search_from_chance():
    solved = endgames.solved_endgames("ultimate", 40)
    guessing = endgames.grade(builtin("random", "ultimate"), solved)
    assert guessing["endgames/optimal_move_rate"] == pytest.approx(
        guessing["endgames/optimal_by_chance"], abs=0.2
    )
    assert endgames.grade(builtin("mcts", "ultimate"), solved)["endgames/optimal_move_rate"] > 0.9


def test_cached_endgames_are_the_solved_ones():
    solve = endgames.solved_endgames.__wrapped__
    solve("ultimate", 5)
    for endgame in solve("ultimate", 5):
        assert endgame.values == solve_moves(endgame.position)


def test_alpha_beta_agrees_with_the_whole_tree_of_tictactoe(tree, solution):
    for row in range(0, tree.decisions, 23):
        position = tree.positions[row]
        assert solve_moves(position) == {
            m: solution.move_value[row, int(m)] for m in position.legal
        }


def test_the_playouts_of_any_game_end_as_random_games_do(tree):
    shares = Playouts(playout="uniform").results(new_game(), 200_000, seed=1) / 200_000
    assert shares == pytest.approx([737 / 1260, 121 / 420, 8 / 63], abs=0.004)
    assert Playouts().results(new_game(board="xx.oo...."), 99, seed=1).tolist() == [99, 0, 0]


def test_enough_simulations_make_mcts_unbeatable_at_tictactoe():
    few, many = (grade(builtin("mcts", simulations=count)).figures for count in (5, 3000))
    assert few["worst_case_o"] == -1
    assert (many["worst_case_x"], many["worst_case_o"], many["optimal_move_rate"]) == (0, 0, 1)


def test_in_a_solved_game_a_search_plays_the_table_that_was_graded(tree):
    agent, games = builtin("mcts", simulations=8), []
    table = agent.table()
    play_match(agent, builtin("random"), MatchPlan(pairs=30, opening_plies=0, seed=5), games.append)
    for game in games:
        for ply in range(int(game.o == "mcts"), len(game.moves), 2):
            assert table.view(new_game(moves=game.moves[:ply]), None).move == game.moves[ply]
    assert (agent.changed(table_seed=2).table().probabilities != table.probabilities).any()


def test_reserving_memory_takes_the_whole_pool_and_keeps_the_tree():
    agent, process = builtin("mcts", "ultimate", simulations=300).fresh(1), psutil.Process()
    agent.choose(new_game("ultimate"), None)
    reports, before = agent.searcher.reports(), process.memory_info().rss
    agent.reserve_memory()
    assert process.memory_info().rss - before > 0.9 * 64 * agent.config.search.nodes
    assert agent.searcher.reports() == reports
