"""Which of a student's files may be the hand-in."""

import json

import numpy as np
import pytest

from noughts.classroom.candidates import candidates, starter_digests
from noughts.classroom.students import hand_ins
from noughts.support.errors import NoughtsError

METHODS = ["probabilities", "move", "evaluate"]
FIRST = "def move(position): return position.legal[0]\n"
LAST = "class Player:\n  def move(self, p: Position, depth=2): return p.legal[-1]\n"
BOARD = "class Board:\n  def move(self, cell): pass\ndef evaluate(board): pass\n"
HEADER = "board,p0,p1,p2,p3,p4,p5,p6,p7,p8\n"
ROWS = ".........,0.5,0.5,0,0,0,0,0,0,0\nx........,0,0,0,0,1,0,0,0,0\n"
NOTEBOOK = json.dumps({"cells": [{"cell_type": "code", "source": ["import rules\n", LAST]}]})


def put(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data if isinstance(data, bytes) else data.encode())
    return folder


def names(folder, wanted=METHODS, file_name=None, starters=()):
    found = candidates(folder, wanted, file_name, starters)
    return [file.relative_to(folder).as_posix() for file in found]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"agent.py": FIRST, "backup.py": LAST, "util.py": ""}, ["agent.py", "backup.py"]),
        ({"agent.py": FIRST, "agent (1).py": FIRST}, ["agent.py"]),
        ({"agent.py": "import os, base as b\n" + FIRST, "base.py": LAST}, ["agent.py"]),
        ({"agent.py": "# import old\n" + FIRST, "old.py": LAST}, ["old.py", "agent.py"]),
        ({"a.py": "from lib import (\n x,\n b)\n" + FIRST, "lib/b.py": LAST}, ["a.py"]),
        ({"a.py": "import b\n" + FIRST, "b.py": "import a\n" + LAST}, ["a.py", "b.py"]),
        (
            {"v1/a.py": FIRST, "v2/a.py": FIRST, "v2/b.py": "import a\n" + LAST},
            ["v1/a.py", "v2/b.py"],
        ),
        ({"agent.py": FIRST, "test_agent.py": "import agent\n" + LAST}, ["agent.py"]),
        ({"agent.py": FIRST, "runner.py": LAST, "tests/fake.py": LAST}, ["agent.py"]),
        ({"testa.py": FIRST, "play.py": "import testa"}, ["testa.py"]),
        ({"agent.py": FIRST, "board.py": BOARD}, ["agent.py"]),
        ({"ai.py": "import board\ndef choose(position): pass", "board.py": BOARD}, ["ai.py"]),
        ({"agent.py": "def move(position)\n  pass", "notes.py": "x = 1"}, ["agent.py"]),
        ({"work.ipynb": NOTEBOOK, "rules.py": FIRST}, ["work.ipynb"]),
        ({"work.ipynb": "{"}, ["work.ipynb"]),
        (
            {"a.py": "import b", "b.py": "x = 1", "c.py": "x = 2", "__init__.py": ""},
            ["a.py", "c.py"],
        ),
        ({"agent.py": "x = 1", "model.npz": "", "table.csv": HEADER + ROWS}, ["agent.py"]),
        ({"table.csv": HEADER + ROWS, "arrays.npz": "", "log.csv": "a,b\n1,2"}, ["table.csv"]),
    ],
)
def test_real_rivals_are_returned_and_no_others(tmp_path, files, expected):
    assert names(put(tmp_path, files)) == expected


def test_the_assignments_file_wins_if_it_is_there(tmp_path):
    put(tmp_path, {"backup.py": "def minimax(b): pass", "hw/TicTacToe.py": "", "x.py": FIRST})
    assert names(tmp_path, ["minimax"], "tictactoe.py") == ["hw/TicTacToe.py"]
    assert names(tmp_path, ["minimax"], "other.py") == ["backup.py"]


def test_a_stored_agent_is_the_hand_in_only_without_code(tmp_path):
    np.savez(tmp_path / "model.npz", header=np.array("{}"))
    np.savez(tmp_path / "q.npz", q=np.zeros(9))
    assert names(tmp_path) == ["model.npz"]
    assert names(put(tmp_path, {"agent.py": FIRST})) == ["agent.py"]


@pytest.mark.parametrize(
    "table",
    [
        ROWS,
        HEADER + "damaged\n",
        ("My agent\n\n" + HEADER.upper() + ROWS).replace(",", ";").replace("0.5", "0,5"),
        ROWS.replace("0.5", '"0,5"').replace("\n", "\r"),
        ROWS.replace(",", "\t").encode("utf-16"),
        "0,0,50%,50%,,,,,,,\n1,100000000,,,,,100%,,,,\n",
    ],
)
def test_a_table_counts_as_a_spreadsheet_saves_it(tmp_path, table):
    assert names(put(tmp_path, {"mine.csv": table})) == ["mine.csv"]


def test_with_no_candidate_the_error_lists_what_is_there(tmp_path):
    with pytest.raises(NoughtsError, match="no file in the hand-in"):
        names(tmp_path)
    put(tmp_path, {"report.pdf": "%PDF", "boards.csv": "0,1,0,1,0,1,0,0,0,4\n"})
    with pytest.raises(NoughtsError, match=r"no table, in: boards\.csv, report\.pdf"):
        names(tmp_path)


def graded(folder, files):
    found = hand_ins(put(folder, files), folder / "scratch", METHODS)
    starters = starter_digests(found)
    return {one.student: names(folder / one.student, starters=starters) for one in found}


def test_a_starter_file_is_no_rival_but_is_better_than_nothing(tmp_path):
    files = {f"{name}/example.py": FIRST for name in "abcd"}
    files["a/example.py"] = FIRST.replace("\n", "\r\n")
    files |= {"a/mine.py": LAST, "b/mine.py": "def choose(position): pass"}
    files["c/table.csv"] = HEADER + ROWS
    expected = {"a": ["mine.py"], "b": ["mine.py"], "c": ["table.csv"], "d": ["example.py"]}
    assert graded(tmp_path, files) == expected


def test_a_starter_file_that_calls_the_students_code_is_the_hand_in(tmp_path):
    files = {f"{name}/agent.py": "import plan\n" + FIRST for name in "ab"}
    files |= {f"{name}/plan.py": f"def best(position): return '{name}'" for name in "ab"}
    assert graded(tmp_path, files) == {"a": ["agent.py"], "b": ["agent.py"]}


def test_an_answer_that_all_share_is_no_starter_file(tmp_path):
    files = {f"{name}/agent.py": FIRST for name in "abc"} | {"c/backup.py": LAST}
    assert graded(tmp_path, files)["c"] == ["agent.py", "backup.py"]
