"""Who the students in a download are, and what each one's copy holds."""

import io
import os
import pickle
import subprocess
import sys
import tempfile
import zipfile
from datetime import datetime
from pathlib import Path

import pytest

from noughts.classroom import archives
from noughts.classroom.candidates import candidates
from noughts.classroom.students import hand_ins
from noughts.support.errors import NoughtsError

METHODS = ["probabilities", "move", "evaluate"]
AGENT = "import util\ndef move(position): pass"
TABLE = "board,p0,p1,p2,p3,p4,p5,p6,p7,p8\n.........,1,0,0,0,0,0,0,0,0\n"
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs links, pipes and any name")


def put(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data if isinstance(data, bytes) else data.encode())
    return folder


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return packed.getvalue()


@pytest.fixture
def find(tmp_path):
    """Each hand-in by student, from these files as well as any already in the folder `class`."""

    def find(files, wanted=METHODS, handed="class", **options):
        put(tmp_path / "class", files)
        found = hand_ins(tmp_path / handed, tmp_path / "scratch", wanted, **options)
        assert len({one.student for one in found}) == len(found)
        return {one.student: one for one in found}

    return find


@pytest.fixture
def copied(tmp_path):
    def copied(hand_in):
        folder = Path(tempfile.mkdtemp(dir=tmp_path))
        hand_in.copy_to(folder)
        files = [file for file in folder.rglob("*") if not file.is_dir()]
        return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}

    return copied


@pytest.mark.parametrize("is_zipped", [False, True])
@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (  # Canvas
            ["doejo_101_9001_agent-1.py", "doejo_101_9002_util.py", "roemo_LATE_102_9003_agent.py"],
            {"doejo": ("101", "agent.py"), "roemo": ("102", "agent.py")},
        ),
        (  # anonymous Canvas
            ["anon_aB3xZ_9001_agent.py", "anon_aB3xZ_9002_util.py", "LATE_anon_77777_903_agent.py"],
            {"anon_aB3xZ": ("aB3xZ", "agent.py"), "anon_77777": ("77777", "agent.py")},
        ),
        (  # namesakes
            ["lee_101_9001_agent.py", "lee_102_9002_agent.py", "o_day_103_9003_agent.py"],
            {
                "lee (101)": ("101", "agent.py"),
                "lee (102)": ("102", "agent.py"),
                "o_day": ("103", "agent.py"),
            },
        ),
        (  # Moodle
            [
                "Lee_1_assignsubmission_file_/agent.py",
                "Lee_1_assignsubmission_onlinetext_/onlinetext.html",
                "Lee_2_assignsubmission_file/agent.py",
                ". Singh_3_assignsubmission_file/agent.py",
            ],
            {
                "Lee (1)": ("1", "agent.py"),
                "Lee (2)": ("2", "agent.py"),
                ". Singh": ("3", "agent.py"),
            },
        ),
        (  # Moodle without folders
            [
                "Ann Able_201_assignsubmission_file_my_agent.py",
                "Ann Able_201_assignsubmission_file_util.py",
                "Bo Baker_202_assignsubmission_file_agent.py",
            ],
            {"Ann Able": ("201", "my_agent.py"), "Bo Baker": ("202", "agent.py")},
        ),
        (  # Blackboard
            [
                "HW 1_jd7_attempt_2026-01-02-10-00-00.txt",
                "HW 1_jd7_attempt_2026-01-02-10-00-00_agent.py",
            ],
            {"jd7": ("jd7", "agent.py")},
        ),
        (
            [f"HW1_{name}_doe_attempt_2026-01-02-10-00-00_agent.py" for name in ("jo", "ja")],
            {"jo_doe": ("jo_doe", "agent.py"), "ja_doe": ("ja_doe", "agent.py")},
        ),
        (  # GitHub Classroom
            [
                f"lab-2-{user}/{name}"
                for user in ("al-b", "cy")
                for name in (".git/HEAD", "agent.py")
            ],
            {"al-b": ("al-b", "agent.py"), "cy": ("cy", "agent.py")},
        ),
        (["lab-2-submissions/lab-2-al-b/agent.py"], {"al-b": ("al-b", "agent.py")}),
        (
            ["team-a/agent.py", "team-b/agent.py"],
            {"team-a": ("", "agent.py"), "team-b": ("", "agent.py")},
        ),
        (
            ["a_agent.py", "b_agent.py", "util.py", "roster.csv", ".DS_Store"],
            {"a_agent": ("", "a_agent.py"), "b_agent": ("", "b_agent.py")},
        ),
        (  # wrappers
            [
                "assignment.yaml",
                "hw/a/src/agent.py",
                "hw/a/test_agent.py",
                "hw/a/util.py",
                "hw/b/venv/agent.py",
                "hw/b/env/pyvenv.cfg",
                "hw/b/env/bin/agent.py",
                "hw/b/my_agent.py",
            ],
            {"a": ("", "src/agent.py"), "b": ("", "my_agent.py")},
        ),
        (
            ["class/a_agent.py", "class/b_agent.py"],
            {"a_agent": ("", "a_agent.py"), "b_agent": ("", "b_agent.py")},
        ),
        (["week/hw/doejo_101_9001_agent.py"], {"doejo": ("101", "agent.py")}),
        (  # classes of one
            ["hw/Ann_7_assignsubmission_file_/project/agent.py"],
            {"Ann": ("7", "project/agent.py")},
        ),
        (["ann/agent.py", "ann/order.txt"], {"ann": ("", "agent.py")}),
        (["hw/ann/src/agent.py"], {"ann": ("", "src/agent.py")}),
    ],
)
def test_who_is_a_student(tmp_path, find, files, expected, is_zipped):
    files = {name: AGENT if "agent" in name else "" for name in files}
    (tmp_path / "class.zip").write_bytes(zipped(files))
    found = {}
    for name, hand_in in find(files, handed="class.zip" if is_zipped else "class").items():
        hand_in.copy_to(folder := tmp_path / "copies" / name)
        (file,) = candidates(folder, METHODS, None)
        found[name] = hand_in.id, file.relative_to(folder).as_posix()
        label = Path(hand_in.label_of(file.relative_to(folder)))
        assert "/".join(label.relative_to(tmp_path).parts[1:]) in files
    assert found == expected


