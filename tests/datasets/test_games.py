"""The formats that hold whole games."""

import pandas as pd
import pytest

import data_samples as samples
from noughts.datasets.readers.game_list import saved_games
from noughts.datasets.readers.options import ReadOptions
from noughts.datasets.readers.read import read_data
from noughts.games.record import GameRecord
from noughts.support.errors import NoughtsError

# A draw in `ultimate`, and O's win in `ultimate-count`.
NO_LINE = (
    "74 43 31 03 12 56 62 18 47 33 02 16 30 11 45 36 22 77 34 24 73 32 07 05 08 17 54 65 51 63 46 "
    "50 71 53 80 66 75 57 52 68 38 14 48 88 40 41 13 25"
)


def generated_rows():
    """What the pipeline's own datasets hold for the sample games."""
    rows = [
        (number, ply, at.board[:81], at.forced, 1 + ply % 2, move, samples.WINNERS[seen[-1].result])
        for number, (moves, seen) in enumerate(samples.games("ultimate"))
        for ply, (move, at) in enumerate(zip(moves, seen, strict=False))
    ]
    return pd.DataFrame(rows, columns=["game", "ply", "board", "forced", "mover", "move", "winner"])


def same(rows, others):
    return list(rows) == list(others) and rows.values.tolist() == others.values.tolist()


@pytest.mark.parametrize("tagged", [True, False])
@pytest.mark.parametrize("game", ["tictactoe", "ultimate"])
def test_a_list_of_games(read, game, tagged):
    played = samples.games(game)
    lines = [GameRecord(tuple(m), game, "a # b", "c", p[-1].result).line() for m, p in played]
    lines = lines if tagged else [",".join(moves) + "  # a comment\n" for moves, _ in played]
    contents, findings = read("Our games\n# a comment\n\n" + "".join(lines))
    boards = {position.board[:81] for _, positions in played for position in positions}
    assert (contents.format, contents.game, findings.problems) == ("games", game, {})
    assert list(contents.figures().values())[:4] == [12, len(boards), samples.won_by_x(game), 12]
    rows = contents.dataset()
    assert list(map(str, rows["move"])) == [move for moves, _ in played for move in moves]
    assert list(rows["board"]) == [p.board[:81] for _, seen in played for p in seen[:-1]]


def test_every_ultimate_format_gives_the_rows_of_a_generated_dataset(read, tmp_path):
    played = samples.games("ultimate")
    (tmp_path / "replays").mkdir()
    (tmp_path / "replays/.DS_Store").write_text("\0")
    for number, (_, positions) in enumerate(played):
        (tmp_path / f"replays/{number:02}.json").write_text(samples.replay(positions))
    replays = read_data(tmp_path / "replays", ReadOptions())[0]
    assert (replays.format, replays.rows, replays.x_wins) == (
        "replay",
        12,
        samples.won_by_x("ultimate"),
    )
    listed = read("".join(" ".join(moves) + "\n" for moves, _ in played))[0]
    positions = read(samples.text(*samples.positions()[:2]))[0]
    assert all(same(one.dataset(), generated_rows()) for one in (replays, listed, positions))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("4 0 4", "move 3 is not legal"),
        ("0 3 1 4 2 5", "move 6 is not legal"),
        ("0 1 2 3 4 5 7 6 8 8", "move 10 is not legal"),
        ("4,,8", "'' is not a move of tictactoe"),
        ("4 9", "'9' is not a move of tictactoe"),
        ('0 3 1 4 2 # {"result": "o"}', "the result is not the one that the moves lead to"),
        ('0 3 # {"result": "o"}', "has a result, but neither an end nor a forfeit"),
        ('0 3 # {"result": ', "its tags are not valid JSON"),
    ],
)
def test_an_impossible_game_is_reported(read, line, message):
    contents, findings = read(f'0 3 1 4 2\n# {{"result": "x", "forfeit": "o crashed"}}\n{line}\n')
    assert findings.problems == {message: [3]}
    assert (contents.rows, contents.x_wins) == (2, 2)


def test_a_move_in_the_wrong_small_board_is_reported(read):
    assert read("44 33\n44 00\n")[1].problems == {"move 2 is not legal": [2]}
    first, second = ["0"] * 82, ["0"] * 82
    first[40], second[40], second[0] = "2", "1", "2"
    with pytest.raises(NoughtsError, match="line 2: the move to this board is not legal"):
        read(samples.text(None, [first, second]))


def test_the_rule_set_is_never_guessed_in_silence(read):
    contents, findings = read(NO_LINE)
    assert set(contents.dataset()["winner"]) == {0}
    assert "--game" in next(iter(findings.notes))
    contents, findings = read(NO_LINE, game="ultimate-count")
    assert (set(contents.dataset()["winner"]), findings.notes) == ({2}, {})
    with pytest.raises(NoughtsError, match="--game ultimate-count"):
        read(NO_LINE + ' # {"result": "o"}')


