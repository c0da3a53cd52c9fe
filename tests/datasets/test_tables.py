"""Each table format, clean and as people save it, and with rows that break the rules."""

import io

import numpy as np
import pandas as pd
import pytest

import data_samples as samples
import plain_tictactoe as plain
from data_samples import TABLES, text
from noughts.datasets import classic_files, enumeration
from noughts.datasets.games import GamesDataset
from noughts.datasets.labelled import LabelledDataset
from noughts.datasets.readers import text as limits
from noughts.datasets.readers.options import ReadOptions
from noughts.datasets.readers.read import read_data
from noughts.datasets.table_games import play_games
from noughts.support.errors import NoughtsError
from support import builtin, noughts, noughts_json


def through_pandas(header, rows, /, **options):
    return pd.DataFrame(rows, columns=header).to_csv(**options)


def as_floats(header, rows):
    return text(header, [[c + ".0" if c.lstrip("-").isdigit() else c for c in r] for r in rows])


def quoted(header, rows):
    return text(header and [f'"{c}"' for c in header], [[f'"{c}"' for c in row] for row in rows])


def with_blank_rows(header, rows):
    return text(header, [[""], *rows[:2], [""] * len(rows[0]), [" "], *rows[2:], [""]])


SAVED = {
    "clean": text,
    "spaces": lambda *table: text(*table, "  "),
    "tabs": lambda *table: text(*table, "\t"),
    "semicolons and decimal commas": lambda *table: text(*table, ";").replace(".", ","),
    "comma and space": lambda *table: text(*table, ", "),
    "upper case": lambda *table: text(*table).upper(),
    "BOM": lambda *table: text(*table).encode("utf-8-sig"),
    "UTF-16": lambda *table: text(*table).encode("utf-16"),
    "UTF-16 with no BOM": lambda *table: text(*table).encode("utf-16-be"),
    "CRLF": lambda *table: text(*table).replace("\n", "\r\n"),
    "CR": lambda *table: text(*table).replace("\n", "\r"),
    "blank rows": with_blank_rows,
    "a title": lambda *table: f"Résultats, de 2024\n\n{text(*table)}".encode("cp1252"),
    "trailing commas": lambda *table: text(*table).replace("\n", ",,\n"),
    "quoted": quoted,
    "1.0": as_floats,
    "pandas": through_pandas,
    "pandas with no index": lambda *table: through_pandas(*table, index=False),
    "pandas with no header": lambda *table: through_pandas(*table, header=False),
    "pandas with spaces": lambda *table: through_pandas(*table, sep=" "),
    "pandas twice": lambda *table: pd.read_csv(
        io.StringIO(through_pandas(*table)), dtype=str
    ).to_csv(),
    "one quoted column": lambda *table: "".join(
        f'"{line}"\n' for line in text(*table, " ").splitlines()
    ),
    "long comments": lambda *table: "# a comment\n" * 1500 + text(*table),
    "reordered": lambda header, rows: (
        pd.DataFrame(rows, columns=header).sample(frac=1, axis=1, random_state=1).to_csv()
    ),
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("name", TABLES)
def test_a_file_as_people_save_it_gives_the_same(read, name, saved):
    header, rows, expected = TABLES[name]()
    contents, findings = read(SAVED[saved](header, rows))
    assert (contents.format, findings.problems) == (name, {})
    assert contents.figures().items() >= expected.items()
    assert contents.dataset().equals(read(text(header, rows))[0].dataset())


def test_the_final_boards_are_the_ones_that_we_enumerate(read):
    boards = enumeration.tables()["reachable"].dropna(subset="result")
    rows = [[*b.replace(".", "b"), str(r == "x")] for b, r in boards[["board", "result"]].values]
    contents, _ = read(text(["won?", *"abcdefghi"], [[row[-1], *row[:-1]] for row in rows]))
    assert contents.figures() == {"rows": 958, "distinct_boards": 958, "x_wins": 626}
    assert list(contents.dataset()["board"]) == list(boards["board"])


def test_our_own_files_come_back_as_the_rows_that_made_them(read):
    played = play_games(builtin("random"), GamesDataset(source="", games=99), 1)
    columns = ["ply", "board", "mover", "move", "winner"]
    won = played[(played["winner"] == 2) & (played["ply"] > 0)]
    found = read(classic_files.moves(played, 2))[0].dataset()
    assert found[columns].values.tolist() == won[columns].values.tolist()
    for boards in ("all", "reachable"):
        settings = LabelledDataset(
            kind="labelled", source="models/heuristic_classic", boards=boards
        )
        rows = settings.label(builtin("heuristic_classic"))
        contents, findings = read(classic_files.labelled(rows))
        assert contents.dataset().values.tolist() == rows.values.tolist()
        assert len(findings.notes) == 1
    contents, findings = read(classic_files.states())
    assert (contents.rows, *map(len, findings.notes.values())) == (5889, 5889 - 5477)


@pytest.mark.parametrize(
    ("name", "row", "column", "cell", "message"),
    [
        ("states", 0, 9, "1", "the result is not the board's"),
        ("states", 5, 3, "7", "column 4 holds '7', and should be a mark ('1' for X, '2' for O"),
        ("states", 0, 3, "", "column 4 is empty"),
        ("states", 3, 9, "0,0", "has 11 cells, not 10"),
        ("values", 2, 0, "111110000", "no game reaches this board"),
        ("values", 2, 1, "-2", "the game is not over"),
        ("values", 2, 2, "nan", "should be a number"),
        ("moves", 0, 1, "2", "MoveNr is not the number of marks"),
        ("moves", 0, 20, "-1", "only one of move_I and move_J"),
        ("endgame", 4, 9, "maybe", "should be positive, negative"),
        ("labelled", 1, 9, str(samples.games("tictactoe")[0][0][0]), "a cell that is taken"),
        ("positions", 0, 0, "2", "no game reaches this board"),
    ],
)
def test_a_bad_row_is_reported_by_its_line(read, name, row, column, cell, message):
    header, rows, _ = TABLES[name]()
    rows[row][column] = cell
    contents, findings = read("A title\n\n" + text(header, rows))
    ((found, lines),) = findings.problems.items()
    assert message in found
    assert lines == [row + 3 + bool(header)]
    assert contents.rows == len(rows) - 1


def test_any_change_to_a_final_board_is_either_sound_or_reported(read):
    header, rows, _ = samples.endgame()
    known = enumeration.tables()["reachable"].dropna(subset="result")
    sound = set(zip(known["board"], known["result"] == "x", strict=True))
    rng = np.random.default_rng(1)
    rows = [list(row) for row in rows * 20]
    for row in rows:
        row[rng.integers(9)] = "xob"[rng.integers(3)]
    wrong = [
        line
        for line, row in enumerate(rows, start=2)
        if ("".join(row[:9]).replace("b", "."), row[9] == "positive") not in sound
    ]
    findings = read(text(header, rows))[1]
    reported = [line for lines in findings.problems.values() for line in lines]
    assert sorted(reported) == wrong != []


def test_moves_in_the_wild_are_kept_and_noted(read):
    header, rows, _ = samples.moves()
    rows = rows[:-1]
    rows[-1][20:22] = ["-1", "-1"]
    contents, findings = read(text(header, rows))
    assert (contents.rows, len(contents.dataset())) == (len(rows), len(rows) - 1)
    assert (findings.problems, list(findings.notes.values())) == ({}, [[len(rows) + 1]] * 2)


def test_a_row_from_another_game_is_reported(read):
    header, rows, _ = samples.moves()
    rows[1][1:] = next(row for row in reversed(rows) if row[1] == "2")[1:]
    assert read(text(header, rows))[1].problems["this board does not follow from the row before"]


def test_ambiguous_rows_say_which_option_settles_it(read):
    with pytest.raises(NoughtsError, match=r"`states` or `labelled`.*--format"):
        read("0 0 0 0 1 0 0 0 0 0\n")
    assert read("0 0 0 0 1 0 0 0 0 0\n", format="labelled")[0].dataset()["move"].tolist() == [0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("name,age\nAda,36\n", "has no rows of marks or moves"),
        (b"PK\x03\x04\x00\x00\x01", "is not text"),
        ("[" * 100_000, "nested too deeply"),
        ('{"matchData": {"states": [{"field": "1,2"}]}}', "81 integers"),
        ("4 " * 60_000, "100,000 characters"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_is_no_data_is_refused(read, content, message):
    with pytest.raises(NoughtsError, match=message):
        read(content)


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(limits.MAX_BYTES + 1)
    with pytest.raises(NoughtsError, match="larger than 1,000 MB"):
        read_data(tmp_path / "huge", ReadOptions())


@pytest.mark.slow
def test_inspect(tmp_path):
    header, rows, expected = samples.endgame()
    rows.append([*"xxxxxxxxx", "positive"])
    (tmp_path / "a.csv").write_text(text(header, rows))
    assert "a.csv, line 14: no game" in noughts("inspect", "a.csv", cwd=tmp_path, status=2).stderr
    found = noughts_json("inspect", "a.csv", "--skip-bad", cwd=tmp_path)
    assert found.items() >= {"format": "endgame", **expected}.items()
    assert found["problems"][0]["lines"] == [14]


@pytest.mark.slow
def test_an_exported_table_is_data_too(read, tmp_path):
    exported = noughts("export", "perfect", cwd=tmp_path).stdout
    contents, _ = read(exported)
    moves = (pd.read_csv(io.StringIO(exported), index_col=0) > 0).sum().sum()
    assert (contents.format, contents.rows, len(contents.dataset())) == ("table", 4520, moves)


@pytest.mark.parametrize(
    "first", ["0,0,1,0,-1", "0;0;0;0;0;0;0;0;0;4", "#N/A,0,0,0,0,0,0,0,0,4", "O,0,0,0,0,0,0,0,0,4"]
)
def test_a_damaged_first_row_is_no_title_or_comment(read, first):
    _, findings = read(f"{first}\n# a comment\n{text(*samples.labelled()[:2])}")
    assert list(findings.problems.values()) == [[1]]
    assert not any("title" in note for note in findings.notes)


def test_moves_as_pandas_leaves_them(read):
    header, rows, _ = samples.moves()
    table = pd.DataFrame(rows, columns=header).astype(int).sample(frac=1, random_state=1)
    table = table.astype(dict.fromkeys(samples.DUMMIES, bool)).assign(comment="")
    assert read(table.to_csv())[0].dataset().equals(read(text(header, rows))[0].dataset())
    with pytest.raises(NoughtsError, match="has no rows"):
        read(text(header, []))


def test_the_rows_and_not_the_names_of_the_squares_tell_the_format(read):
    rows = [[row[-1], *row[:-1]] for row in samples.labelled()[1]]
    contents, _ = read(text(["move", *samples.endgame()[0][:9]], rows))
    assert (contents.format, contents.rows) == ("labelled", len(rows))


def test_a_table_teaches_its_likeliest_moves(read):
    contents, _ = read("board,p0,p1,p2,p3,p4,p5,p6,p7,p8\n.........,.01,0,0,0,.99,0,0,0,0")
    assert contents.dataset()["move"].tolist() == [4]


def test_a_missing_or_empty_column_is_named(read):
    header, rows, _ = samples.moves()
    with pytest.raises(NoughtsError, match="lacks a column: winner"):
        read(text(header[:-1], [row[:-1] for row in rows]))
    header, rows, _ = samples.endgame()
    with pytest.raises(NoughtsError, match="column 'class' is empty"):
        read(text(header, [[*row[:-1], ""] for row in rows]))


BOARDS = [at.board for _, seen in samples.games("tictactoe", 30) for at in seen[:-1]]
CELLS = [f"c{n}" for n in range(1, 10)]


def signed(board, one):
    return ["0" if mark == "." else "1" if mark == one else "-1" for mark in board]


def waiting(board):
    return "o" if plain.mover(board) == "x" else "x"


def best(board):
    return plain.optimal_moves(board)[-1]


@pytest.mark.parametrize(
    ("header", "row", "options"),
    [
        (None, lambda b: [*signed(b, "x"), best(b)], {}),
        (None, lambda b: [*signed(b, plain.mover(b)), best(b)], {}),
        (None, lambda b: [*signed(b, waiting(b)), best(b)], {}),
        (None, lambda b: [*signed(b, waiting(b)), best(b)], {"mover": -1}),
        ([*CELLS, "move"], lambda b: [*signed(b, "x"), best(b) + 1], {}),
        (None, lambda b: [*signed(b, "x"), best(b) + 1], {"first_cell": 1}),
        ([*"abcdefghi", "Best move"], lambda b: [*b.replace(".", "b"), best(b)], {}),
        (["action", *"abcdefghi", "score"], lambda b: [best(b), *signed(b, "x"), 0], {}),
        (
            [*CELLS, "mine", "move"],
            lambda b: [*signed(b, "x"), best(b), b.find(".")],
            {"move_column": "mine"},
        ),
        (None, lambda b: [best(b), *signed(b, "x")], {"move_column": "1"}),
    ],
)
def test_each_way_to_label_a_board_gives_the_same_rows(read, header, row, options):
    contents, findings = read(text(header, [list(map(str, row(b))) for b in BOARDS]), **options)
    assert (contents.format, findings.problems) == ("labelled", {})
    assert contents.dataset()[["board", "move"]].values.tolist() == [[b, best(b)] for b in BOARDS]


def test_where_the_moves_do_not_tell_who_moves_the_reading_is_named(read):
    rows = text(None, [[*signed(b, "x"), str(b.index("."))] for b in BOARDS])
    assert any("--mover" in note for note in read(rows)[1].notes)
    assert read(rows, mover="counts")[1].notes == {}


def test_a_flag_for_each_good_move(read):
    flags = [[str(int(at in plain.optimal_moves(b))) for at in range(9)] for b in BOARDS]
    contents, _ = read(
        text(None, [signed(b, plain.mover(b)) + f for b, f in zip(BOARDS, flags, strict=True)])
    )
    assert contents.rows == len(BOARDS)
    assert contents.dataset()["move"].tolist() == [
        at for b in BOARDS for at in plain.optimal_moves(b)
    ]


@pytest.mark.parametrize("header", [None, [*CELLS, "score"]])
@pytest.mark.parametrize("score", [plain.minimax, lambda board: abs(plain.minimax(board))])
def test_a_score_is_never_taken_for_a_move(read, header, score):
    with pytest.raises(NoughtsError, match=r"is no move.*--move-column"):
        read(text(header, [[*signed(b, "x"), str(score(b))] for b in BOARDS]))


def test_final_boards_as_numbers_and_as_arff(read):
    header, rows, expected = samples.endgame()
    numbers = [
        [*signed("".join(r[:9]).replace("b", "."), "x"), "1" if r[9] == "positive" else "-1"]
        for r in rows
    ]
    attributes = [f"@attribute '{name}' {{x,o,b}}" for name in header[:9]]
    arff = [*["% A long description."] * 40, "@RELATION boards", *attributes]
    arff = "\n".join([*arff, "@attribute Class {positive,negative}", "@DATA", text(None, rows)])
    for content in (text(None, numbers, " "), arff):
        contents, findings = read(content)
        assert (contents.format, contents.figures(), findings.problems) == ("endgame", expected, {})
    assert list(read(arff + "x,x,x,x,x,x,x,x,x,positive")[1].problems.values()) == [[65]]
