"""Layouts that other people's files have: how each is declared, and what is said if it is not."""

import json
import re
import shlex

import numpy as np
import pandas as pd
import pytest

import data_samples as samples
import plain_tictactoe as plain
from noughts.cli.data import inspect
from noughts.datasets.file import FileDataset
from noughts.datasets.readers import head, table
from noughts.datasets.readers import text as limits
from noughts.datasets.readers.facts import board_facts
from noughts.support.errors import NoughtsError

BOARDS = [at.board for _, seen in samples.games("tictactoe", 30) for at in seen[:-1]]
LABELS = [[board, plain.optimal_moves(board)[-1]] for board in BOARDS]
CELLS = [f"c{cell}" for cell in range(9)]


def marked(board, marks=(1, -1, 0)):
    return [marks["xo.".index(square)] for square in board]


def letters(board, empty):
    return marked(board, ["X", "O", empty])


def after(board, move):
    return board[:move] + plain.mover(board) + board[move + 1 :]


def own(board):
    return marked(board, (1, -1, 0) if plain.mover(board) == "x" else (-1, 1, 0))


def one_hot(move):
    return [int(cell == move) for cell in range(9)]


def as_csv(header, row):
    """Writes a row for each board and its best move, as pandas does."""
    frame = pd.DataFrame([row(board, move) for board, move in LABELS], columns=header)
    return frame.to_csv(index=False, header=bool(header))


def options_in(message):
    """Gives the settings that the last line of a refusal offers for an entry."""
    found = re.findall(r"`(\w+): ([^`]+)` in an entry", message.splitlines()[-1])
    values = {key: shlex.split(value)[0] for key, value in found}
    return {key: {"true": True, "1": 1}.get(value, value) for key, value in values.items()}


NO_OPTION = {
    "dashes": (None, lambda b, m: [*letters(b, "-"), m]),
    "underscores": (None, lambda b, m: [*letters(b, "_"), m]),
    "blanks": (None, lambda b, m: [*letters(b, ""), m]),
    "spaces": ([*CELLS, "move"], lambda b, m: [*letters(b, " "), m]),
    "-1 in brackets": (None, lambda b, m: [*marked(b, (1, "(1)", 0)), m]),
    "1 and 2": (None, lambda b, m: [*marked(b, (1, 2, 0)), m]),
    "a list": (["Board State", "Move"], lambda b, m: [marked(b), m]),
    "a tuple of letters": (["s", "a"], lambda b, m: [tuple(letters(b, " ")), m]),
    "nested lists": (None, lambda b, m: [np.reshape(marked(b), (3, 3)).tolist(), m]),
    "an array": (None, lambda b, m: [str(np.array(marked(b), float)), m]),
    "an array on three lines": (None, lambda b, m: [str(np.reshape(marked(b), (3, 3))), m]),
    "a string": (None, lambda b, m: ["".join(letters(b, "_")), m]),
    "a string with spaces": (["board", "move"], lambda b, m: ["".join(letters(b, " ")), m]),
    "digits without zeros": (["state", "best"], lambda b, m: [int("".join(marked(b, "120"))), m]),
    "a string with slashes": (None, lambda b, m: [f"{b[:3]}/{b[3:6]}/{b[6:]}", m]),
    "digits kept as a formula": (None, lambda b, m: ['="{}"'.format("".join(marked(b, "120"))), m]),
    "names that start with x": (
        [*(f"x{cell}" for cell in range(9)), "y"],
        lambda b, m: [*marked(b), m],
    ),
    "squares named column by column": (
        [*(f"r{row}c{column}" for column in "012" for row in "012"), "move"],
        lambda b, m: [*np.reshape(marked(b), (3, 3)).T.ravel(), m],
    ),
    "a string and nine flags": (["board", *CELLS], lambda b, m: [b, *one_hot(m)]),
    "lists of flags": (
        ["State", "Action"],
        lambda b, m: [" ".join(map(str, own(b))), " ".join(map(str, one_hot(m)))],
    ),
    "row and col": ([*CELLS, "row", "col"], lambda b, m: [*marked(b), *divmod(m, 3)]),
    "a pair": (["board", "move"], lambda b, m: [marked(b), divmod(m, 3)]),
    "a pair from 1": (["board", "move"], lambda b, m: [marked(b), f"{m // 3 + 1}-{m % 3 + 1}"]),
    "as many columns as `moves`": (
        [*CELLS, *(f"feature {n}" for n in "abcdefghijklm"), "move"],
        lambda b, m: [*marked(b), *[0.5] * 13, m],
    ),
    "more columns": (
        ["game_id", "player", *CELLS, "outcome", "move_target", "who"],
        lambda b, m: [7, plain.mover(b), *marked(b), 1, m, "Ann Able"],
    ),
}
DECLARED = {
    "empty is -1": (
        [*CELLS, "player", "move"],
        lambda b, m: [*marked(b, (1, 0, -1)), int(plain.mover(b) == "x"), m + 1],
        {"marks": "1,0,-1"},
    ),
    "empty is 2": (None, lambda b, m: [*marked(b, (1, 0, 2)), m], {"marks": "1,0,2"}),
    "words": (
        None,
        lambda b, m: [*marked(b, ("cross", "ring", "free")), m],
        {"marks": "cross,ring,free"},
    ),
    "-1 is first": (None, lambda b, m: [*marked(b, (-1, 1, 0)), m], {"marks": "-1,1,0"}),
    "after the move": (None, lambda b, m: [*marked(after(b, m)), m], {"after_move": True}),
    "after the move, -1 first": (
        [*CELLS, "player_move", "move_pos"],
        lambda b, m: [*marked(after(b, m), (-1, 1, 0)), 0, m],
        {"after_move": True},
    ),
    "a keypad": (
        None,
        lambda b, m: [*marked(b), "789456123"[m]],
        {"notation": "keypad"},
    ),
    "x and y": (
        ["board", "move"],
        lambda b, m: [marked(b), divmod(m, 3)[::-1]],
        {"notation": "column-row"},
    ),
    "either starts": (
        [*CELLS, "turn", "move"],
        lambda b, m: [*(np.array(own(b)) * (-1) ** m), (-1) ** m, m],
        {"mover_column": "turn"},
    ),
    "a row and a column with no names": (
        None,
        lambda b, m: [*marked(b), *divmod(m, 3)],
        {"move_column": "10,11"},
    ),
    "the move first": (None, lambda b, m: [m, *marked(b)], {"board_column": "2..10"}),
    "the flags first": (
        [*(f"y{cell}" for cell in range(9)), *CELLS],
        lambda b, m: [*one_hot(m), *marked(b)],
        {"board_column": "10..18"},
    ),
    "a score first": (
        [*CELLS, "v", "choice"],
        lambda b, m: [*marked(b), plain.minimax(b), m],
        {"move_column": "choice"},
    ),
}


