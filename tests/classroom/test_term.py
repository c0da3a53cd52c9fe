"""An assignment, from handing it out to uploading the marks."""

import csv
import json
import os
import shlex
import signal
import subprocess
import sys
import tomllib
import zipfile
from email import message_from_bytes

import pytest

import plain_tictactoe as plain
from noughts.agents.table import TableAgent
from noughts.classroom import kit
from noughts.classroom.assignment import Assignment
from noughts.classroom.feedback import feedback_on
from noughts.classroom.marking import mark_agent
from noughts.support.errors import NoughtsError
from support import ROOT, builtin, environment, noughts, noughts_json, posix_only, run, wait_for

PERFECT = """import functools
@functools.cache
def value(position):
    if position.result:
        return 0 if position.result == "draw" else -1
    return max(-value(position.play(move)) for move in position.legal)
def move(position):
    return min(position.legal, key=lambda move: value(position.play(move)))
"""
FIRST = "def move(position): return position.legal[0]\n"
CRASH = "def move(position):\n    spare = position.legal[3]\n    return spare\n"
ULTIMATE = "game: ultimate\ngames: 2\nrubric: {endgames/optimal_move_rate: 10}"
# Of the 4,520 positions, the first legal move is optimal in 2,651.
FIRST_POINTS = round(60 * 2651 / 4520, 2)


def put(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def rows_in(file):
    with file.open(encoding="utf-8-sig", newline="") as text:
        return list(csv.DictReader(text))


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course")
    noughts("assignment", "lab", cwd=folder)
    return folder


@pytest.mark.slow
def test_a_student_grades_the_starter_with_only_what_the_handout_installs(course, tmp_path):
    zipfile.ZipFile(course / "lab/handout.zip").extractall(tmp_path)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    about = message_from_bytes(next(tmp_path.glob("site/*/METADATA")).read_bytes())
    needs = " ".join(about.get_all("Requires-Dist"))
    heavy = ["torch", "dvc", "mlflow", "numba", "pandas", "scipy", "sklearn", "matplotlib"]
    assert "ruamel" in needs
    assert not any(name in needs for name in heavy)
    put(tmp_path / "site", {f"{name}.py": "raise SystemExit('too heavy')" for name in heavy})
    (line,) = (at for at in (tmp_path / "handout.md").read_text().splitlines() if "ts grade" in at)
    words = [*shlex.split(line)[1:], "--out", "feedback", "--json"]
    (row,) = json.loads(noughts(*words, cwd=tmp_path, PYTHONPATH=str(tmp_path / "site")).stdout)
    assert (row["status"], row["points"]) == ("ok", FIRST_POINTS)


@posix_only
@pytest.mark.slow
@pytest.mark.parametrize(("code", "scores"), [(PERFECT, [60, 40]), ("def move(:", [0, 0])])
def test_the_autograder_writes_gradescopes_results(course, tmp_path, code, scores):
    zipfile.ZipFile(course / "lab/autograder.zip").extractall(tmp_path / "source")
    put(tmp_path / "submission", {"agent.py": code, "old.py": FIRST})
    run("bash", "source/run_autograder", cwd=tmp_path)
    results = json.loads((tmp_path / "results/results.json").read_text())
    assert [test["score"] for test in results["tests"]] == scores
    assert (results["score"], results["output_format"]) == (sum(scores), "text")
    assert ("SyntaxError" if not any(scores) else "No opponent can beat it") in results["output"]


@pytest.mark.slow
def test_writing_it_again_follows_the_assignment_and_keeps_edits(tmp_path):
    noughts("assignment", "lab", "--adapter", "cs50", cwd=tmp_path)
    lab = tmp_path / "lab"
    assert "minimax(board)" in (lab / "tictactoe.py").read_text()
    (lab / "tictactoe.py").write_text("# Mine")
    text = (lab / "assignment.yaml").read_text().replace("unbeatable: 40", "unbeatable: 7")
    (lab / "assignment.yaml").write_text(text)
    assert "edited tictactoe.py" in noughts("assignment", "lab", cwd=tmp_path).stdout
    handout = zipfile.ZipFile(lab / "handout.zip")
    assert handout.read("tictactoe.py") == b"# Mine"
    assert b"| 7 | No game beats it. |" in handout.read("handout.md")
    assert (lab / "assignment.yaml").read_text() == text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("rubric: {optimal_moves: 1}", "Did you mean 'optimal_move_rate'"),
        ("seats: [o]\nrubric: {win_rate_x: 1}", "not measured in these seats"),
        ("game: ultimate\nseats: [o]", "one seat can't be chosen"),
        ("rubric: {unbeatable: -1}", "greater than or equal to 0"),
        ("files: a.py", "Did you mean 'file'"),
        ("adapter: gone.py", "is no file"),
    ],
)
def test_a_mistake_in_an_assignment_is_named(tmp_path, text, message):
    with pytest.raises(NoughtsError, match=message):
        Assignment.read(put(tmp_path, {"assignment.yaml": text}))