@pytest.mark.parametrize(
    ("between", "line"), [(" ", "{}\t{}\n"), (",", "{};{}\n"), (",", '"{}",{}\n')]
)
def test_positions_whose_winner_is_set_off_in_its_own_way(read, between, line):
    rows = samples.positions()[1]
    contents, _ = read("".join(line.format(between.join(row[:81]), row[81]) for row in rows))
    assert same(contents.dataset(), generated_rows())


def test_positions_with_a_gap(read):
    _, rows, _ = samples.positions()
    contents, findings = read(samples.text(None, rows[:10] + rows[11:]))
    assert findings.problems == {"this board does not follow from the row before": [11]}
    assert findings.notes == {"a game starts here, without its earlier moves": [12]}
    kept, whole = contents.dataset(), generated_rows().drop(index=[10, 11, 12])
    assert kept[["board", "move", "winner"]].values.tolist() == (
        whole[["board", "move", "winner"]].values.tolist()
    )


def test_a_replay_is_checked(read):
    positions = next(seen for _, seen in samples.games("ultimate") if seen[-1].result == "x")
    assert [read(samples.replay(positions, w))[0].x_wins for w in (None, 0, 1, "player1")] == [
        1
    ] * 4
    assert read(samples.replay(positions[:9], "player1"))[0].x_wins == 1
    assert "cut short" in next(iter(read(samples.replay(positions[:9], 1))[1].notes))
    assert "the result is not" in next(iter(read(samples.replay(positions, "player2"))[1].problems))
    with pytest.raises(NoughtsError, match="state 7 is not one move on"):
        read(samples.replay(positions[:3] + positions[4:]))
    lost = next(seen for _, seen in samples.games("ultimate") if seen[-1].result == "o")
    assert "the result is not" in next(iter(read(samples.replay(lost, 0))[1].problems))


def test_a_folder_holds_one_format(tmp_path):
    (tmp_path / "a").write_text("4 0\n")
    (tmp_path / "b").write_text("44 33\n")
    with pytest.raises(NoughtsError, match="a folder of its own"):
        read_data(tmp_path, ReadOptions())


def test_a_damaged_file_in_a_folder_is_a_problem_of_its_own(tmp_path):
    whole = samples.replay(samples.games("ultimate")[0][1])
    (tmp_path / "a.json").write_text(whole[:99])
    (tmp_path / "b.json").write_text(whole)
    contents, findings = read_data(tmp_path, ReadOptions(skip_bad=True))
    assert (contents.rows, [one.problem_count for one in findings]) == (1, [1, 0])


@pytest.mark.parametrize("game", ["tictactoe", "ultimate"])
def test_games_that_went_through_pandas_or_a_spreadsheet(read, game):
    played = [moves for moves, _ in samples.games(game)]
    clean = read("2024 club games\n" + "\n".join(map(" ".join, played)))[0].dataset()
    ragged = pd.DataFrame([dict(enumerate(map(int, moves))) for moves in played]).to_csv()
    lines = [GameRecord(tuple(moves), game, "a", "b").line().strip() for moves in played]
    one_column = pd.Series(lines).to_csv(index=False, header=False)
    no_header = ragged.partition("\n")[2]
    decimal_commas = "".join(";".join(f"{move},0" for move in moves) + "\n" for moves in played)
    for saved in (ragged, one_column, no_header, decimal_commas):
        contents, findings = read(saved)
        assert (contents.dataset().equals(clean), findings.problems) == (True, {})


def test_games_to_step_through_come_from_the_same_reader(tmp_path):
    records = [
        GameRecord(("4", "0"), "tictactoe", "a # b", "c", "x", "o crashed"),
        GameRecord(("03", "11"), "ultimate-count", "d", "e"),
    ]
    file = tmp_path / "games.txt"
    file.write_text("Our games\n" + "".join(one.line() for one in records) + "3,11\n", "utf-16")
    assert list(saved_games(file, "ultimate")) == [
        *records,
        GameRecord(("03", "11"), "ultimate", "X", "O"),
    ]
    file.write_text(records[0].line() + '4 0 # {"result": "both"}')
    with pytest.raises(NoughtsError, match="line 2: its result should be"):
        list(saved_games(file))


@pytest.mark.parametrize("first", [0, 1])
def test_a_column_for_each_move_and_one_for_the_winner(read, first):
    rows = [
        [
            *(str(int(move) + first) for move in moves),
            *[""] * (9 - len(moves)),
            seen[-1].result.upper(),
        ]
        for moves, seen in samples.games("tictactoe")
    ]
    text = samples.text([*(f"move{n}" for n in range(1, 10)), "winner"], rows)
    if first:
        with pytest.raises(NoughtsError, match="--first-cell 1"):
            read(text)
    contents, findings = read(text, first_cell=first or None)
    assert (contents.format, contents.games, findings.problems) == ("games", 12, {})
    assert contents.x_wins == samples.won_by_x("tictactoe")
    assert read(text.replace(",X", ",O"), first_cell=first)[1].problem_count == contents.x_wins


def test_moves_with_nothing_between_them_are_refused_with_the_cure(read):
    with pytest.raises(NoughtsError, match="'03142' is several moves in one word"):
        read("moves,winner\n03142,x\n0314852,o\n", format="games", skip_bad=False)