@pytest.mark.parametrize("name", NO_OPTION)
def test_the_commonest_spellings_need_no_option(read, name):
    contents, findings = read(as_csv(*NO_OPTION[name]))
    assert (contents.format, findings.problems, contents.optimal_label_rate) == ("labelled", {}, 1)
    assert contents.dataset()[["board", "move"]].values.tolist() == LABELS


@pytest.mark.parametrize("name", DECLARED)
def test_another_layout_is_refused_with_the_option_that_reads_it(read, name):
    header, row, options = DECLARED[name]
    content = as_csv(header, row)
    with pytest.raises(NoughtsError) as refusal:
        read(content, skip_bad=True)
    assert "skip" not in str(refusal.value)
    assert options_in(str(refusal.value)) == options
    contents, findings = read(content, **options)
    assert (findings.problems, contents.optimal_label_rate) == ({}, 1)
    assert contents.dataset()[["board", "move"]].values.tolist() == LABELS


@pytest.mark.parametrize("options", [{"format": "labelled"}, {"move_column": 11, "first_cell": 1}])
def test_no_other_option_keeps_rows_whose_marks_are_misread(read, options):
    with pytest.raises(NoughtsError, match="--marks 1,0,-1"):
        read(as_csv(*DECLARED["empty is -1"][:2]), skip_bad=True, **options)


def as_number(board):
    return int("".join(marked(board, "120")))


@pytest.mark.parametrize(
    "row",
    [
        lambda b, m: [f"{as_number(b):.2E}" if b[0] != "." else as_number(b), m],
        lambda b, m: [f"{as_number(b):,}", m],
        lambda b, m: ["#NAME?" if b[0] == "." else b, m],
        lambda b, m: [b, f"0{m % 3 + 1}-{['Jan', 'Feb', 'Mar'][m // 3]}"],
        lambda b, m: [b, f"{m // 3 + 1}/{m % 3 + 1}/2024"],
    ],
)
def test_what_a_spreadsheet_rewrote_is_refused_with_that_cause(read, row):
    with pytest.raises(NoughtsError, match="a spreadsheet's doing"):
        read(as_csv(["board", "move"], row), skip_bad=False)


