"""`noughts play` through a real terminal."""

import re
import sys

import pexpect
import pytest

from in_process import command, refusal
from noughts.games.catalog import new_game
from noughts.games.record import GameRecord
from support import environment, noughts

pytestmark = pytest.mark.slow

PROMPT, OVER = r"Your move as [XO]: ", "Enter to leave: "


@pytest.fixture
def start(tmp_path):
    if not hasattr(pexpect, "spawn"):
        pytest.skip("needs a POSIX terminal")
    started = []

    def start(*words):
        arguments = ["-m", "noughts", "play", *words]
        options = {"cwd": tmp_path, "env": environment(), "encoding": "utf-8", "timeout": 180}
        started.append(pexpect.spawn(sys.executable, arguments, **options))
        started[-1].delaybeforesend = None
        return started[-1]

    yield start
    for terminal in started:
        terminal.close(force=True)


def type_in(terminal, text, until=PROMPT):
    terminal.sendline(text)
    terminal.expect(until)
    return terminal.before


def leaves_politely(terminal):
    terminal.expect(pexpect.EOF)
    terminal.close()
    return terminal.exitstatus == 0 and "Traceback" not in terminal.before


def test_mistakes_hints_and_undo(start):
    terminal = start("heuristic")
    terminal.expect(PROMPT)
    assert "nothing to undo" in type_in(terminal, "undo")
    assert "'é9' is not a move here" in type_in(terminal, "é9")
    assert " X | 1 | 2 \r\n---+---+---\r\n 3 |[O]| 5 " in type_in(terminal, " 0 ")
    assert "Choose from: 1 2 3 5" in type_in(terminal, "4")
    assert "true_value" in type_in(terminal, "hint")
    assert " 0 | 1 | 2 " in type_in(terminal, "U")
    assert " X | 1 | 2 \r\n---+---+---\r\n 3 |[O]| 5 " in type_in(terminal, "forward")
    type_in(terminal, "undo")
    type_in(terminal, "8")
    assert "no undone move" in type_in(terminal, "forward")
    terminal.sendline("quit")
    assert leaves_politely(terminal)


@pytest.mark.parametrize(
    ("game", "seat"), [("tictactoe", "o"), ("ultimate", "x"), ("ultimate-count", "o")]
)
def test_a_whole_game(start, game, seat):
    terminal, moves = start("--game", game, "--seat", seat, "--move-time", "5", "--seed", "1"), []
    while True:
        over = terminal.expect([PROMPT, OVER])
        moves += re.findall(r"\) plays (\d+)\.", terminal.before)
        if over:
            break
        moves.append(new_game(game, moves=moves).legal[0])
        terminal.sendline(" ".join(moves[-1]))
    winner = "o" if seat == "x" else "x"
    assert new_game(game, moves=moves).result == winner
    assert f"{winner.upper()} has won. The moves: {' '.join(moves)}" in terminal.before
    terminal.sendline("")
    assert leaves_politely(terminal)


@pytest.mark.parametrize("key", ["c", "d"])
def test_ctrl_c_and_the_end_of_input(start, key):
    terminal = start()
    terminal.expect(PROMPT)
    terminal.sendcontrol(key)
    assert leaves_politely(terminal)
    assert "Goodbye" in terminal.before


def test_two_agents_and_the_game_that_beats_one(tmp_path):
    assert "A draw." in command("play", "perfect", "heuristic", cwd=tmp_path)
    shown = noughts("play", "heuristic_classic", "--beaten", cwd=tmp_path, stdin="\n" * 9).stdout
    assert re.search(r"X: its opponent.*X has won|O: its opponent.*O has won", shown, re.DOTALL)
    assert "never loses" in refusal("play", "perfect", "--beaten", cwd=tmp_path)


def test_stepping_through_a_saved_game(tmp_path):
    moves = ("01", "03", "02", "06", "00")
    record = GameRecord(moves, "ultimate", "\x1b[2Ja", "b", "x", "o crashed")
    (tmp_path / "games.txt").write_text("4 0\n" + record.line())
    words = "play", "--replay", "games.txt", "--number"
    shown = noughts(*words, "2", cwd=tmp_path, stdin="\nback\n" + "\n" * 6).stdout
    assert re.findall(r"Move (\d) of 5", shown) == list("01012345")
    assert "0 [X] X  X | O  *  * | O  *  *     X * *" in shown
    assert ("Forfeit: o crashed" in shown, "\x1b" in shown) == (True, False)
    assert "has 2 games" in refusal(*words, "3", cwd=tmp_path)
