"""`tune`, on bots whose best numbers are known."""

import math

import numpy as np
import pytest

from in_process import command, command_json, refusal
from noughts.contest.template import Range, Template
from noughts.contest.tuning import verdict
from noughts.evaluate.sampled.statistics import expected_score
from noughts.learn.search.spsa import settled, steps_of_spsa
from shell_bots import PATIENT, script, tags_in
from support import posix_only

SMALL = "--game", "tictactoe", *PATIENT


def test_spsa_finds_a_known_peak_in_two_numbers():
    template = Template("{c} {depth}", [Range.parse("c=0.1:2"), Range.parse("depth=1:9")])
    rng = np.random.default_rng(1)

    def elo(points):
        return -400 * abs(points[:, 0] - 0.4) - 60 * abs(points[:, 1] - 7)

    def leads(plus, minus):
        return [2 * rng.binomial(2, expected_score(lead)) - 2 for lead in elo(plus) - elo(minus)]

    space = template.space(template.start([]))
    for _ in range(5):
        path = list(steps_of_spsa(space, 500, 1 / math.sqrt(500), rng, leads))
        assert template.values_at(settled(path)) == {"c": pytest.approx(0.4, abs=0.12), "depth": 7}


@posix_only
@pytest.mark.slow
def test_a_program_is_tuned_and_confirmed_in_fresh_games(tmp_path):
    """Below 7 it resigns, and the sooner the lower its number is."""
    resigns = 'turn=$((turn + 1)); [ $1 -lt 7 ] && [ $((2 * turn)) -gt $1 ] && first="I resign"'
    (tmp_path / "bot.sh").write_text(script(resigns))
    options = "--range", "n=0:9", "--start", "n=3", "--games", "96", "--out", "g.txt"
    result = command_json("tune", "codingame:sh bot.sh {n}", *options, *SMALL, cwd=tmp_path)
    assert result["best"] == result["tuned"]
    assert result["best"]["n"] >= 6
    assert result["command"] == f"codingame:sh bot.sh {result['best']['n']}"
    assert (result["games"], result["match"]["games"], result["verdict"]) == (96, 24, "better")
    names = {game["x"] for game in tags_in(tmp_path / "g.txt")}
    assert names == {result["command"], "codingame:sh bot.sh 3"}


@posix_only
@pytest.mark.slow
def test_numbers_that_change_nothing_are_not_called_a_gain(tmp_path):
    (tmp_path / "bot.sh").write_text(script())
    options = "--range", "c=0.1:2", "--games", "4"
    shown = command("tune", "codingame:sh bot.sh {c}", *options, *SMALL, cwd=tmp_path)
    assert "Score 50.0%" in shown
    assert "ended where it began" in shown


@posix_only
@pytest.mark.slow
def test_a_bot_that_always_crashes_is_an_error(tmp_path):
    bot = "codingame:sh -c 'exit 3' {c}"
    assert "status 3" in refusal("tune", bot, "--range", "c=0.1:2", *SMALL, cwd=tmp_path)


@posix_only
@pytest.mark.slow
def test_a_program_that_is_rebuilt_stops_the_tuning(tmp_path):
    (tmp_path / "bot.sh").write_text(script("[ $1 != 5 ] && echo >>bot.sh"))
    options = "--range", "n=1:9", "--games", "2"
    message = refusal("tune", "codingame:sh bot.sh {n}", *options, *SMALL, cwd=tmp_path)
    assert "bot.sh changed during the games" in message


@pytest.mark.parametrize(
    ("late_games", "contest_score", "expected"),
    [((20, 0), 0.1, "late"), ((12, 11), 0.45, "better"), ((8, 0), 0.7, "better")],
)
def test_a_gain_that_comes_of_overrunning_the_clock_is_none(late_games, contest_score, expected):
    report = {"score_low": 0.6, "score_high": 0.9, "contest_score": contest_score}
    report["late_games_a"], report["late_games_b"] = late_games
    assert verdict(report) == expected


def test_only_the_places_are_filled_and_with_plain_numbers():
    text = """codingame:sh -c 'awk "{print}" ${c}; $(x)' --c={c} {"a": {n}} {c}"""
    template = Template(text, [Range.parse("c=0:1e-6"), Range.parse("n=-3:3")])
    values = template.values_at(np.array([2.50049e-7, -0.4]))
    filled = """codingame:sh -c 'awk "{print}" ${c}; $(x)' --c=0.00000025 {"a": 0} 0.00000025"""
    assert template.filled(values) == filled
    assert [Range.parse(f"c={ends}").is_whole for ends in ("1:8", "1.0:8", "0:1")] == [1, 0, 0]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--range c=2:1", "must be less than"),
        ("--range c=0:inf", "is no number"),
        ("--range c=0.1", "as in c=0.1:2"),
        ("--range d=0:1", "d has a range, but no place"),
        ("--range c=0:1", "{n} has no range"),
        ("--range c=0:1 --range c=0:2", "two ranges"),
        ("--range c=0:1 --range n=1:9 --start c=2", "outside its range"),
        ("--range c=0:1 --range n=1:9 --start n=1.5", "n=1.0:9.0"),
        ("--range c=0:1 --range n=-9:99", "simulations"),
    ],
)
def test_bad_ranges_are_refused(tmp_path, options, cause):
    agent = "mcts:exploration={c},simulations={n}"
    assert cause in refusal("tune", agent, *options.split(), cwd=tmp_path)
