"""What a teacher types in grades.csv outlasts a regrade, and the rest of a run."""

import csv

import pytest

from noughts.classroom import batch
from noughts.classroom.assignment import Assignment
from noughts.classroom.batch import Batch, Job
from noughts.classroom.gradebook import Gradebook
from noughts.classroom.marking import Mark

ASSIGNMENT = Assignment(rubric={"optimal_move_rate": 100})


@pytest.fixture(autouse=True)
def plain_pages(monkeypatch):
    monkeypatch.setattr(batch, "student_page", lambda mark, assignment: "A page.")


def mark(one_batch, status="ok", **points):
    rows = [
        {"student": name, "id": name, "points": n, "status": status} for name, n in points.items()
    ]
    one_batch.mark([Job(row["student"], row["id"], lambda row=row: Mark(row)) for row in rows])
    return one_batch


def grade(folder, status="ok", **points):
    return mark(Batch(ASSIGNMENT, folder), status, **points)


def column(file, name):
    with file.open(encoding="utf-8-sig", newline="") as text:
        return [row[name] for row in csv.DictReader(text)]


def retype(folder, old, new):
    text = (folder / "grades.csv").read_text()
    assert text.count(old) == 1
    (folder / "grades.csv").write_text(text.replace(old, new))


@pytest.mark.parametrize("typed", ["55", "=40+15"])
def test_a_regrade_keeps_typed_points_until_their_cell_is_emptied(tmp_path, capsys, typed):
    grade(tmp_path, ann=40.0, bo=41.0)
    retype(tmp_path, "40.0", typed)
    # A spreadsheet drops the ".0", which is no edit.
    retype(tmp_path, "41.0", "41")
    for _ in range(2):
        grade(tmp_path, ann=45.0, bo=46.0)
        assert column(tmp_path / "grades.csv", "points") == [typed, "46.0"]
        assert f"ann keeps your points, {typed}. The rubric gives 45.0." in capsys.readouterr().err
    retype(tmp_path, typed, "")
    grade(tmp_path, ann=47.0)
    assert column(tmp_path / "grades.csv", "points") == ["47.0", "46.0"]


def test_typed_points_decide_a_student_in_doubt(tmp_path):
    export = tmp_path / "export.csv"
    export.write_text("Student,ID,SIS Login ID,Lab (55)\nAnn,1,ann,\nBo,2,bo,\n")
    out = tmp_path / "marks"
    grade(out, "incomplete", ann=40.0, bo=41.0)
    retype(out, "40.0", "55")
    regraded = grade(out, "incomplete", ann=40.0, bo=41.0)
    sentences = regraded.fill_in(Gradebook("canvas", export, None))
    assert column(out / "canvas.csv", "Lab (55)") == ["55", ""]
    assert sentences[-1] == "Left for you to decide, after reading the note: bo."


def test_an_edit_saved_during_a_run_is_kept(tmp_path):
    running = grade(tmp_path, ann=40.0)
    header, row = (tmp_path / "grades.csv").read_text().splitlines()
    (tmp_path / "grades.csv").write_text(f"{header},viva\n{row},good\n")
    mark(running, bo=41.0)
    assert column(tmp_path / "grades.csv", "viva") == ["good", ""]

    (tmp_path / "grades.csv").unlink()
    mark(running, cy=42.0)
    assert column(tmp_path / "grades.csv", "student") == ["ann", "bo", "cy"]
