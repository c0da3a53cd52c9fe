"""`--out` replaces only what Noughts wrote."""

import os

import pytest

from in_process import command, refusal
from noughts.classroom.pages import PAGES
from noughts.cli.recognising import SUBMISSION, is_our_games_file
from noughts.games.record import GameRecord
from noughts.support.errors import NoughtsError
from noughts.support.overwriting import require_replaceable
from support import ROOT, posix_only

FIRST = "def move(position): return position.legal[0]\n"
LAST = "def move(position): return position.legal[-1]\n"
GAME = GameRecord(("4", "0"), "tictactoe", "é # a", "b", "x", "o crashed", "trace\n", 2).line()


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "class").mkdir()
    (tmp_path / "class/ann.py").write_text(FIRST)
    (tmp_path / "class/bo.py").write_text(LAST)
    (tmp_path / "lab.yaml").write_text("rubric: {optimal_move_rate: 100}")
    (tmp_path / "export.csv").write_text(
        "Student,ID,SIS User ID,SIS Login ID,Section,Lab (55)\nrandom,101,,,A,\n"
    )
    return tmp_path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


FILLING = "--assignment lab.yaml --gradebook canvas --sheet export.csv"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "files"),
    [
        ("match random perfect --games 2 --out games.txt", ["games.txt"]),
        ("tournament random perfect --games 2 --out games.txt", ["games.txt"]),
        ("submission champion --out bot.cpp", ["bot.cpp"]),
        ("tournament class --games 2 --out cup", ["cup/games.txt", "cup/tournament.html"]),
        (f"grade random perfect --out marks {FILLING}", ["marks/perfect.html", "marks/canvas.csv"]),
    ],
)
def test_a_command_replaces_its_own_files_and_others_only_by_force(folder, line, files):
    for name in files:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("By hand.\n")
    command(*line.split(), "--force", cwd=folder)
    written = contents(folder)
    for name in files:
        file = folder / name
        for users in (b"By hand.\n", written[file] + b"A note.\n"):
            file.write_bytes(users)
            before = contents(folder)
            message = refusal(*line.split(), cwd=folder)
            assert f"{file.name} is not a file that this command wrote" in message
            assert contents(folder) == before
        file.write_bytes(written[file])
    command(*line.split(), cwd=folder)
    assert contents(folder) == written


@pytest.mark.parametrize("agents", ["class", "class/ann.py class/bo.py"])
def test_a_class_is_refused_before_anybody_is_graded(folder, agents):
    (folder / "marks").mkdir()
    (folder / "marks/bo.html").write_text("<p>My own remarks.</p>")
    assert "bo.html" in refusal("grade", *agents.split(), "--out", "marks", cwd=folder)
    assert [path.name for path in (folder / "marks").iterdir()] == ["bo.html"]


@pytest.mark.parametrize(
    ("text", "is_ours"),
    [
        (GAME * 2, True),
        (GAME.replace("\n", "\r\n"), True),
        (GameRecord((), "ultimate", "a", "b", "o", "x crashed").line(), True),
        ("4 0 8\n", False),
        (f"# The best ones\n{GAME}", False),
        (GAME.replace("}\n", "} a trap\n"), False),
        (GAME.replace("}\n", ', "remark": "a trap"}\n'), False),
        ('4 0 # {"result": "x"}\n', False),
        ("\xff\x00", False),
    ],
)
def test_a_games_file_is_known_by_its_lines(folder, text, is_ours):
    (folder / "games.txt").write_bytes(text.encode("latin-1"))
    assert is_our_games_file(folder / "games.txt") == is_ours


@pytest.mark.parametrize(("kind", "name"), [(PAGES, "page.html"), (SUBMISSION, "bot.cpp")])
def test_what_the_second_release_wrote_is_known_without_a_signature(folder, kind, name):
    """The submission has had its weights and its book cut short."""
    released = ROOT / "tests/apps/unsigned" / name
    assert kind.is_ours(released)
    (folder / name).write_bytes(released.read_bytes() + b"// A note.\n")
    assert not kind.is_ours(folder / name)


def test_a_signature_shows_any_edit_but_that_of_line_endings(folder):
    page = PAGES.signed("<p>90 points</p>\n<p>Well done.</p>\n")
    (folder / "page.html").write_bytes(page.replace("\n", "\r\n").encode())
    assert PAGES.is_ours(folder / "page.html")
    (folder / "page.html").write_text(page.replace("90", "95", 1))
    assert not PAGES.is_ours(folder / "page.html")


@posix_only
def test_a_pipe_and_an_empty_file_have_nothing_to_lose(folder):
    os.mkfifo(folder / "pipe")
    (folder / "empty").touch()
    require_replaceable(folder / "pipe", is_our_games_file, force=False)
    require_replaceable(folder / "empty", is_our_games_file, force=False)
    with pytest.raises(NoughtsError, match="is a folder"):
        require_replaceable(folder / "class", is_our_games_file, force=True)