def test_points_are_never_rounded_up_to_full_and_an_inexact_grade_earns_those_for_no_loss():
    assignment = Assignment(rubric={"optimal_move_rate": 10, "unbeatable": 5, "missed_win_rate": 4})
    card = {"optimal_move_rate": 4519 / 4520, "unbeatable": None, "missed_win_rate": 0.25}
    assert list(assignment.earned(card).values()) == [9.99, 5, 3]


@pytest.mark.slow
def test_a_class_a_late_batch_and_the_gradebook(course, tmp_path):
    put(
        tmp_path,
        {
            "first/ableann_101_9001_agent.py": PERFECT,
            "first/ableann_101_9002_backup.py": FIRST,
            "first/bakerbo_102_9003_agent.py": FIRST + "assert False",
            "second/colecy_LATE_103_9004_agent.py": FIRST,
            "export.csv": "Student,ID,SIS User ID,SIS Login ID,Section,Lab (55)\n"
            "    Points Possible,,,,,100\n"
            '"Able, Ann",101,,,A,\n"Baker, Bo",102,,,A,\n"Cole, Cy",103,,,A,\n',
        },
    )
    options = "--assignment", str(course / "lab/assignment.yaml"), "--out", "marks"
    assert "bakerbo: incomplete" in noughts("grade", "first", *options, cwd=tmp_path).stderr
    lines = (grades := tmp_path / "marks/grades.csv").read_text().splitlines()
    assert lines[0].startswith("student,id,points,status,")
    grades.write_text(f"{lines[0]},viva\n{lines[1]},good\n{lines[2]},\n")

    filling = "--gradebook", "canvas", "--sheet", "export.csv"
    done = noughts("grade", "second", *options, *filling, cwd=tmp_path)
    assert [(r["id"], r["status"], r["late"], r["viva"]) for r in rows_in(grades)] == [
        ("101", "ok", "False", "good"),
        ("102", "incomplete", "False", ""),
        ("103", "ok", "True", ""),
    ]
    filled = [row["Lab (55)"] for row in rows_in(tmp_path / "marks/canvas.csv")[1:]]
    assert [cell and float(cell) for cell in filled] == [100, "", FIRST_POINTS]
    assert "Left for you to decide, after reading the note: bakerbo" in done.stderr


@pytest.mark.slow
def test_an_older_attempt_replaces_no_row_and_an_untouched_starter_hides_no_file(course, tmp_path):
    name = "{}/Lab_alder_attempt_2026-03-0{}-10-00-00_{}.py".format
    starter = (course / "lab/agent.py").read_text()
    files = {name("new", 2, "agent"): starter, name("new", 2, "mine"): PERFECT}
    put(tmp_path, files | {name("old", 1, "agent"): FIRST})
    options = "--assignment", str(course / "lab/assignment.yaml"), "--out", "marks"
    noughts("grade", "new", *options, cwd=tmp_path)
    assert "a later attempt" in noughts("grade", "old", *options, cwd=tmp_path).stderr
    (row,) = rows_in(tmp_path / "marks/grades.csv")
    assert (row["status"], "mine.py (100.0% optimal)" in row["note"]) == ("ambiguous", True)
    assert "would erase" in noughts("grade", "new", *options[2:], cwd=tmp_path, status=2).stderr


def test_the_grader_asks_for_what_noughts_does():
    needs = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert {*kit.GRADER_NEEDS, *kit.UNSOLVED_GAMES_NEED} <= set(needs)


