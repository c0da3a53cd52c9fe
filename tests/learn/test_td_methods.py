"""Each temporal-difference method against its textbook pseudocode, and against the exact values."""

import functools
from collections import defaultdict

import numpy as np
import pytest

import plain_tictactoe as plain
from noughts.games.tictactoe import rules
from noughts.kernels.rng import below, new_rng, uniform
from noughts.learn.tabular.afterstates import afterstate_slots
from noughts.learn.tabular.model_free import ModelFree
from noughts.support import seeds
from noughts.support.errors import NoughtsError
from noughts.support.settings import validate
from support import builtin, snapshots

BOARDS = rules.to_text(rules.open_boards())
# The settings are short binary fractions, so that rounding breaks no tie between two moves.
GAMMA = 0.875


def learned(algorithm, opponent=None, **settings):
    learner = ModelFree(
        algorithm=algorithm, opponent="", snapshots=1, **{"discount": GAMMA} | settings
    )
    return learner, snapshots(learner, opponent=opponent)[-1].model.values


class Textbook:
    """Learns on dicts after every move, and draws the same random numbers as the kernel."""

    def __init__(self, settings):
        self.settings = settings
        self.tables = [defaultdict(float), defaultdict(float)]
        self.rng = new_rng(seeds.derive(1, "episodes"))
        self.coin = new_rng(seeds.derive(1, "coin"))

    def key(self, board, move):
        is_afterstate = self.settings.algorithm == "afterstate_td"
        return plain.play(board, move) if is_afterstate else (board, move)

    def q(self, board, move):
        first, second = (table[self.key(board, move)] for table in self.tables)
        return (first + second) / 2 if self.settings.algorithm == "double_q_learning" else first

    def greedy(self, board):
        return max(plain.moves(board), key=lambda move: self.q(board, move))

    def value(self, board, move):
        legal, epsilon = plain.moves(board), self.settings.epsilon
        if self.settings.algorithm == "sarsa":
            return self.q(board, move)
        best = self.q(board, self.greedy(board))
        if self.settings.algorithm == "expected_sarsa":
            mean = sum(self.q(board, cell) for cell in legal) / len(legal)
            return (1 - epsilon) * best + epsilon * mean
        return best

    def is_cut(self, board, move):
        is_off_policy = "sarsa" not in self.settings.algorithm
        return is_off_policy and self.q(board, move) < self.q(board, self.greedy(board))

    def n_step(self, waiting, now, reward):
        """`waiting` has the side's moves that are not yet learned from. `now` is its new one."""
        ahead = GAMMA * self.value(*now) if now else reward
        keep = (self.settings.n_steps or 1) - 1 if now and not self.is_cut(*now) else 0
        while len(waiting) > keep:
            key = self.key(*waiting.pop(0))
            error = GAMMA ** len(waiting) * ahead - self.tables[0][key]
            self.tables[0][key] += self.settings.alpha * error

    def traces(self, waiting, now, reward):
        if waiting:
            ahead = GAMMA * self.value(*now) if now else reward
            error = ahead - self.q(*waiting[-1])
            for age, pair in enumerate(reversed(waiting)):
                eligibility = (GAMMA * self.settings.trace) ** age
                self.tables[0][self.key(*pair)] += self.settings.alpha * error * eligibility
        if now and self.is_cut(*now):
            waiting.clear()

    def double(self, waiting, now, reward):
        if waiting:
            one, other = self.tables[::-1] if below(self.coin, 2) else self.tables
            if now:
                best = max(plain.moves(now[0]), key=lambda move: one[now[0], move])
                reward = GAMMA * other[now[0], best]
            pair = waiting.pop()
            one[pair] += self.settings.alpha * (reward - one[pair])

    @np.errstate(over="ignore")
    def train(self):
        learn = self.n_step if self.settings.trace is None else self.traces
        if self.settings.algorithm == "double_q_learning":
            learn = self.double
        for _ in range(self.settings.episodes):
            board, waiting = plain.EMPTY, {"x": [], "o": []}
            while legal := plain.moves(board):
                explores = uniform(self.rng) < self.settings.epsilon
                move = legal[below(self.rng, len(legal))] if explores else self.greedy(board)
                mover = plain.mover(board)
                learn(waiting[mover], (board, move), None)
                waiting[mover].append((board, move))
                board = plain.play(board, move)
            for side in "ox" if mover == "x" else "xo":
                learn(waiting[side], None, 10.0 * plain.score(board) * (1 if side == "x" else -1))


