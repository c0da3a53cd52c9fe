import shlex
import subprocess
import sys
import uuid
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

import noughts as api
from in_process import command_json
from noughts.agents.clock import Clock
from noughts.agents.names import Spec
from noughts.agents.protocols import theaigames
from noughts.agents.protocols.bot import Bot
from noughts.agents.protocols.contests import RULES
from support import builtin, noughts, noughts_json, random_game

pytestmark = pytest.mark.slow

CONTESTS = ["codingame", "theaigames", "riddles"]
# Wide enough that a busy machine fails no test.
PATIENT = ["--move-time", "5", "--margin", "30000", "--start-up", "60000"]
BOT = ["bot", "mcts", "--protocol", "codingame", "--move-time", "5"]


def outside(contest, *habit):
    script = Path(__file__).with_name("outside_bot.py")
    return f"{contest}:{shlex.join([sys.executable, str(script), contest, *habit])}"


def ours(contest, agent, *options):
    command = [sys.executable, "-m", "noughts", "bot", agent, "--protocol", contest, *options]
    return f"{contest}:{shlex.join(command)}"


def answers_to(contest, lines):
    agent = builtin("mcts", RULES[contest].game).fresh(1)
    agent.warm_up()
    return list(Bot(agent, move_time=0.005).answers(contest, iter(lines)))


@pytest.mark.parametrize("contest", CONTESTS)
def test_our_bot_beats_an_independent_one_through_the_protocol(tmp_path, contest):
    players = ours(contest, "mcts", "--move-time", "5"), outside(contest, "behave")
    report = command_json("match", *players, "--games", "2", *PATIENT, cwd=tmp_path)
    assert (report["forfeits"], report["opening_plies"], report["wins"]) == ([], 3, 2)
    assert report["longest_ms_a"] >= report["mean_ms_a"] > 0
    assert report["longest_ms_a"] >= report["median_ms_a"] > 0
    assert report["game"] == ("ultimate-count" if contest == "codingame" else "ultimate")


def test_codingames_lowest_league(tmp_path):
    game = ["--game", "tictactoe"]
    players = ours("codingame", "perfect", *game), "perfect"
    assert (
        command_json("match", *players, *game, "--games", "2", *PATIENT, cwd=tmp_path)["draws"] == 2
    )


@pytest.mark.parametrize(
    ("contest", "habit", "reason"),
    [
        ("codingame", "crash", "exited with status 3"),
        ("theaigames", "crash", "exited with status 3"),
        ("riddles", "flood", "flooded its output"),
        ("riddles", "garble", "answered 'resign!'"),
        ("codingame", "repeat", "played the illegal move"),
    ],
)
def test_a_faulty_program_forfeits_and_the_match_goes_on(tmp_path, contest, habit, reason):
    options = ["--games", "4", "--out", "games.txt", *PATIENT]
    report = command_json("match", outside(contest, habit), "random", *options, cwd=tmp_path)
    assert (report["losses"], report["forfeits_by_a"]) == (4, 4)
    lines = (tmp_path / "games.txt").read_text().splitlines()
    assert [reason in line and "my last words" in line for line in lines] == [True] * 4


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a stray descendant can escape")
@pytest.mark.parametrize(("habit", "reason"), [("hang", "ran out of time"), ("abandon", "crashed")])
def test_a_program_leaves_no_descendant(tmp_path, habit, reason):
    marker = uuid.uuid4().hex
    options = ["--games", "2", "--move-time", "5", "--start-up", "2000"]
    report = noughts_json(
        "match", outside("riddles", habit, marker), "random", *options, cwd=tmp_path
    )
    assert [reason in forfeit["reason"] for forfeit in report["forfeits"]] == [True] * 2
    assert [
        p for p in psutil.process_iter(["cmdline"]) if marker in (p.info["cmdline"] or [])
    ] == []


def test_a_chatty_standard_error_is_no_fault(tmp_path):
    players = outside("codingame", "chatter"), "random"
    assert command_json("match", *players, "--games", "2", *PATIENT, cwd=tmp_path)["forfeits"] == []


