"""grades.csv loses nothing to a regrade, a late batch or a spreadsheet."""

import csv
import io

import pytest

from noughts.classroom.grades_file import GradesFile, as_csv
from noughts.support.errors import NoughtsError

COLUMNS = ("student", "id", "points", "status", "agent", "worst_case_x", "note")
HEADER = ",".join(COLUMNS)
EARLIER = (
    "agent,status,optimal_move_rate,worst_case_x,worst_case_o,win_rate_x,win_rate_o,loss_rate_x,"
    "loss_rate_o,missed_win_rate,missed_block_rate,illegal_pick_rate,worst_game_x,worst_game_o,"
    "error,student,exact,answered_rate,thrown_win_rate,costly_missed_block_rate,note"
)


def row(student, number="", points=1, **others):
    return {"student": student, "id": number, "points": points, "status": "ok", **others}


def batch(folder, *rows):
    grades = GradesFile(folder, COLUMNS)
    for one in rows:
        grades.put(one)
    return grades


def marks(grades):
    return [(one["student"], one["id"], one["points"]) for one in grades.rows()]


def test_each_row_is_on_disk_at_once(tmp_path):
    ann = row("Ann", "1", 9.5, worst_case_x=-1, note=None, unknown=3)
    batch(tmp_path / "out", ann)
    assert [file.name for file in (tmp_path / "out").iterdir()] == ["grades.csv"]
    text = (tmp_path / "out/grades.csv").read_text()
    assert text == as_csv([ann], COLUMNS) == f"{HEADER}\nAnn,1,9.5,ok,,-1,\n"


def test_a_regrade_replaces_by_id_or_else_by_name(tmp_path):
    batch(tmp_path, row("Ann", "1", note="Old."), row("bo"), row("Cy", "3"))
    grades = batch(tmp_path, row("Di", "4"), row("bo", points=2), row("Ann Able", "1", 3))
    expected = [("Ann Able", "1", "3"), ("bo", "", "2"), ("Cy", "3", "1"), ("Di", "4", "1")]
    assert marks(grades) == expected
    assert grades.rows()[0]["note"] == ""


def test_a_namesake_in_a_later_batch_gets_a_row_and_a_page_of_their_own(tmp_path):
    batch(tmp_path, row("Lee", "1"))
    batch(tmp_path, row("Lee", "2", 2))
    grades = batch(tmp_path, row("Lee (1)", "1", 3))
    assert marks(grades) == [("Lee", "1", "3"), ("Lee (2)", "2", "2")]
    assert [grades.page_name(row("Lee", number)) for number in "12"] == ["Lee.html", "Lee _2_.html"]


def test_formulas_are_escaped_once_and_the_teachers_are_left(tmp_path):
    path = tmp_path / "grades.csv"
    path.write_text(f"{HEADER},total\n'=1+1,,1,ok,,-1,,=C2*2\n@bo,,=1+2,ok,,0,,\n,,=SUM(C2:C3)\n")
    for _ in range(2):
        grades = batch(tmp_path, row("=1+1", points=2, note="-x\x1b\udce9", worst_case_x=-1))
    assert path.read_text().splitlines()[1:] == [
        "'=1+1,,2,ok,,-1,'-x\\x1b\\udce9,=C2*2",
        "'@bo,,=1+2,ok,,0,,",
        ",,=SUM(C2:C3),,,,,",
    ]
    assert [one["student"] for one in grades.rows()] == ["=1+1", "@bo"]
    assert as_csv(grades.rows()[:1], COLUMNS).endswith("'=1+1,,2,ok,,-1,'-x\\x1b\\udce9\n")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_a_spreadsheet_saved_keeps_its_form(tmp_path, encoding):
    lines = [
        "Week 1",
        "student;id;points;status;Comment;agent;worst_case_x;note;;Comment",
        'Zoë;7;8,5;ok;"good;\nreally";a.py;-1;;x;=C3',
        "Bo;1,23457E+11;2,25;ok;1,5;;;;;",
        "42;;1;ok;;;;;;",
    ]
    path = tmp_path / "grades.csv"
    path.write_bytes("".join(f"{line}\r\n" for line in lines).encode(encoding))
    assert marks(batch(tmp_path))[0] == ("Zoë", "7", "8.5")
    batch(tmp_path, row("Zoë", "007", 9.5), row("Bo", "123456789012"), row("0042", points=2))
    lines[2:] = [
        'Zoë;007;9,5;ok;"good;\nreally";;;;x;=C3',
        "Bo;123456789012;1;ok;1,5;;;;;",
        "0042;;2;ok;;;;;;",
    ]
    assert path.read_bytes() == "".join(f"{line}\r\n" for line in lines).encode(encoding)