def test_a_rounded_board_is_not_kept_as_another(read):
    contents, findings = read("state,P,V\n120000000,4,0\n1.20E+08,4,0\n1.20000012e+08,4,0\n")
    assert list(contents.dataset()["board"]) == ["xo.......", "xo.....xo"]
    assert list(findings.problems.values()) == [[3]]


def test_a_mark_in_another_encoding_is_named_as_that(read):
    content = as_csv(None, lambda b, m: [*letters(b, "\N{EN DASH}"), m])
    with pytest.raises(NoughtsError, match="not UTF-8"):
        read(content.encode("cp1252"))


def test_skipping_is_offered_only_while_most_rows_are_sound(read):
    good, bad = "4 0 8\n", "4 4\n"
    with pytest.raises(NoughtsError, match="--skip-bad"):
        read(good * 5 + bad * 4, skip_bad=False)
    with pytest.raises(NoughtsError, match="5 of 9 rows are bad") as refusal:
        read(good * 4 + bad * 5, skip_bad=False)
    assert "--skip-bad" not in str(refusal.value)


def test_columns_are_declared_by_name_number_or_range(read):
    content = as_csv(
        ["seed", *"rstuvwxyz"[::-1], "j", "i"],
        lambda b, m: [1, *marked(b)[::-1], *divmod(m, 3)[::-1]],
    )
    for board, move in [("r..z", "i,j"), ("10..2", "12,11"), (list("rstuvwxyz"), ["I", "J"])]:
        contents, _ = read(content, board_column=board, move_column=move)
        assert contents.dataset()[["board", "move"]].values.tolist() == LABELS
    with pytest.raises(NoughtsError, match=r"has no column 'sead'\. Did you mean 'seed'"):
        read(content, move_column="sead")


def test_labels_for_one_mark_are_not_taken_for_the_other_players(read):
    """The labels are the wins that X has at once, also where X is a mark ahead."""
    rows = [
        (board, cell)
        for board in board_facts().text[board_facts().reachable & ~board_facts().finished][::7]
        for cell in range(9)
        if board[cell] == "." and plain.winner(board[:cell] + "x" + board[cell + 1 :]) == "x"
    ]
    rows += [("..x.o...x", 5), ("x........", 4)]
    content = samples.text(None, [list(map(str, [*marked(board), cell])) for board, cell in rows])
    with pytest.raises(NoughtsError, match="--mover 1"):
        read(content)
    contents, _ = read(content, mover=1)
    assert contents.dataset().values.tolist() == [[board, 1, cell] for board, cell in rows]
    assert contents.optimal_label_rate == 1


def test_the_optimal_moves_of_every_reachable_board_are_those_of_plain_minimax():
    known = board_facts()
    codes = np.flatnonzero(known.reachable & ~known.finished)
    optimal = [
        known.is_optimal(codes, known.mover[codes], np.full_like(codes, m)) for m in range(9)
    ]
    found = [np.flatnonzero(row).tolist() for row in np.transpose(optimal)]
    assert found == [sorted(plain.optimal_moves(board)) for board in known.text[codes]]


@pytest.mark.parametrize(("header", "name"), [([*CELLS, "move"], "'move'"), (None, "10")])
def test_an_empty_column_of_moves_is_named(read, header, name):
    with pytest.raises(NoughtsError, match=f"column {name} is empty"):
        read(as_csv(header, lambda b, m: [*marked(b), ""]))


def test_a_finished_board_needs_no_move(read):
    content = as_csv(None, lambda b, m: [*marked(b), m]) + "1,1,1,-1,-1,0,0,0,0,-1\n"
    contents, findings = read(content + "1,0,0,0,0,0,0,0,0,-1\n")
    assert (contents.rows, len(contents.dataset())) == (len(LABELS) + 1, len(LABELS))
    assert findings.problems == {"column 10 holds no move": [len(LABELS) + 2]}


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("4 0 8", {"after_move": True}, "--after-move does nothing for `games`"),
        ("x,-,-,-,-,-,-,-,-,0", {"after_move": True, "mover": 1}, "each say who moves"),
        ("x,-,-,-,-,-,-,-,-,4", {"marks": "x,o"}, "The marks are three"),
        ('a,b\n"x--------",4\n"x--------,4\n', {}, "line 3: its quotes don't pair up"),
    ],
)
def test_what_cannot_be_meant_is_refused(read, content, options, message):
    with pytest.raises(NoughtsError, match=message):
        read(content, **options)


def test_rows_after_the_first_ones_keep_their_lines(read, monkeypatch):
    monkeypatch.setattr(table, "HEAD_ROWS", 50)
    header, row = ["board", "move"], NO_OPTION["an array on three lines"][1]
    content = f"A title\n\n{as_csv(header, row)}board,move\n[1 1],4\n"
    contents, findings = read(content)
    assert contents.rows == len(LABELS)
    assert list(findings.problems.values()) == [[content.count("\n")]]


