"""Alpha-beta on an evaluator, against plain negamax and the exact solver."""

import pytest

from noughts.evaluate.exact.grading import grade
from noughts.evaluate.sampled.measures import against
from noughts.search.alpha_beta import solve_moves
from noughts.support.errors import NoughtsError
from support import builtin, random_game, root_children

GAME = "ultimate-count"


def alpha_beta(game=GAME, **settings):
    return builtin("champion", game, method="alpha_beta", **settings)


def negamax(judge, position, depth):
    if depth == 1:
        return max(child.estimate for child in root_children(judge, position).values())
    return max(-negamax(judge, position.play(move), depth - 1) for move in position.legal)


@pytest.mark.parametrize("ply", [2, 9, 16])
def test_without_reductions_each_iteration_is_plain_negamax(ply):
    position = random_game(GAME, ply)[1][ply]
    judge = builtin("champion", GAME, nodes=1000).as_judge()
    engine, values = alpha_beta(reduction=0).searcher, {}
    engine._begin(position)
    progress = engine._stack.progress[0]
    while progress.depth < 4:
        engine._run(1, 1)
        values[progress.depth] = progress.value
    for depth in (1, 2, 3):
        assert values[depth] == pytest.approx(negamax(judge, position, depth), abs=1e-6)


@pytest.mark.parametrize("game", ["ultimate", GAME])
def test_late_in_the_game_it_plays_as_the_solver_does(game):
    engine, proofs = alpha_beta(game).searcher, set()
    for seed in range(12):
        for position in (p for p in random_game(game, seed)[1][:-1] if p.free_cells <= 16):
            engine.search(position, simulations=300_000)
            values, (report,) = solve_moves(position), engine.reports().values()
            assert values[engine.best_move] == max(values.values()) == report.value
            assert report.proof == (report.value or None)
            proofs.add(report.proof)
    assert proofs == {1, None, -1}


def test_on_playouts_it_solves_tictactoe():
    assert grade(builtin("mcts", method="alpha_beta")).figures["optimal_move_rate"] == 1


def test_it_beats_mcts():
    mcts = builtin("mcts", GAME, simulations=300)
    assert against(alpha_beta(simulations=300), mcts, 40, 1)["vs_mcts/score_low"] > 0.6


def test_a_method_that_is_no_choice_is_named():
    with pytest.raises(NoughtsError, match="alpha_beta"):
        builtin("champion", GAME, method="alphabeta")