def test_the_teachers_files_are_nobody(find, capsys):
    files = {
        "ann.py": "def pick(board): pass",
        "bo.py": "def move(board, player): return board.index(player)",
        "cy.csv": TABLE,
        "adapt.py": "def move(submission, position): pass",
        "glue.py": "def move(m, at): return m.pick(at.board)",
        "assignment.yaml": "game: tictactoe",
        "gradebook.csv": "student,mark\nann,9",
    }
    assert list(find(files, ["pick"])) == ["ann", "bo", "cy"]
    assert "Passed over gradebook.csv, which is no agent." in capsys.readouterr().err


def test_a_download_with_nobody_is_refused(find):
    with pytest.raises(NoughtsError, match=r"has no \.py"):
        find({"README.txt": ""})


def test_the_only_folder_is_one_student_and_the_doubt_is_said(find, capsys):
    assert list(find({"hw/ann.py": AGENT, "hw/bo.py": AGENT})) == ["hw"]
    assert "If it holds the class, give that folder." in capsys.readouterr().err


def test_a_loose_script_gets_its_helpers_and_data_and_nobody_elses(find, copied):
    opened = ["ann.csv", "q.npz", "data/a.txt", "cy.csv", "di.zip", "term.csv", "grades.csv"]
    files = {
        "ann.py": f"import util, bo, ed\nfrom tools.lines import ALL\nFILES = {opened}\n{AGENT}",
        "ann.csv": TABLE,
        "util.py": "import deeper\nopen('order.txt')",
        "deeper.py": "class Board:\n  def move(self, cell): pass",
        "tools/lines.py": "ALL = []",
        "order.txt": "4 0 2",
        "q.npz": zipped({"q.npy": ""}),
        "data/a.txt": "1",
        "unnamed.txt": "",
        "bo.py": "def move(position): pass",
        "cy.csv": TABLE,
        "di.zip": zipped({"agent.py": AGENT}),
        "ed/agent.py": AGENT,
        "term.csv": "Student,Total\nbo,9",
        "grades.csv": "",
    }
    found = find(files)
    assert list(found) == ["ann", "bo", "cy", "di", "ed"]
    own = {"ann.py", "ann.csv", "q.npz", "data/a.txt"}
    assert set(copied(found["ann"])) == own | {
        "util.py",
        "deeper.py",
        "order.txt",
        "tools/lines.py",
    }
    assert set(copied(found["bo"])) == {"bo.py"}


