import io

import pandas as pd
import pytest

import plain_tictactoe as plain
from noughts.formats import classic
from noughts.tictactoe import builtin
from noughts.tictactoe.datasets import describe, label_positions, play_games
from noughts.tictactoe.settings import GamesDataset, LabelledDataset
from support import SHIPPED


def games(solution, agent, **settings):
    moves = agent(solution).probabilities
    return play_games(solution.tree, moves, GamesDataset(source="", **settings), seed=1)


def labels(solution, name, agent):
    settings = SHIPPED.entry("datasets", name, LabelledDataset)
    return label_positions(solution, agent(solution).probabilities, settings)


def test_games_follow_the_rules(solution):
    for _, rows in games(solution, builtin.perfect, games=200, noise=0.4).groupby("game"):
        board = plain.EMPTY
        for ply, row in enumerate(rows.itertuples()):
            assert (row.board, row.ply, ".xo"[row.mover]) == (board, ply, plain.mover(board))
            assert row.move in (plain.moves(board) if row.noise else plain.optimal_moves(board))
            board = plain.play(board, row.move)
        assert not plain.moves(board)
        assert set(rows["winner"]) == {".xo".index(plain.winner(board) or ".")}


def test_random_games_end_as_they_should(solution):
    metrics = describe(solution, games(solution, builtin.random, games=20_000))
    assert metrics["data/x_wins"] / 20_000 == pytest.approx(737 / 1260, abs=0.01)
    assert metrics["data/draws"] / 20_000 == pytest.approx(8 / 63, abs=0.01)


def test_noise_is_as_frequent_as_asked(solution):
    rows = games(solution, builtin.perfect, games=2000, noise=0.3)
    assert rows["noise"].mean() == pytest.approx(0.3, abs=0.015)


def test_more_games_leave_the_earlier_ones_alone(solution):
    few, many = (games(solution, builtin.random, games=count) for count in (10, 50))
    assert few.equals(many[: len(few)])


def test_the_classic_teachers_labels(solution):
    rows = labels(solution, "heuristic_labels", builtin.heuristic_classic)
    counts = rows["move"].value_counts().sort_index().tolist()
    assert counts == [4299, 3028, 2965, 1906, 2628, 1279, 1288, 787, 991]
    assert "0 -1 -1 0 -1 0 0 1 1 6" in classic.labelled(rows).splitlines()
    assert len(rows) == 19_171


def test_perfect_labels_are_all_the_optimal_moves(solution):
    moves = labels(solution, "perfect_labels", builtin.perfect).groupby("board")["move"].agg(list)
    assert len(moves) == 4520
    assert all(cells == plain.optimal_moves(board) for board, cells in moves.items())


def test_moves_file(solution):
    rows = games(solution, builtin.random, games=50)
    text = classic.moves(rows, winner=2)
    assert text.startswith("GameNr,MoveNr,00-1,00-2,01-1,")
    assert text.splitlines()[0].endswith(",22-2,move_I,move_J,winner")
    table = pd.read_csv(io.StringIO(text))
    assert set(table["GameNr"]) == set(rows.loc[rows["winner"] == 2, "game"])
    assert table["MoveNr"].min() == 1
    for _, line in table.groupby("GameNr").tail(1).iterrows():
        board = "".join(
            ".xo"[line[f"{r}{c}-1"] + 2 * line[f"{r}{c}-2"]] for r in "012" for c in "012"
        )
        assert 9 - board.count(".") == line["MoveNr"]
        assert plain.winner(plain.play(board, 3 * line["move_I"] + line["move_J"])) == "o"
