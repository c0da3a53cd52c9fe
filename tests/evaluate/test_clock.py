"""Late moves, bots that crash, their standard error, and the SPRT's error rates.

A test that wants a late move sleeps past its time, which a busy machine only makes later.
"""

import math

import pytest

from in_process import command, command_json, refusal
from noughts.agents.agent import Agent
from noughts.agents.clock import AnswerTime, TimeControl
from noughts.agents.referee import Referee
from noughts.evaluate.sampled.statistics import Tally
from noughts.games.record import GameRecord
from shell_bots import PATIENT, bot, tags_in
from support import posix_only

pytestmark = [pytest.mark.slow, posix_only]

SMALL = "--game", "tictactoe", "--games", "2"
WIDE_MARGIN = "--margin", "60000"


def test_the_referee_keeps_a_bank_and_counts_just_the_moves_past_it():
    class Timed(Agent):
        """It says that it took the next of these seconds, as a program's pipes would."""

        def choose(self, position, clock):
            self.times = [AnswerTime(self.seconds.pop(0), clock.left)]
            return position.legal[0]

        def take_answer_times(self):
            return self.__dict__.pop("times", [])

    x, o = Timed(game="tictactoe"), Timed(game="tictactoe")
    x.seconds, o.seconds = [2.5, 1.75, 1.0, 1.25], [3.0, 1.0, 1.0]
    referee = Referee("tictactoe", control=TimeControl(per_move=1.0, bank=3.0))
    referee.play({"x": x, "o": o})
    assert referee.late == {"x": [3, 7]}
    assert referee.milliseconds["o"] == [3000, 1000, 1000]


def test_a_contest_gives_each_game_to_whoever_was_not_late_first():
    def game(result, late):
        return GameRecord(("4",), "tictactoe", "", "", result, clock=(100, 0), late=late)

    tally = Tally()
    tally.add(game("x", {"x": [5, 7], "o": [4]}), game("o", {"o": [2]}))
    tally.add(game("draw", None), game("o", {"o": [6], "x": [9]}))
    late = {"late_moves_a": 4, "late_games_a": 3, "late_moves_b": 2, "late_games_b": 2}
    assert tally.figures().items() >= {"score": 7 / 8, "contest_score": 3 / 8, **late}.items()


def test_a_program_within_the_margin_plays_on_but_is_reported(tmp_path):
    options = *SMALL, "--move-time", "20", *WIDE_MARGIN, "--out", "g.txt"
    report = command_json("match", f"slow={bot('sleep 0.03')}", "random", *options, cwd=tmp_path)
    assert (report["forfeits"], report["late_games_a"]) == ([], 2)
    for game in tags_in(tmp_path / "g.txt"):
        seat = "x" if game["x"] == "slow" else "o"
        assert game["late"][seat] == list(range(3 + (seat == "o"), len(game["moves"]) + 1, 2))
    assert any("slow made" in note and "would have forfeited" in note for note in report["notes"])
    assert "would have forfeited" in command("tournament", "--add", "g.txt", cwd=tmp_path)


def test_a_slow_start_is_late_too(tmp_path):
    slow = bot("[ -z $turn ] && sleep 1.01; turn=1")
    options = *SMALL, "--move-time", "1000", *WIDE_MARGIN, "--opening-plies", "0", "--out", "g.txt"
    command("match", slow, "random", *options, "--workers", "2", cwd=tmp_path)
    as_x, as_o = tags_in(tmp_path / "g.txt")
    assert (as_x["late"]["x"][0], as_o["late"]["o"][0]) == (1, 2)


def test_a_python_file_is_held_to_the_move_time(tmp_path):
    code = "import time\ndef move(position):\n    time.sleep(0.02)\n    return position.legal[0]\n"
    (tmp_path / "slow.py").write_text(code)
    options = *SMALL, "--move-time", "10", "--out", "g.txt"
    result = command_json("tournament", "slow.py", "random", *options, cwd=tmp_path)
    as_x, as_o = tags_in(tmp_path / "g.txt")
    moves = len(as_x["milliseconds"]["x"]) + len(as_o["milliseconds"]["o"])
    assert {row["name"]: row["late_moves"] for row in result["players"]}["slow.py"] == moves > 0
    assert "would have forfeited" in result["notes"][0]


def test_a_program_in_time_is_never_late(tmp_path):
    report = command_json("match", bot(), "random", *SMALL, *PATIENT, cwd=tmp_path)
    assert (report["late_moves_a"], report["contest_score"]) == (0, report["score"])
    assert not any("late" in note.rpartition("'")[2] for note in report["notes"])


@pytest.mark.parametrize("job", ["match", "tournament"])
def test_two_bots_that_crash_are_an_error_long_before_the_end(tmp_path, job):
    players = f"a={bot('exit 3')}", f"b={bot('exit 4')}"
    options = "--game", "tictactoe", "--games", "5000", "--out", "g.txt", *PATIENT
    message = refusal(job, *players, *options, cwd=tmp_path)
    assert "No game was played out" in message
    assert "a as x crashed: it exited with status 3" in message
    assert len(tags_in(tmp_path / "g.txt")) == 10


def test_two_that_crash_do_not_spoil_a_tournament_for_the_rest(tmp_path):
    players = "random", f"a={bot('exit 3')}", f"b={bot('exit 4')}"
    result = command_json("tournament", *players, *SMALL, *PATIENT, cwd=tmp_path)
    assert [row["score"] for row in result["players"]] == [1, 0, 0]
    assert "a and b both forfeit" in result["notes"][0]


def test_each_games_standard_error_is_kept(tmp_path):
    players = f"v1={bot('echo chose $first >&2')}", "random"
    options = *SMALL, *PATIENT, "--stderr", "logs", "--out", "g.txt"
    command("match", *players, *options, cwd=tmp_path)
    names = ["v1-vs-random.1.x.log", "random-vs-v1.2.o.log"]
    assert {path.name for path in (tmp_path / "logs").iterdir()} == set(names)
    for first, game in enumerate(tags_in(tmp_path / "g.txt")):
        said = ["chose {} {}".format(*divmod(int(move), 3)) for move in game["moves"][first::2]]
        assert (tmp_path / "logs" / names[first]).read_text().splitlines() == said

    command("tournament", f"..={bot()}", bot(), *SMALL, *PATIENT, "--stderr", "odd", cwd=tmp_path)
    assert len(list((tmp_path / "odd").glob("[!.]*.log"))) == 4
    assert "no player is one" in refusal("match", "random", "random", "--stderr", "x", cwd=tmp_path)


def test_the_error_rates_set_where_an_sprt_stops(tmp_path):
    match = "match", "perfect", "random", "--games", "500", "--elo1", "50"
    hasty, careful = (
        command_json(*match, "--sprt", "--alpha", alpha, "--beta", "0.1", cwd=tmp_path)
        for alpha in ("0.3", "0.001")
    )
    assert hasty["games"] < careful["games"]
    assert careful["sprt"]["bounds"] == pytest.approx([math.log(0.1 / 0.999), math.log(900)])
    assert careful["sprt"]["llr"] >= math.log(900) > hasty["sprt"]["llr"] >= math.log(3)
    assert "write 0.05" in refusal(*match, "--sprt", "--alpha", "5", cwd=tmp_path)
    assert "without --sprt" in refusal(*match, cwd=tmp_path)