def test_ids_that_differ_in_their_zeros_are_two_students(tmp_path):
    batch(tmp_path, row("a", "7"), row("b", "007"))
    assert marks(batch(tmp_path, row("b", "007", 2))) == [("a", "7", "1"), ("b", "007", "2")]


def earlier_file(folder, own_value):
    text = io.StringIO()
    writer = csv.DictWriter(text, [*EARLIER.split(","), "points"])
    writer.writeheader()
    for agent, student in [("hw/Lee_1_assignsubmission_file_/a.py", "Lee"), ("hw/x.py", "jd7")]:
        cells = {"agent": agent, "student": student, "status": "ok", "exact": True}
        writer.writerow(cells | {"points": own_value})
    (folder / "grades.csv").write_text(text.getvalue(), newline="")


def test_a_file_from_the_release_without_ids_is_carried_on(tmp_path):
    earlier_file(tmp_path, "A")
    grades = batch(tmp_path, row("Lee", "2", 2), row("jd7", "jd7", 3))
    assert marks(grades) == [("Lee", "1", ""), ("jd7", "jd7", "3"), ("Lee (2)", "2", "2")]
    assert [one["points (yours)"] for one in grades.rows()] == ["A", "A", ""]
    assert [one["exact"] for one in grades.rows()] == ["True", "", ""]
    assert (tmp_path / "grades.csv").read_text().startswith(HEADER)


def test_columns_that_a_formula_refers_to_stay_where_they_are(tmp_path):
    earlier_file(tmp_path, "=C2*10")
    batch(tmp_path, row("Lee", "1"))
    batch(tmp_path, row("Lee", "1"))
    assert (tmp_path / "grades.csv").read_text().startswith(f"{EARLIER},points (yours),id,points\n")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (f"{HEADER}\nZoë,1,1,ok\n".encode("cp1252"), "line 2: the text is not Unicode"),
        (b"name,mark\nAnn,9\n", "no columns student and status"),
        (f"{HEADER},Points\n".encode(), "two columns called points"),
        (f'{HEADER}\n"Ann,1\nBo,2\n'.encode(), "line 2: a cell's quotation marks"),
    ],
)
def test_a_file_that_cannot_be_merged_is_refused_and_left(tmp_path, data, message):
    (tmp_path / "grades.csv").write_bytes(data)
    with pytest.raises(NoughtsError, match=message):
        GradesFile(tmp_path, COLUMNS)
    assert (tmp_path / "grades.csv").read_bytes() == data


def test_pages_have_safe_names_that_outlast_a_sort(tmp_path):
    students = ["Zoë Roe", "zoë roe", "=1+1", "../x", "..?x", "NUL", "𠮷" * 90, "𠮷" * 91]
    grades = batch(tmp_path, *map(row, students))
    pages = [grades.page_name(row(student)) for student in students]
    plain = ["Zoë Roe", "zoë roe_2", "_1_1", "___x", "___x_2", "NUL_", "𠮷" * 45, "𠮷" * 45 + "_2"]
    assert pages == [f"{stem}.html" for stem in plain]
    header, *lines = (tmp_path / "grades.csv").read_text("utf-8").splitlines()
    (tmp_path / "grades.csv").write_text("\n".join([header, *reversed(lines)]), "utf-8")
    later = GradesFile(tmp_path, COLUMNS)
    assert later.page_name(row("ZOË ROE")) == "ZOË ROE_3.html"
    assert [later.page_name(row(student)) for student in students] == pages
    assert len(later.rows()) == len(students)
