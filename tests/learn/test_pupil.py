"""A pupil's values after a game, worked out by hand, and what it starts from and is saved as."""

import io
from dataclasses import replace

import numpy as np
import pytest

from noughts.agents.names import Spec
from noughts.evaluate.exact.grading import grade
from noughts.play import lessons
from noughts.play.pupil import Pupil
from noughts.support.errors import NoughtsError
from noughts.terminal.teaching import Teaching
from support import builtin, noughts, noughts_json, shipped, snapshots, stage, write_params

O_LOSES, O_WINS = list("40216"), list("408162")


def changes(pupil, moves, seat):
    found = pupil.after_game(moves, seat).changes_since(pupil)
    return {(change.board, change.move): round(change.after, 6) for change in found}


@pytest.mark.parametrize(
    ("method", "first", "second"),
    [
        ("monte_carlo", {"0": -4.05, "1": -4.5}, {"0": -6.075, "1": -6.75}),
        ("sarsa", {"1": -5}, {"0": -2.25, "1": -7.5}),
        ("q_learning", {"1": -5}, {"1": -7.5}),
    ],
)
def test_what_two_lost_games_teach(method, first, second):
    pupil, boards = Pupil.of(None, {}, algorithm=method), {"0": "....x....", "1": "o.x.x...."}
    for expected in (first, second):
        assert changes(pupil, O_LOSES, "o") == {
            (boards[move], move): q for move, q in expected.items()
        }
        pupil = pupil.after_game(O_LOSES, "o")


def test_it_learns_only_its_own_moves_of_a_finished_game():
    assert changes(Pupil.of(None, {}), O_WINS, "x") == {("oo..x...x", "6"): -5}
    with pytest.raises(NoughtsError, match="finished"):
        Pupil.of(None, {}).after_game(O_WINS[:-1], "x")


@pytest.mark.slow
def test_practice_makes_it_unbeatable():
    assert grade(Pupil.of(None, {}).after_practice(300_000).agent).figures["unbeatable"]


def test_it_starts_as_its_agent_plays_and_keeps_its_scale():
    start = snapshots(
        shipped("tabular", "safe_exploiter", discount=0.9), opponent=builtin("random")
    )[-1].model
    pupil = Pupil.of(start, {})
    assert pupil.settings.win_reward == pytest.approx(0.9)
    for algorithm, win in (("value_iteration", 0.5), ("dqn", 1)):
        settings = Pupil.of(start, {"algorithm": algorithm, "discount": 0.5}).settings
        assert (settings.discount, settings.win_reward, settings.loss_reward) == (0.5, win, -win)
    differs = pupil.after_game(O_LOSES, "o").agent.probabilities != start.probabilities
    assert differs.any(axis=1).sum() <= 2
    with pytest.raises(NoughtsError, match="keeps no values"):
        Pupil.of(builtin("random"), {})


def test_a_saved_pupil_goes_on_as_it_was_and_overwrites_nothing(tmp_path):
    pupil = Pupil.of(None, {}, algorithm="monte_carlo", alpha=0.25).after_game(O_LOSES, "o")
    file = tmp_path / lessons.save(pupil, "é-1", tmp_path)
    again = lessons.new_pupil(Spec.of_file(str(file)), None)
    assert again.settings == pupil.settings
    assert np.array_equal(again.agent.values, pupil.agent.values)
    practised = [one.after_practice(100).agent.values for one in (pupil, again)]
    assert np.array_equal(*practised)
    assert lessons.new_pupil(Spec.of_file(str(file)), None, alpha=0.1).settings.alpha == 0.1
    for name, message in (("é-1", "exists already"), ("../up", "A name is"), ("", "A name is")):
        with pytest.raises(NoughtsError, match=message):
            lessons.save(pupil, name, tmp_path)


def test_a_pupil_that_an_earlier_release_saved_goes_on(tmp_path):
    """Those files had neither the step size nor the number of lessons."""
    pupil = Pupil.of(None, {}, algorithm="sarsa").after_game(O_LOSES, "o")
    rewards = {"win_reward": 10.0, "draw_reward": 0.0, "loss_reward": -10.0}
    made_with = {"algorithm": "sarsa", "discount": 0.9, **rewards}
    details = {"exact": True, "fault": None, "made_with": made_with}
    replace(pupil.stored(), details=details).save(tmp_path / "old.npz")
    again = lessons.new_pupil(Spec.of_file(str(tmp_path / "old.npz")), None)
    assert again.settings == pupil.settings
    assert np.array_equal(again.agent.values, pupil.agent.values)


def test_the_terminal_takes_lessons_back_and_clears_them(monkeypatch, capsys):
    untaught = Pupil.of(None, {})
    after_the_game = untaught.after_game(O_LOSES, "o")
    for commands, expected in ((["undo"], after_the_game), (["clear", "undo"], untaught)):
        typed = ["4", "2", "6", "practise 100", *commands, "quit"]
        monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(typed)))
        teaching = Teaching(untaught, "o")
        teaching.run()
        assert teaching.pupil.changes_since(expected) == []
    assert "no lesson to take back" in capsys.readouterr().out


@pytest.mark.slow
def test_teaching_in_the_terminal_makes_an_agent_like_any_other(tmp_path):
    typed = "4\n2\n6\npractise 0\npractise 2,000\nsave mine\nquit\n"
    printed = noughts("play", "--learn", cwd=tmp_path, stdin=typed).stdout
    assert "o.x.x.... 1 0.000 -5.000" in " ".join(printed.split())
    assert "for 1 to 2,000,000 games" in printed
    rate = noughts_json("grade", "agents/mine.npz", cwd=tmp_path)["optimal_move_rate"]
    assert f"-> {rate:.2%}" in printed
    write_params(tmp_path, custom={"taught": {"source": "agents/mine.npz"}})
    stage(tmp_path, "custom", "taught")
    assert noughts_json("grade", "taught", cwd=tmp_path)["optimal_move_rate"] == rate
