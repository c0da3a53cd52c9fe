from collections import defaultdict

import numpy as np
import pytest

import plain_tictactoe as plain
from noughts.evaluate.exact.grading import grade
from noughts.evaluate.exact.outcomes import chances_in_seat
from noughts.games.tictactoe import rules
from noughts.kernels.rng import below, new_rng, uniform
from noughts.support import seeds
from noughts.support.errors import NoughtsError
from support import builtin, shipped, snapshots

TUNED = ["monte_carlo", "sarsa", "q_learning"]


def entry(name, **changes):
    return shipped("tabular", name, **{"snapshots": 1, **changes})


def final(settings, seed=1, opponent=None):
    return snapshots(settings, seed, opponent=opponent)[-1]


@pytest.mark.slow
@pytest.mark.parametrize("name", TUNED)
def test_tuned_learners_cannot_be_beaten_on_ten_seeds(name):
    for seed in range(10):
        figures = grade(final(entry(name), seed).model).figures
        assert (figures["worst_case_x"], figures["worst_case_o"]) == (0, 0)
        assert figures["optimal_move_rate"] >= 0.995


@np.errstate(over="ignore")
def plain_learner(settings, seed):
    """The textbook self-play loop on dicts, drawing the same random numbers as the kernel."""
    q, visits = defaultdict(float), defaultdict(int)
    rng = new_rng(seeds.derive(seed, "episodes"))

    def update(pair, target):
        visits[pair] += 1
        q[pair] += (target - q[pair]) * (1 / visits[pair] if settings.average else settings.alpha)

    for _ in range(settings.episodes):
        board, played = plain.EMPTY, {"x": [], "o": []}
        while legal := plain.moves(board):
            if uniform(rng) < settings.epsilon:
                move = legal[below(rng, len(legal))]
            else:
                move = max(legal, key=lambda cell, board=board: q[board, cell])
            mine = played[plain.mover(board)]
            if mine and settings.algorithm == "sarsa":
                update(mine[-1], settings.discount * q[board, move])
            if mine and settings.algorithm == "q_learning":
                cells = range(9) if settings.max_over == "all_cells" else legal
                update(mine[-1], settings.discount * max(q[board, cell] for cell in cells))
            mine.append((board, move))
            board = plain.play(board, move)
        for seat, sign in (("x", 1), ("o", -1)):
            reward = 10.0 * sign * plain.score(board)
            if settings.algorithm != "monte_carlo":
                update(played[seat][-1], reward)
                continue
            for pair in reversed(played[seat]):
                reward *= settings.discount
                update(pair, reward)
    return q


@pytest.mark.parametrize(
    "settings",
    [
        *(entry(f"{name}_classic", episodes=1500) for name in TUNED),
        entry("q_learning_classic", episodes=1500, max_over="legal", alpha=0.5, epsilon=0.5),
    ],
)
def test_the_kernel_agrees_with_a_plain_loop(settings):
    q = plain_learner(settings, seed=1)
    expected = [
        [q[board, cell] for cell in range(9)] for board in rules.to_text(rules.open_boards())
    ]
    assert np.count_nonzero(expected) > 200
    np.testing.assert_allclose(final(settings).model.values, expected, atol=1e-12)


def test_snapshots_do_not_change_what_is_learned():
    once = final(entry("sarsa", episodes=5000))
    often = snapshots(entry("sarsa", episodes=5000, snapshots=3))
    assert [snapshot.step for snapshot in often] == [0, 371, 2500, 5000]
    assert np.array_equal(once.model.values, often[-1].model.values)


def test_symmetry_shares_values():
    q = final(entry("q_learning", episodes=20_000, symmetry=True)).model.values
    for order in rules.SYMMETRIES:
        assert np.array_equal(q[rules.find(rules.open_boards()[:, order])], q[:, order])


def test_one_seat_learns_to_exploit_a_given_opponent(tree):
    opponent = builtin("heuristic_classic")
    policy = final(entry("q_learning", seats="x"), opponent=opponent).model
    assert chances_in_seat(policy, opponent, "x")[0] == 1
    assert not policy.values[tree.sign < 0].any()


def test_the_exploring_return_of_random_play():
    metrics = final(entry("sarsa_classic", epsilon=1.0)).metrics
    assert metrics["train/exploring_return_x"] == pytest.approx(7370 / 1260 - 1210 / 420, abs=0.1)
    assert metrics["train/exploring_return_o"] == -metrics["train/exploring_return_x"]


def test_overflowing_rewards_are_an_error():
    with pytest.raises(NoughtsError, match="diverged"):
        final(entry("sarsa", episodes=50_000, win_reward=1.7e308, loss_reward=-1.7e308))