METHODS = [
    ("expected_sarsa", {}),
    ("double_q_learning", {}),
    ("afterstate_td", {}),
    ("sarsa", {"n_steps": 2}),
    ("sarsa", {"trace": 0.75}),
    ("expected_sarsa", {"n_steps": 3}),
    ("q_learning", {"n_steps": 2}),
    ("q_learning", {"trace": 0.75}),
    ("afterstate_td", {"trace": 0.75}),
]


@pytest.mark.parametrize(("algorithm", "returns"), METHODS, ids=str)
def test_a_method_agrees_with_its_textbook_form(tree, algorithm, returns):
    settings, values = learned(algorithm, episodes=400, alpha=0.25, epsilon=0.4, **returns)
    textbook = Textbook(settings)
    textbook.train()
    expected = [textbook.q(BOARDS[row], cell) for row, cell in np.argwhere(tree.legal).tolist()]
    assert np.count_nonzero(expected) > 200
    np.testing.assert_allclose(values[tree.legal], expected, atol=1e-9)


@functools.cache
def exact_q(board, move, epsilon):
    """A move's worth against random play, for the best player who explores that often."""
    sign = 1 if plain.mover(board) == "x" else -1
    after = plain.play(board, move)
    worths = []
    for turn in [plain.play(after, reply) for reply in plain.moves(after)] or [after]:
        if q := [exact_q(turn, cell, epsilon) for cell in plain.moves(turn)]:
            worths.append(GAMMA * ((1 - epsilon) * max(q) + epsilon * sum(q) / len(q)))
        else:
            worths.append(10 * sign * plain.score(turn))
    return sum(worths) / len(worths)


@functools.cache
def exact_values(epsilon):
    return np.array([exact_q(at, move, epsilon) for at in BOARDS for move in plain.moves(at)])


@pytest.mark.parametrize(
    ("algorithm", "returns"), [*METHODS, ("sarsa", {}), ("q_learning", {})], ids=str
)
def test_a_method_finds_the_exact_values(tree, algorithm, returns):
    """The SARSAs find those of play that explores, and the others those of greedy play."""
    budget = {"episodes": 3_000_000, "alpha": 0.1, "alpha_end": 0, "symmetry": True}
    exploring = {"epsilon": 0.5, "exploring_starts": True}
    _, values = learned(algorithm, builtin("random"), **budget, **exploring, **returns)
    right, wrong = (0.5, 0) if "sarsa" in algorithm else (0, 0.5)
    errors = values[tree.legal] - exact_values(right)
    # A win is worth 10. Single values are noisy, but their errors cancel.
    assert np.abs(errors).mean() < 0.3
    assert abs(errors.mean()) < 0.05
    assert np.abs(values[tree.legal] - exact_values(wrong)).mean() > 1


@pytest.mark.parametrize("returns", [{"n_steps": 1}, {"trace": 0}, {"n_steps": 1, "trace": 0.5}])
def test_the_shortest_return_is_the_one_step_method(returns):
    _, one_step = learned("q_learning", episodes=3000)
    assert np.array_equal(learned("q_learning", episodes=3000, **returns)[1], one_step)


@pytest.mark.parametrize("returns", [{"n_steps": 5}, {"trace": 1}])
def test_the_longest_return_is_monte_carlo(returns):
    _, monte_carlo = learned("monte_carlo", episodes=3000, discount=1)
    assert np.array_equal(learned("sarsa", episodes=3000, discount=1, **returns)[1], monte_carlo)


def test_double_q_learning_does_not_overrate_as_q_learning_does(tree):
    noisy = {"episodes": 2_000_000, "alpha": 0.5, "epsilon": 1.0, "exploring_starts": True}
    single, double = (
        (learned(algorithm, builtin("random"), **noisy)[1][tree.legal] - exact_values(0)).mean()
        for algorithm in ("q_learning", "double_q_learning")
    )
    assert double < 0 < single


@pytest.mark.parametrize(("symmetry", "boards"), [(False, 5478), (True, 765)])
def test_each_board_but_the_empty_one_is_an_afterstate(tree, symmetry, boards):
    assert tree.legal.sum() == 16_167
    assert len(set(afterstate_slots(tree, symmetry)[tree.legal])) == boards - 1


@pytest.mark.parametrize("algorithm", ["monte_carlo", "double_q_learning"])
def test_a_return_that_would_be_ignored_is_refused(algorithm):
    with pytest.raises(NoughtsError, match="takes no `n_steps` or `trace`"):
        validate({"algorithm": algorithm, "opponent": "", "trace": 0.5}, "mine", ModelFree)