def test_a_program_that_ignores_the_list_plays_from_the_empty_board(tmp_path):
    players = outside("codingame", "ignore"), "random"
    report = command_json("match", *players, "--games", "2", *PATIENT, cwd=tmp_path)
    assert (report["opening_plies"], report["forfeits"]) == (0, [])
    assert "from the empty board" in report["notes"][0]


def test_the_bot_takes_the_only_move_on_offer(tmp_path):
    text = "-1 -1\r\n1\r\n0 7\r\n\n1 3\n1\n5 2\n7 7\n2\n"
    assert noughts(*BOT, cwd=tmp_path, stdin=text).stdout == "0 7\n5 2\n"


def test_garbled_input_ends_the_bot_with_status_2(tmp_path):
    assert "as `row col`" in noughts(*BOT, cwd=tmp_path, stdin="4 9\n", status=2).stderr


@pytest.mark.parametrize(
    ("contest", "text", "cause"),
    [
        ("codingame", "4 4\n1\n0 0\n", "No move on offer is legal"),
        ("codingame", "4 4\nmany\n", "number of legal moves"),
        ("codingame", "4 9\n1\n3 3\n", "as `row col`"),
        ("codingame", "-1 -1\n1\n4 4\n0 0\n1\n1 1\n", "opponent's move '00' is not legal"),
        ("theaigames", "action move 100\n", "must give 9 values"),
        ("theaigames", f"update game macroboard {'.,' * 8}-1\naction move 1\n", "--protocol right"),
    ],
)
def test_garbled_input_is_a_clear_error(contest, text, cause):
    with pytest.raises(api.NoughtsError) as error:
        answers_to(contest, text.splitlines())
    assert cause in str(error.value)


@pytest.mark.parametrize("contest", ["theaigames", "riddles"])
@pytest.mark.parametrize("swap_ids", [False, True])
def test_the_bot_starts_from_any_position(contest, swap_ids):
    nobody, *ids = theaigames.DIALECTS[contest].marks
    dialect = theaigames.Dialect((nobody, *(ids[::-1] if swap_ids else ids)), counts_moves=True)
    positions, clock = random_game("ultimate", seed=2)[1][::-1], Clock(10, 0.5)
    lines = ["something unknown"]
    for position in positions:
        lines += theaigames.settings_lines(dialect, position, clock)
        lines += theaigames.turn_lines(dialect, position, clock)
    finished, *answers = answers_to(contest, lines)
    assert finished == "no_moves"
    moves = [answer[-1] + answer[-3] for answer in answers]
    assert all(move in position.legal for move, position in zip(moves, positions[1:], strict=True))
    assert positions[1].play(moves[0]).result == positions[0].result != "draw"


def test_what_a_riddles_program_is_told():
    position = random_game("ultimate", 0)[1][0].play("05").play("17")
    field = ["."] * 81
    field[5], field[16] = "0", "1"
    assert theaigames.turn_lines(theaigames.DIALECTS["riddles"], position, Clock(9.5, 0.5)) == [
        "update game round 2",
        f"update game field {','.join(field)}",
        "update game macroboard .,.,.,.,-1,.,.,.,.",
        "action move 9500",
    ]


def test_a_match_from_python_spares_the_callers_other_children():
    with subprocess.Popen(
        [sys.executable, "-c", "input()"], stdin=subprocess.PIPE, start_new_session=True
    ) as other:
        assert api.match(outside("riddles", "crash"), "random", games=2)["losses"] == 2
        assert other.poll() is None
        other.kill()


def test_the_riddles_clock_gains_100_ms_a_move():
    clock = api.load_agent(outside("riddles", "behave"), "ultimate").time_control
    assert (clock.per_move, clock.bank) == (0.1, 10)


def test_windows_paths_are_paths(monkeypatch):
    spec = Spec.parse(r"C:\My agents\a.py:Greedy,depth=2")
    assert (spec.name, spec.member, spec.changes) == (
        r"C:\My agents\a.py",
        "Greedy",
        {"depth": "2"},
    )
    program = Spec.parse(rf'codingame:"{sys.executable}" C:\bots\a.py')
    with monkeypatch.context() as windows:
        windows.setattr("noughts.agents.names.sys", SimpleNamespace(platform="win32"))
        assert program.words() == [sys.executable, r"C:\bots\a.py"]