def test_too_many_lines_are_refused_before_any_is_parsed(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_LINES", 5)
    monkeypatch.setattr(head, "numbered_lines", None)
    with pytest.raises(NoughtsError, match="has over 5 lines"):
        read("4 0\n" * 6)


def pair(move):
    return divmod(int(move), 3)


def four_digits(move):
    (board_row, row), (board_column, column) = pair(move[0]), pair(move[1])
    return f"{board_row}{board_column}{row}{column}"


@pytest.mark.parametrize(
    ("game", "write", "options"),
    [
        ("tictactoe", lambda m: "{}{}".format(*pair(m)), {"game": "tictactoe"}),
        ("tictactoe", lambda m: str(pair(m)), {"game": "tictactoe"}),
        (
            "tictactoe",
            lambda m: f"{pair(m)[0] + 1}-{pair(m)[1] + 1}",
            {"game": "tictactoe", "first_cell": 1},
        ),
        ("ultimate", four_digits, {"notation": "four-digits"}),
        ("ultimate", lambda m: str(int(four_digits(m))), {"notation": "four-digits"}),
        (
            "ultimate",
            lambda m: f"{int(four_digits(m)[:2], 3)}{int(four_digits(m)[2:], 3)}",
            {"notation": "board-cell"},
        ),
        ("ultimate", lambda m: str(int(m, 9)), {"notation": "cell"}),
    ],
)
def test_games_in_another_notation(read, game, write, options):
    played = [moves for moves, _ in samples.games(game)]
    content = "".join(",".join(map(write, moves)) + ",\n" for moves in played)
    with pytest.raises(NoughtsError, match="ultimate, which is assumed") as refusal:
        read(content)
    assert options_in(str(refusal.value)) == options
    rows = read(content, **options)[0].dataset()
    assert list(map(str, rows["move"])) == [move for moves in played for move in moves]


@pytest.mark.parametrize(
    ("header", "row"),
    [
        (
            ["Winner", *(f"Move {n + 1}-{'XO'[n % 2]} (Row-Col)" for n in range(9))],
            lambda moves, result: [
                {"draw": "-"}.get(result, result),
                *("{}-{}".format(*pair(move)) for move in moves),
                *["---"] * (9 - len(moves)),
            ],
        ),
        (["x", "o", "moves", "result"], lambda moves, result: ["Ann A", "Bo B", moves, result]),
        (["id", "moves"], lambda moves, result: [3, "-".join(moves)]),
    ],
)
def test_games_in_a_table(read, header, row):
    played = samples.games("tictactoe")
    frame = pd.DataFrame([row(list(m), seen[-1].result) for m, seen in played], columns=header)
    contents, findings = read(frame.to_csv(index=False), game="tictactoe")
    assert (contents.x_wins, findings.problems) == (samples.won_by_x("tictactoe"), {})
    assert list(map(str, contents.dataset()["move"])) == [move for m, _ in played for move in m]


def test_openings_with_a_forecast_are_games_cut_short(read):
    contents, findings = read("m1,m2,m3,m4,result\n4,1,?,?,win\n4,0,8,?,draw\n-,-,-,-,-\n")
    assert (contents.games, contents.x_wins, findings.problems) == (2, 0, {})
    assert list(findings.notes.values()) == [[4], [2, 3], [2, 3]]


def test_inspect_draws_the_first_rows_and_rates_the_labels(tmp_path, capsys):
    (tmp_path / "a.csv").write_text("board,move\nxx-oo----,2\nx--------,1\n")
    inspect(tmp_path / "a.csv")
    drawn = "line 2      line 3\nx x *       x * .\no o .       . . .\n. . .       . . .\n"
    assert f"{drawn}X plays *   O plays *\n" in capsys.readouterr().out
    inspect(tmp_path / "a.csv", json=True)
    assert json.loads(capsys.readouterr().out)["optimal_label_rate"] == 0.5


def test_an_entry_takes_the_same_settings(tmp_path):
    (tmp_path / "a.csv").write_text(as_csv(*DECLARED["empty is -1"][:2]))
    entry = FileDataset(kind="file", source="a.csv", marks=[1, 0, -1], mover_column="player")
    metrics, _ = entry.build(tmp_path / "a.csv", 0, tmp_path)
    assert (metrics["data/rows"], metrics["data/optimal_label_rate"]) == (len(LABELS), 1)
    assert pd.read_parquet(tmp_path / "rows.parquet")[["board", "move"]].values.tolist() == LABELS
