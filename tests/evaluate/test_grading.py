import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import plain_tictactoe as plain
from noughts.agents.table import TableAgent, best_moves, evenly, from_predictions
from noughts.agents.terms import Terms
from noughts.evaluate.exact.grading import grade
from noughts.evaluate.exact.tournament import round_robin
from noughts.games.catalog import new_game
from noughts.games.tictactoe import rules
from noughts.support.errors import NoughtsError
from support import builtin


def as_function(tree, policy):
    table = dict(
        zip(rules.to_text(rules.open_boards()), policy.probabilities.tolist(), strict=True)
    )
    return lambda board: {cell: p for cell, p in enumerate(table[board]) if p}


def test_random_against_random(solution):
    moves = builtin("random").probabilities
    chances = solution.tree.outcome_chances(moves, moves)
    assert chances == pytest.approx([737 / 1260, 8 / 63, 121 / 420], abs=1e-12)


def test_random_play_is_58_percent_optimal():
    assert round(grade(builtin("random")).figures["optimal_move_rate"], 2) == 0.58


@settings(max_examples=6)
@given(seed=st.integers(0, 2**32), slips=st.sampled_from([0.0, 0.002, 0.5]))
def test_grades_agree_with_plain_recursion(solution, seed, slips):
    rng = np.random.default_rng(seed)
    tree = solution.tree
    allowed = np.where(rng.random((tree.decisions, 1)) < slips, tree.legal, solution.optimal)
    policy = TableAgent(
        evenly(best_moves(rng.integers(0, 3, allowed.shape) * 1.0, allowed)), game="tictactoe"
    )
    card, agent = grade(policy), as_function(tree, policy)
    perfect = as_function(tree, builtin("perfect"))

    assert card.figures["win_rate_x"] == pytest.approx(plain.chance(1, agent, plain.uniformly))
    assert card.figures["win_rate_o"] == pytest.approx(plain.chance(-1, plain.uniformly, agent))
    assert card.figures["loss_rate_o_vs_perfect"] == pytest.approx(plain.chance(1, perfect, agent))
    boards = rules.to_text(rules.open_boards())
    optimal = [sum(agent(b).get(cell, 0) for cell in plain.optimal_moves(b)) for b in boards]
    assert card.figures["optimal_move_rate"] == pytest.approx(np.mean(optimal))
    assert card.optimal_by_ply[1] == pytest.approx(np.mean(optimal[1:10]))
    for seat, sign in (("x", 1), ("o", -1)):
        assert card.figures[f"worst_case_{seat}"] == plain.worst_case(agent, seat)
        board = plain.EMPTY
        for cell in map(int, card.worst_games[seat].split()):
            assert cell in (agent(board) if plain.mover(board) == seat else plain.moves(board))
            board = plain.play(board, cell)
        assert not plain.moves(board)
        assert plain.score(board) * sign == card.figures[f"worst_case_{seat}"]


@pytest.mark.parametrize("agent", ["perfect", "heuristic"])
def test_sound_agents_never_lose_or_miss(agent):
    figures = grade(builtin(agent)).figures
    for key in ("worst_case_x", "worst_case_o", "missed_win_rate", "missed_block_rate"):
        assert figures[key] == 0


def test_the_classic_teacher_can_be_beaten():
    policy = builtin("heuristic_classic")
    card = grade(policy)
    assert policy.probabilities[0, 0] == 1
    assert card.figures["optimal_move_rate"] == pytest.approx(4173 / 4520)
    assert card.figures["win_rate_x"] == pytest.approx(111 / 128)
    assert card.figures["win_rate_o"] == pytest.approx(226 / 315)
    assert new_game(moves=card.worst_games["o"]).result == "x"


def test_missed_wins_and_illegal_picks_of_an_agent_that_wants_the_top_left(tree):
    policy = from_predictions("tictactoe", np.tile(-np.arange(9.0), (tree.decisions, 1)))
    figures, boards = grade(policy).figures, rules.to_text(rules.open_boards())
    assert figures["illegal_pick_rate"] == pytest.approx(np.mean([b[0] != "." for b in boards]))
    wins = [[plain.winner(plain.play(b, cell)) for cell in plain.moves(b)] for b in boards]
    assert figures["missed_win_rate"] == pytest.approx(np.mean([not w[0] for w in wins if any(w)]))


def test_nan_scores_make_no_agent(tree):
    with pytest.raises(NoughtsError, match="diverged"):
        from_predictions("tictactoe", np.full((tree.decisions, 9), np.nan))


def test_round_robin(solution, tmp_path):
    players = {name: builtin(name) for name in ("random", "perfect", "heuristic")}
    standings = round_robin(list(players.values()), Terms(), "", 1, tmp_path)
    table, ranking = standings.cross_table, standings.ranking
    agent = as_function(solution.tree, players["heuristic"])
    wins = plain.chance(1, agent, plain.uniformly) + plain.chance(-1, plain.uniformly, agent)
    assert table.loc["heuristic", "random"] == pytest.approx(0.5 + wins / 4)
    assert table.loc["random", "heuristic"] == pytest.approx(0.5 - wins / 4)
    assert table.loc["perfect", "heuristic"] == pytest.approx(0.5)
    assert ranking.loc["random", "rank"] == 3
    assert ranking["score"].mean() == pytest.approx(0.5)