@posix_only
@pytest.mark.slow
def test_ctrl_c_keeps_the_finished_rows_even_behind_a_slow_one(tmp_path):
    files = {"a.py": FIRST, "b.py": "import time\ntime.sleep(1000)\n" + FIRST, "c.py": "def move(:"}
    files["d.py"] = "import time\nopen('started', 'w').close()\ntime.sleep(1000)\n" + FIRST
    put(tmp_path / "class", files)
    (tmp_path / "scratch").mkdir()
    command = [sys.executable, "-m", "noughts", "grade", "class", "--out", "marks"]
    variables = environment(NOUGHTS_WORKERS="2", TMPDIR=str(tmp_path / "scratch"))
    with subprocess.Popen(command, cwd=tmp_path, env=variables, stdout=subprocess.PIPE) as grader:
        wait_for(lambda: any("started" in names for _, _, names in os.walk(tmp_path / "scratch")))
        grader.send_signal(signal.SIGINT)
        grader.communicate()
    assert [row["student"] for row in rows_in(tmp_path / "marks/grades.csv")] == ["a", "c"]
    assert list((tmp_path / "scratch").iterdir()) == []


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    files = {
        "lazy/agent.py": FIRST,
        "crash/agent.py": CRASH,
        "hangs/agent.py": "def move(at):\n  while len(at.legal) == 5: pass\n  return at.legal[0]",
        "vague/agent.py": "def probabilities(position): return dict.fromkeys(position.legal, 1)",
    }
    folder = put(tmp_path_factory.mktemp("pages"), {f"class/{k}": v for k, v in files.items()})
    noughts("grade", "class", "--seat", "x", "--timeout", "6", "--out", "pages", cwd=folder)
    return folder


@pytest.mark.slow
def test_a_page_starts_with_the_weakness_and_its_command_reproduces_a_crash(pages, chromium):
    page = chromium.new_page(offline=True)
    page.goto((pages / "pages/lazy.html").as_uri())
    missed = noughts_json("grade", "class/lazy/agent.py", "--seat", "x", cwd=pages)[
        "missed_win_rate"
    ]
    assert page.inner_text("h1 + p") == f"Your agent misses {missed:.0%} of wins in one."

    page.goto((pages / "pages/crash.html").as_uri())
    assert page.inner_text(".code") == "spare = position.legal[3]"
    board = page.get_attribute(".crash .board", "aria-label").split()[2][:9]
    words = shlex.split(page.inner_text(".command"))[1:]
    again = noughts(*words, cwd=pages / "class/crash", status=2).stderr
    assert f"on the board {board}: agent.py, line 2: IndexError" in again

    page.goto((pages / "pages/hangs.html").as_uri())
    assert page.get_attribute(".crash .board", "aria-label").count(".") == 5
    assert "were not asked" in page.inner_text(".error")
    assert "no answer" not in page.inner_text("body")
    page.close()


def test_each_caption_is_true_of_every_move_that_it_names(tree):
    def values(at):
        return {plain.minimax(at.play(move).board) for move in at.legal}

    position = next(at for at in tree.open_positions if at.mover == "x" and len(values(at)) == 3)
    moves = builtin("perfect").probabilities.copy()
    moves[tree.rows[position.board]] = position.action_mask() / len(position.legal)
    mark = mark_agent(TableAgent(moves, game="tictactoe"), Assignment())
    (mistake,) = feedback_on(mark, Assignment()).mistakes
    for value, name in ((0, "a draw"), (-1, "a loss")):
        moves = [m for m in position.legal if plain.minimax(position.play(m).board) == value]
        assert f"Playing {' or '.join(moves)} turns a win into {name}." in mistake.caption


@pytest.mark.slow
@pytest.mark.parametrize("game", ["tictactoe", "ultimate"])
def test_a_class_tournament_leaves_out_what_is_broken(tmp_path, game, chromium):
    files = {"<b>ann.py": FIRST, "bo.py": FIRST.replace("[0]", "[-1]"), "cy.py": "def move(:"}
    put(tmp_path / "class", files | {"di.py": "def move(position): return None"})
    options = "--game", game, "--games", "4", "--out", "cup"
    result = noughts_json("tournament", "class", *options, cwd=tmp_path)
    assert {player["name"] for player in result["players"]} == {"<b>ann", "bo"}
    assert [one["name"] for one in result["left_out"]] == ["cy", "di"]
    assert len((tmp_path / "cup/games.txt").read_text().splitlines()) == 4
    page = chromium.new_page(offline=True)
    page.goto((tmp_path / "cup/tournament.html").as_uri())
    assert "<b>ann" in page.inner_text(".ranking")
    assert "cy.py, line 1: SyntaxError" in page.inner_text(".error")
    page.close()


@pytest.mark.slow
def test_a_class_is_marked_on_ultimate(tmp_path):
    put(tmp_path, {"class/ann.py": FIRST, "assignment.yaml": ULTIMATE})
    options = "--assignment", "assignment.yaml", "--out", "marks"
    (row,) = noughts_json("grade", "class", *options, cwd=tmp_path)
    assert row["points"] == round(10 * row["endgames/optimal_move_rate"], 2) > 0
    assert "95% interval" in (tmp_path / "marks/ann.html").read_text()
