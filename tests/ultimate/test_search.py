import pytest
from hypothesis import given
from hypothesis import strategies as st

import plain_ultimate as plain
from noughts.arena.measures import YARDSTICKS, against
from noughts.arena.referee import Entrant
from noughts.core.clock import Clock, TimeControl
from noughts.core.errors import NoughtsError
from noughts.ultimate import endgames, search
from noughts.ultimate.agent import SearchAgent
from noughts.ultimate.position import Ultimate
from noughts.ultimate.search import Searcher
from noughts.ultimate.settings import Search
from noughts.ultimate.solver import solve_moves
from support import random_game

SEEDS = st.integers(0, 2**32)
RULE_SETS = ["ultimate", "ultimate-count"]
PLAYOUTS = ["uniform", "smart"]


def searcher(**settings):
    return Searcher(Search(**settings), {}, seed=1)


@given(st.sampled_from(RULE_SETS), SEEDS)
def test_the_solver_agrees_with_plain_minimax(game, seed):
    moves, positions = random_game(game, seed)
    for ply, position in enumerate(positions[:-1]):
        if position.free_cells <= 7:
            twin = plain.Game(game == "ultimate-count", moves[:ply])
            assert solve_moves(position) == {m: -twin.play(m).value() for m in twin.legal()}


def test_the_solver_gives_up_when_told_to():
    assert solve_moves(Ultimate.start(), steps=1) is None


@pytest.mark.parametrize("playout", PLAYOUTS)
@pytest.mark.parametrize("game", RULE_SETS)
def test_every_proof_agrees_with_the_solver(game, playout):
    proven = set()
    late = [p for seed in range(12) for p in random_game(game, seed)[1][:-1] if p.free_cells <= 22]
    for position in late:
        engine, values = searcher(playout=playout), solve_moves(position)
        if engine.search(position, simulations=20_000) < 20_000:
            assert values[engine.best_move] == max(values.values())
        for move, report in engine.reports().items():
            assert report.proof in (None, values[move])
            proven.add(report.proof)
    assert proven >= {1, 0, -1}


@given(st.sampled_from(RULE_SETS), SEEDS, st.sampled_from(PLAYOUTS))
def test_one_simulation_gives_a_legal_move_and_takes_a_win(game, seed, playout):
    engine = searcher(playout=playout)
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
    assert engine.search(Ultimate.start(), simulations=50_000) == 50_000
    assert 200 < engine.tree.size[0] <= 300
    assert sum(report.visits for report in engine.reports().values()) == 50_000


@pytest.mark.parametrize("reuse", [True, False])
def test_the_tree_is_reused_two_moves_on(reuse):
    engine, position = searcher(reuse=reuse), Ultimate.start().play("44")
    engine.search(position, simulations=20_000)
    position = position.play(engine.best_move)
    engine.search(position.play(position.legal[0]), simulations=1)
    assert (sum(report.visits for report in engine.reports().values()) > 1) == reuse


def test_the_slicing_of_a_search_does_not_change_it(monkeypatch):
    whole, sliced = searcher(), searcher()
    whole.search(Ultimate.start(), simulations=5000)
    monkeypatch.setattr(search, "SLICE_SECONDS", 0.0)
    sliced.search(Ultimate.start(), simulations=5000)
    assert sliced.reports() == whole.reports()


def test_no_time_at_all_still_gives_a_legal_move():
    position = Ultimate.start().play("44")
    assert SearchAgent().new_player(1).choose(position, Clock(0.0, 0.0)) in position.legal


def test_the_bank_fills_and_drains_by_the_contests_rule():
    control = TimeControl(per_move=0.5, bank=10.0)
    assert control.after(control.start(), used=0.1).left == 10.0
    assert control.after(control.start(), used=3.0).left == 7.5
    assert control.after(Clock(1.0, 0.5), used=2.0).left == 0.5
    assert Clock(10.5, 0.5).allowance(bank_share=0.1) == 1.5
    assert Clock(0.2, 0.5).allowance(bank_share=0.1) == 0.2


def test_tuned_search_beats_the_plain_one_at_equal_simulations():
    mcts = Entrant("mcts", SearchAgent(Search(simulations=100)).new_player)
    figures = against(mcts, YARDSTICKS[1], "ultimate", 100, 1, lambda game: None)
    assert figures["vs_uniform_100/score_low"] > 0.5


def test_the_endgame_grade_tells_search_from_chance():
    solved = endgames.solved_endgames("ultimate", 40)
    guessing = endgames.grade(YARDSTICKS[0].new_player, solved)
    assert guessing["endgames/optimal_move_rate"] == pytest.approx(
        guessing["endgames/optimal_by_chance"], abs=0.2
    )
    assert endgames.grade(SearchAgent().new_player, solved)["endgames/optimal_move_rate"] > 0.9


def test_cached_endgames_are_the_solved_ones():
    solve = endgames.solved_endgames.__wrapped__
    solve("ultimate", 5)
    for endgame in solve("ultimate", 5):
        assert endgame.values == solve_moves(endgame.position)
