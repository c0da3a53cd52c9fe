import numpy as np
import pytest

import plain_tictactoe as plain
from noughts.evaluate.exact.grading import grade, wins_and_blocks
from support import builtin, shipped, snapshots


def sweeps(name, opponent="random", **changes):
    return snapshots(shipped("tabular", name, **changes), opponent=opponent and builtin(opponent))


def final(*arguments, **changes):
    return sweeps(*arguments, **changes)[-1].model


def values_of(agent, tree):
    return np.where(tree.legal, agent.values, -np.inf).max(axis=1)


def test_vi_classic_settles_in_four_sweeps(tree):
    _untrained, *history = sweeps("vi_classic")
    changed = [snapshot.step for snapshot in history if snapshot.metrics["train/largest_change"]]
    assert changed == [1, 2, 3, 4]
    assert values_of(history[-1].model, tree)[0] == pytest.approx(0.7134328125, abs=1e-12)


def test_vi_classic_is_not_quite_perfect(tree):
    policy = final("vi_classic")
    figures = grade(policy).figures
    assert policy.probabilities[0, 0] == 1
    assert figures["optimal_move_rate"] == pytest.approx(4500 / 4520)
    assert (figures["worst_case_x"], figures["worst_case_o"]) == (0, -1)
    assert wins_and_blocks("tictactoe")[1].any(axis=1).sum() == 976
    assert figures["missed_block_rate"] == pytest.approx(8 / 976)
    assert policy.probabilities[tree.rows["x.xo....."], 1] == 0


@pytest.mark.parametrize(
    ("game", "score"), [("0 4 1 2 6 3 5 7 8", 0), ("1 6 0 2 4 7 8", 1), ("4 0 1 7 3 5 2 6 8", 0)]
)
def test_vi_classic_against_itself(tree, game, score):
    moves, played = final("vi_classic").probabilities, [int(game[0])]
    board = plain.play(plain.EMPTY, played[0])
    while plain.moves(board):
        played.append(moves[tree.rows[board]].argmax())
        board = plain.play(board, played[-1])
    assert (" ".join(map(str, played)), plain.score(board)) == (game, score)


def test_vi_harm(tree):
    snapshot = sweeps("vi_harm")[-1]
    v = values_of(snapshot.model, tree)
    assert snapshot.model.probabilities[0, 4] == 1
    assert snapshot.model.probabilities[tree.rows["x........"], 4] == 1
    here = tree.rows["x...o...."]
    options = v[tree.children[here][tree.legal[here]]]
    assert options == pytest.approx([options[0]] * 7)
    assert snapshot.model.probabilities[here, 1] == 1


def test_vi_minimax_is_perfect(solution):
    snapshot = sweeps("vi_minimax", opponent=None)[-1]
    v = values_of(snapshot.model, solution.tree)
    assert solution.optimal[snapshot.model.probabilities == 1].all()
    assert np.array_equal(np.sign(v) * solution.tree.sign, solution.value[: len(v)])


def test_highest_win_rates_against_random():
    figures = grade(final("vi_classic", discount=1.0, draw_reward=-1.0)).figures
    assert (figures["win_rate_x"], figures["win_rate_o"]) == pytest.approx((191 / 192, 887 / 945))


def test_safe_exploiter_wins_most_among_those_that_never_lose():
    figures = grade(final("safe_exploiter")).figures
    assert (figures["win_rate_x"], figures["win_rate_o"]) == pytest.approx((191 / 192, 866 / 945))
    assert (figures["worst_case_x"], figures["worst_case_o"]) == (0, 0)


def test_each_values_file_is_one_plain_sweep_on_from_the_last():
    old = None
    for index, snapshot in enumerate(sweeps("vi_classic")[1:]):
        header, *lines = snapshot.files[f"SynchVI{index}.csv"].decode().splitlines()
        assert (header, len(lines)) == ("state, P, V", 5890)
        cells = [line.split(",") for line in lines]
        new = {s.translate(str.maketrans("012", ".xo")): (int(p), float(x)) for s, p, x in cells}
        old = old or dict.fromkeys(new, (0, 0.0))
        for board, found in new.items():
            assert found == pytest.approx(plain_sweep(board, old), abs=1e-10)
        old = new


def plain_sweep(board, old):
    def worth(after):
        replies = [old[plain.play(after, cell)][1] for cell in plain.moves(after)]
        return sum(replies) / len(replies) if replies else plain.score(after)

    if not plain.moves(board):
        return -2, plain.score(board)
    sign = 1 if plain.mover(board) == "x" else -1
    cell = max(plain.moves(board), key=lambda c: round(sign * worth(plain.play(board, c)), 9))
    return cell, 0.9 * worth(plain.play(board, cell))