def test_only_the_latest_attempt_on_blackboard_counts(find, copied):
    files = {
        "Lab_2_al_der_attempt_2026-03-01-10-00-00_game.py": "first",
        "Lab_2_al_der_attempt_2026-03-02-10-00-00_fixed.py": "second",
        "Lab_2_al_der_attempt_2026-03-02-10-00-00.txt": "Name: Al Der (al_der)\r\nAssignment:",
        "Lab_2_al_ma_attempt_2026-03-01-11-00-00_game.py": "only",
    }
    found = find(files, due=datetime.fromisoformat("2026-03-01T23:59-05:00"))
    alder, alma = found["al_der"], found["al_ma"]
    assert copied(alder) == {"fixed.py": b"second"}
    assert (alder.late, alder.submitted) == (True, "2026-03-02T10:00:00")
    assert alder.notes == ("This is the latest of 2 attempts.",)
    assert (alma.late, alma.notes) == (False, ())
    assert find({})["al_der"].late is None


def test_canvas_tells_lateness_and_the_later_upload_counts(find, copied):
    files = {
        "doe_101_999_agent.py": "first",
        "doe_LATE_101_1000_agent-1.py": "second",
        "roe_102_901_q-1.txt": "1",
        "roe_102_902_q-2.txt": "2",
        "roe_102_903_lab-2.py": "",
        "zoe_103_text.html": "",
    }
    found = find(files, file_name="lab-2.py")
    assert {name: one.late for name, one in found.items()} == {
        "doe": True,
        "roe": False,
        "zoe": False,
    }
    assert copied(found["doe"]) == {"agent.py": b"second"}
    assert found["doe"].notes == ("A later upload of agent.py replaces doe_101_999_agent.py.",)
    assert copied(found["roe"]) == {
        "q-1.txt": b"1",
        "q-2.txt": b"2",
        "q.txt": b"2",
        "lab-2.py": b"",
    }


METADATA = """---
submission_11:
  :submitters:
  - :name: Zoë Roe
    :sid: 007
    :email: zoe@example.edu
  :created_at: 2026-03-02 04:59:30.123456000 Z
  :score: 0.0
...
submission_12:
  :submitters:
  - :name: Al Der
    :sid:
    :email: al@example.edu
  - :name: Bo Baker
    :sid: '9'
  :created_at: 2026-03-01 22:30:00.000000000 -08:00
"""


def test_gradescope_names_ids_and_times_come_from_its_metadata(find, copied):
    files = {f"export/submission_{number}/agent.py": str(number) for number in (11, 12, 13)}
    files["export/submission_metadata.yml"] = METADATA
    found = find(files, due=datetime.fromisoformat("2026-03-02T00:00-05:00"))
    assert {name: (one.id, one.late, one.submitted) for name, one in found.items()} == {
        "Zoë Roe": ("007", False, "2026-03-02T04:59:30+00:00"),
        "Al Der": ("al@example.edu", True, "2026-03-01T22:30:00-08:00"),
        "Bo Baker": ("9", True, "2026-03-01T22:30:00-08:00"),
        "submission_13": ("", None, ""),
    }
    assert copied(found["Bo Baker"]) == {"agent.py": b"12"}
    with pytest.raises(NoughtsError, match="Export the submissions again"):
        find({"export/submission_metadata.yml": "a: ["})


def test_zip_files_are_opened_and_a_broken_one_spoils_no_other(tmp_path, find, copied):
    inner = zipped({"project/agent.py": AGENT, "__MACOSX/project/._agent.py": ""})
    odd = zipped({"agent.py": AGENT}, zipfile.ZIP_BZIP2)
    put(tmp_path, {"all.zip": zipped({"a.zip": inner, "b.zip": "PK cut short", "c.zip": odd})})
    a, b, c = find({}, handed="all.zip").values()
    assert copied(pickle.loads(pickle.dumps(a))) == {"project/agent.py": AGENT.encode()}
    assert Path(a.label_of(Path("project/agent.py"))) == tmp_path / "all.zip/a.zip/project/agent.py"
    with pytest.raises(NoughtsError, match=r"b\.zip can't be unpacked"):
        copied(b)
    with pytest.raises(NoughtsError, match="other than the usual Deflate"):
        copied(c)
    with pytest.raises(NoughtsError, match=r"b\.zip can't be unpacked"):
        find({"b.zip": "PK"}, handed="class/b.zip")


def test_a_zip_of_code_becomes_a_folder_and_a_zip_of_data_stays(tmp_path, find, copied):
    model = zipped({"policy.pth": ""})
    files = {"ann/agent.py": "", "ann/model.zip": model, "ann/old.zip": zipped({"a.py": ""})}
    ann = find(files)["ann"]
    assert copied(ann) == {"agent.py": b"", "model.zip": model, "old.zip/a.py": b""}
    assert Path(ann.label_of(Path("old.zip/a.py"))) == tmp_path / "class/ann/old.zip/a.py"


