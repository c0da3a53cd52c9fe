"""Filling in the sheets that Canvas, Moodle and Blackboard export."""

import csv
import io

import pytest

from noughts.classroom.gradebook import Gradebook
from noughts.support.errors import NoughtsError

CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,Lab 1 (55),Lab 2 (56),Current Score
,,,,,,Manual Posting,
    Points Possible,,,,,5.00,10.00,(read only)
"Able, Ann",101,007,aable,A,4.00,,80.00
"Lee, Jo",102,101,jlee1,A,,3.00,
"Lee, Jo",103,,jlee2,B,,,
"Roe, Zoë",104,,zroe,B,,EX,
"""
WORKSHEET = """Identifier,Full name,Email address,Status,Group,Grade,Maximum Grade,Feedback comments
Participant 201,Ann Able,ann@example.edu,Submitted,Reds,,10.00,Good
Participant 202,Bo Baker,bo@example.edu,Submitted,Blues,,10.00,
Participant 203,Cy Cole,cy@example.edu,Submitted,Blues,,10.00,
"""
MOODLE = """First name,Last name,ID number,Email address,Assignment: Lab (Real),Course total (Real)
Ann,Able,202,ann@example.edu,-,-
Bo,Baker,201,bo@example.edu,-,-
Jo,Lee,,jo1@example.edu,-,-
Jo,Lee,,jo2@example.edu,-,-
"""
BLACKBOARD = (
    "Last Name\tFirst Name\tUsername\tTotal [Total Pts: up to 20 Score] |7\t"
    "Lab [Total Pts: 20 Score] |8\r\nRoe\tZoë\tzroe\t\tNeeds Grading\r\nDer\tAl\talder\t\t\r\n"
)


def mark(student, number, points, status="ok"):
    return {"student": student, "id": number, "points": points, "status": status, "note": ""}


@pytest.fixture
def fill(tmp_path):
    """The filled sheet's text, and the sentences."""

    def fill(platform, sheet, marks, column=None, encoding="utf-8"):
        original = tmp_path / "export.csv"
        original.write_bytes(sheet.encode(encoding))
        said = Gradebook(platform, original, column).fill(marks, tmp_path / "out", 10)
        assert original.read_bytes() == sheet.encode(encoding)
        return (tmp_path / f"out/{platform}.csv").read_bytes().decode("utf-8-sig"), said

    return fill


def column_of(text, name):
    return [row[name] for row in csv.DictReader(io.StringIO(text))]


def test_canvas_is_filled_by_id_and_all_else_is_kept(fill):
    marks = [
        mark("ableann", "101", 20 / 3),
        mark("leejo", "102", 10.0, "partial"),
        mark("roezoë", "104", 1.0),
        mark("leejo (999)", "999", 2.0),
    ]
    text, said = fill("canvas", CANVAS, marks, "lab 2")
    assert text == CANVAS.replace("4.00,,", "4.00,6.67,").replace("3.00", "10")
    assert said[0].endswith("has points for 2 of 4 students in 'Lab 2 (56)'.")
    assert said[1:] == [
        "Not on the sheet, so enter by hand: leejo (999).",
        "On the sheet with no hand-in matched, and left as they were: Jo Lee.",
        "Excused on the sheet, and left so: roezoë.",
        "Had other points on the sheet, which were replaced: leejo (3.00).",
        "Filled in, but look at the status before you upload: leejo (partial).",
    ]


def test_a_name_counts_only_when_it_is_unique(fill):
    marks = [mark("Zoe Roe", "", "1.5"), mark("Jo Lee", "", 2), mark("aable", "", None)]
    text, said = fill("canvas", CANVAS, marks, "Lab 1 (55)")
    assert column_of(text, "Lab 1 (55)")[2:] == ["4.00", "", "", "1.5"]
    assert "Could be more than one student, so enter by hand: Jo Lee." in said
    assert "Matched by name, and not by id: Zoe Roe." in said
    assert "Given no points, and left as they were: aable." in said
    assert said[1].startswith("The sheet has 5 points possible, but full marks are 10.")


def test_the_schools_id_counts_but_not_against_the_name(fill):
    marks = [mark("A. Able", "7", 1), mark("Jo Lee", "101", 2), mark("Zoë Roe", "103", 3)]
    text, said = fill("canvas", CANVAS, marks, "Lab 1")
    assert column_of(text, "Lab 1 (55)")[2:] == ["1", "2", "", ""]
    assert "Could be more than one student, so enter by hand: Zoë Roe." in said


def test_two_hand_ins_for_one_student_fill_nothing(fill):
    text, _ = fill("canvas", CANVAS, [mark("a", "101", 1), mark("b", "aable", 2)], "Lab 2")
    assert text == CANVAS


def test_canvas_keeps_semicolons_and_decimal_commas(fill):
    sheet = "Student;ID;Lab (5)\r\n    Points Possible;;10,00\r\nAble, Ann;101;\r\n"
    text, said = fill("canvas", sheet, [mark("ableann", "101", 7.5)], encoding="utf-8-sig")
    assert (text, len(said)) == (sheet.replace("101;", "101;7,5"), 1)


def test_moodles_worksheet_is_filled_by_identifier(fill):
    text, _ = fill("moodle", WORKSHEET, [mark("Participant", "202", 0.0)])
    assert text == WORKSHEET.replace("Blues,,", "Blues,0,", 1)


def test_a_moodle_teams_points_go_to_its_members(fill):
    text, _ = fill("moodle", WORKSHEET, [mark("Blues", "201", 4)])
    assert column_of(text, "Grade") == ["", "4", "4"]


def test_moodles_export_is_filled_by_name(fill):
    marks = [mark("Ann Able", "201", 1), mark("Bo Baker", "202", 2), mark("Jo Lee", "203", 3)]
    text, _ = fill("moodle", MOODLE, marks)
    assert column_of(text, "Assignment: Lab (Real)") == ["1", "2", "-", "-"]


def test_blackboards_xls_becomes_a_quoted_csv(fill):
    text, said = fill("blackboard", BLACKBOARD, [mark("zroe", "zroe", 9.5)], encoding="utf-16")
    assert text.splitlines()[1:] == ['"Roe","Zoë","zroe","","9.5"', '"Der","Al","alder","",""']
    assert "20 points possible" in said[1]


@pytest.mark.parametrize(
    ("platform", "sheet", "column", "message"),
    [
        ("canvas", CANVAS, None, r"--column with one of: 'Lab 1 \(55\)', 'Lab 2 \(56\)'\.$"),
        ("canvas", CANVAS, "Current Score", "no column 'Current Score' to fill"),
        ("canvas", "Student,ID\nAnn,1\n", None, "Create the assignment"),
        ("canvas", "Student,ID,Lab (1)\n", None, "lists no student"),
        ("canvas", WORKSHEET, None, "no columns Student and ID"),
        ("moodle", CANVAS, None, "no column Identifier"),
        ("blackboard", "PK\x03\x04", None, "is a workbook"),
    ],
)
def test_a_sheet_that_will_not_do_is_refused(fill, platform, sheet, column, message):
    with pytest.raises(NoughtsError, match=message):
        fill(platform, sheet, [], column)


def test_the_original_is_never_replaced(tmp_path):
    (tmp_path / "moodle.csv").write_text(WORKSHEET)
    with pytest.raises(NoughtsError, match="would replace"):
        Gradebook("moodle", tmp_path / "moodle.csv", None).fill([], tmp_path, 10)
