"""When snapshots are taken, and that the first one is untrained."""

from itertools import pairwise

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from noughts.evaluate.exact.grading import grade
from noughts.experiment.results import Record
from noughts.learn.custom.learner import Custom
from noughts.learn.learner import snapshot_steps
from support import shipped, snapshots


def test_the_steps_that_the_manual_gives():
    early, late = [0, 40, 320, 1080, 2560], [5000, 8000, 11_000, 14_000, 17_000, 20_000]
    assert snapshot_steps(20_000, 10) == early + late


@given(st.integers(1, 60) | st.integers(1, 10**10), st.integers(1, 1000))
@example(21, 20)
@example(20, 20)
def test_there_are_as_many_as_asked_for_and_no_gap_is_long(total, count):
    steps = snapshot_steps(total, count)
    assert (steps[0], steps[-1], len(steps)) == (0, total, min(count, total) + 1)
    assert all(0 < later - earlier <= 1.5 * total / count + 1 for earlier, later in pairwise(steps))


def test_the_shipped_q_learner_is_seen_while_it_learns():
    history = snapshots(shipped("tabular", "q_learning"))
    rates = [grade(one.model).figures["optimal_move_rate"] for one in history[:7]]
    assert not history[0].model.values.any()
    assert rates == sorted(rates)
    assert sum(rate < 0.99 for rate in rates) >= 5


@pytest.mark.slow
@pytest.mark.parametrize(("setup", "steps"), [("pick = min", [0, 5, None]), ("", [5, None])])
def test_a_users_agent_is_graded_before_it_learns_if_it_can_play(tmp_path, setup, steps):
    code = f"""
class Mine:
    {setup}
    def move(self, position):
        return self.pick(position.legal)
    def learn(self):
        self.pick = max
        yield 5
"""
    (tmp_path / "mine.py").write_text(code)
    history = snapshots(Custom(source="mine.py"), source=tmp_path / "mine.py")
    assert [one.step for one in history] == steps
    openings = [one.model.probabilities[0].argmax() for one in history]
    assert openings == [0 if step == 0 else 8 for step in steps]


def test_a_learners_own_step_0_replaces_the_untrained_one():
    record = Record("mine", "agent", "custom", "tictactoe", {})
    for step, value in [(0, 0.5), (0, 0.7), (1, 0.9)]:
        record.add_point(step, {"grade/score": value})
    assert record.curves == {"grade/score": [(0, 0.7), (1, 0.9)]}