def test_backslashes_part_folders_and_no_entry_lands_outside(tmp_path, find, copied):
    names = ["..\\..\\up.py", "../../over.py", "/root.py", "C:\\drive.py", "src\\agent.py"]
    inner = zipped(dict.fromkeys(names, ""))
    put(tmp_path, {"all.zip": zipped({"hw\\ann\\a.zip": inner, "hw\\bo\\agent.py": ""})})
    found = find({}, handed="all.zip")
    assert set(copied(found["ann"])) == {"up.py", "over.py", "root.py", "drive.py", "src/agent.py"}
    assert set(copied(found["bo"])) == {"agent.py"}


@pytest.mark.parametrize(
    ("limit", "value", "message"),
    [("MAX_BYTES", 25_000, "unpacks to over"), ("MAX_FILES", 5, "over 5 files")],
)
def test_limits_are_totals_over_nested_zips_and_come_before_unpacking(
    tmp_path, find, copied, monkeypatch, limit, value, message
):
    monkeypatch.setattr(archives, limit, value)
    part = zipped({"agent.py": "#" * 10_000})
    found = find({"ann.zip": zipped({f"{n}.zip": part for n in range(3)}), "bo.zip": part})
    with pytest.raises(NoughtsError, match=message):
        found["ann"].copy_to(tmp_path / "copy")
    assert not list((tmp_path / "copy").iterdir())
    assert list(copied(found["bo"])) == ["agent.py"]


@on_linux
def test_links_bring_in_nothing_from_outside_and_pipes_are_not_opened(tmp_path, find, copied):
    folder = put(tmp_path / "class", {"ann/agent.py": "ann's", "bo/agent.py": "bo's"})
    (folder / "ann/alias.py").symlink_to("agent.py")
    (folder / "ann/copy.py").symlink_to("../bo/agent.py")
    (folder / "ann/all").symlink_to("..")
    (folder / "ann/loop").symlink_to("loop")
    (folder / "cy").symlink_to("bo")
    (folder / "di.py").symlink_to("bo/agent.py")
    os.mkfifo(folder / "bo/pipe.py")
    os.mkfifo(folder / "pipe.csv")
    found = find({})
    assert copied(found["ann"]) == {"agent.py": b"ann's", "alias.py": b"ann's"}
    assert "ann/all, ann/copy.py, ann/loop" in found["ann"].notes[0]
    assert copied(found["bo"]) == {"agent.py": b"bo's"}
    for name in ("cy", "di"):
        with pytest.raises(NoughtsError, match="only links"):
            copied(found[name])


@pytest.mark.parametrize("out", [".", "class", "class/pages", "class/marks/week 1", "class/ann"])
def test_our_results_hide_nobody_and_are_nobody(tmp_path, find, copied, out):
    files = {"ann/agent.py": AGENT, "bo.py": AGENT, "cy_101_text.html": "", "essay/a.pdf": ""}
    (tmp_path / out).mkdir(parents=True, exist_ok=True)
    assert list(find(files, out=tmp_path / out)) == ["ann", "bo", "cy", "essay"]
    put(tmp_path / out, {"grades.csv": "student,id", "bo.html": "", "canvas.csv": "Student,ID"})
    found = find({}, out=tmp_path / out)
    assert list(found) == list(find({})) == ["ann", "bo", "cy", "essay"]
    assert list(copied(found["ann"])) == ["agent.py"]


@on_linux
def test_any_folder_name_gets_a_row_and_stays_text(find, copied):
    names = [os.fsdecode(b"Zo\xe9"), "é" * 127 + "x", "a\x1b[2J\nb", "a\\x1b[2J\\nb"]
    found = find({f"{name}/agent.py": AGENT for name in names})
    assert set(found) == {"Zo\\xe9", names[1], names[3], f"{names[3]} (2)"}
    for hand_in in found.values():
        assert (hand_in.label + hand_in.label_of(Path("agent.py"))).isprintable()
        assert list(copied(hand_in)) == ["agent.py"]


def test_an_empty_folder_is_a_student(tmp_path, find, copied):
    (tmp_path / "class/bo").mkdir(parents=True)
    assert copied(find({"ann/agent.py": AGENT})["bo"]) == {}


@pytest.mark.slow
def test_a_light_install_is_enough():
    code = (
        "import sys\n"
        "from noughts.classroom import candidates, gradebook, grades_file, students\n"
        "heavy = {'pandas', 'numba', 'torch', 'scipy', 'dvc', 'mlflow'} & set(sys.modules)\n"
        "assert not heavy, heavy"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
