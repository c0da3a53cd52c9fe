"""`noughts grade FOLDER`, on what course platforms hand over."""

import csv
import io
import json

import pytest

import plain_tictactoe as plain
from support import noughts

MINIMAX = """
from helper import winner
print("loading")
def value(cells, mark):
    if (won := winner(cells)) or None not in cells:
        return {"X": 1, "O": -1, None: 0}[won]
    return (max if mark == "X" else min)(after(cells, at, mark) for at in free(cells))
def after(cells, at, mark):
    return value(cells[:at] + [mark] + cells[at + 1:], "O" if mark == "X" else "X")
def free(cells):
    return [at for at in range(9) if cells[at] is None]
def minimax(board):
    cells = sum(board, [])
    mark = "X" if cells.count(None) % 2 else "O"
    best = max if mark == "X" else min
    return divmod(best(free(cells), key=lambda at: after(cells, at, mark)), 3)
input("Press Enter to play")
"""
HELPER = """
LINES = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]
def winner(cells):
    for a, b, c in LINES:
        if cells[a] and cells[a] == cells[b] == cells[c]:
            return cells[a]
"""
NTH_FREE = """def minimax(board):
    print("thinking")
    return [(i, j) for i in range(3) for j in range(3) if not board[i][j]][{}]
"""
TWO_FILES = (
    "Several files could be the hand-in, and they differ. final/a.py was graded, and not a.py "
    "(which fails). `file` in the assignment says which one counts."
)
MARKUP = "<img src=x onerror=alert(1)>"
CLASS = {
    "Zoë Roe_4021_assignsubmission_file_/tictactoe.py": MINIMAX,
    "Zoë Roe_4021_assignsubmission_file_/helper.py": HELPER,
    "Zoë Roe_4021_assignsubmission_file_/runner.py": "import pygame, tictactoe",
    "second.py": NTH_FREE.format(1),
    "=1+1.py": NTH_FREE.format(0),
    f"{MARKUP}.py": f"def minimax(board): raise ValueError('{MARKUP}')",
    "syntax.py": "def minimax(board)\n  pass",
    "two/a.py": "def minimax(board): raise NotImplementedError",
    "two/final/a.py": NTH_FREE.format(0),
    "essay/report.pdf": "%PDF",
    "README.txt": "Submissions for week 1",
}


def put(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("class")
    put(folder / "week 1", CLASS)
    done = noughts("grade", "week 1", "--adapter", "cs50", "--out", "pages", cwd=folder)
    assert "thinking" not in done.stdout + done.stderr
    assert "Passed over README.txt" in done.stderr
    assert (folder / "pages/grades.csv").read_text() == done.stdout
    return folder / "pages", {
        row["student"]: row for row in csv.DictReader(io.StringIO(done.stdout))
    }


@pytest.mark.slow
def test_each_student_has_one_row_and_one_page(marked):
    pages, rows = marked
    statuses = {"Zoë Roe": "ok", "second": "partial", "'=1+1": "ok", "two": "ambiguous"}
    statuses |= dict.fromkeys([MARKUP, "syntax", "essay"], "error")
    assert {name: row["status"] for name, row in rows.items()} == statuses
    assert len(list(pages.glob("*.html"))) == len(rows)
    assert "syntax.py, line 1: SyntaxError" in rows["syntax"]["error"]
    assert rows["two"]["note"] == TWO_FILES
    assert "report.pdf" in rows["essay"]["error"]


@pytest.mark.slow
def test_plain_minimax_gets_full_marks(marked):
    row = marked[1]["Zoë Roe"]
    assert (row["optimal_move_rate"], row["exact"], row["thrown_win_rate"]) == (
        "1.0",
        "True",
        "0.0",
    )


@pytest.mark.slow
def test_the_positions_that_work_get_credit(marked, tree):
    row, boards = marked[1]["second"], [position.board for position in tree.open_positions]
    right = [set(plain.moves(board)[1:2]) & set(plain.optimal_moves(board)) for board in boards]
    assert float(row["optimal_move_rate"]) == pytest.approx(sum(map(len, right)) / len(boards))
    assert "second.py, line 3: IndexError" in row["error"]
    assert "It answered 4,298 of the 4,520" in row["error"]


@pytest.mark.slow
def test_a_page_shows_boards_and_keeps_text_as_text(marked, browser):
    page = browser.new_page(viewport={"width": 360, "height": 740}, offline=True)
    page.goto((marked[0] / "_1_1.html").as_uri())
    game = ["x........", "xo.......", "xo.x.....", "xoox.....", "xoox..x.."]
    labels = [
        board.get_attribute("aria-label").split()[2][:9] for board in page.locator(".board").all()
    ]
    assert labels[:5] == game
    first = page.locator(".mistakes .board").first.locator("span").all_inner_texts()
    assert [at for at in range(9) if first[at] == "✓"] == plain.optimal_moves(labels[5])
    assert first.index("?") == plain.moves(labels[5])[0]
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.goto(next(marked[0].glob("_img*")).as_uri())
    assert page.inner_text("h1") == MARKUP
    assert (page.locator("img").count(), MARKUP in page.inner_text(".error")) == (0, True)
    page.close()


@pytest.mark.slow
def test_a_slow_agent_is_told_how_far_it_got_through_an_adapter_of_the_teachers(tmp_path):
    slow = "def pick(board, mark):\n  while board.count(' ') > 2: pass\n  return board.index(' ')"
    adapter = (
        "def move(m, at): return m.pick([c.upper().strip('.') or ' ' for c in at.board], at.mover)"
    )
    put(tmp_path, {"slow.py": slow, "adapter.py": adapter})
    done = noughts(
        "grade", "slow.py", "--adapter", "adapter.py", "--timeout", "3", "--json", cwd=tmp_path
    )
    card = json.loads(done.stdout)
    assert "slow.py, line 2: it timed out" in card["error"]
    assert card["answered_rate"] == (222 + 696) / 4520


@pytest.mark.slow
def test_a_hang_in_the_last_ply_leaves_the_others_their_credit(tmp_path):
    put(
        tmp_path,
        {"hangs.py": "def move(at):\n  while len(at.legal) == 1: pass\n  return at.legal[0]"},
    )
    done = noughts("grade", "hangs.py", "--timeout", "6", "--json", cwd=tmp_path, status=2)
    assert json.loads(done.stdout)["answered_rate"] == (4520 - 222) / 4520


@pytest.mark.slow
def test_one_faulty_file_gets_its_grade_and_an_error(tmp_path):
    put(tmp_path, {"centre.py": "def move(position): return 4"})
    done = noughts("grade", "centre.py", cwd=tmp_path, status=2)
    assert "optimal moves" in done.stdout
    assert "on the board ....x....: centre.py: it played 4, which is not legal" in done.stderr
