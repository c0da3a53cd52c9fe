import io
import tracemalloc

import pandas as pd
import pytest

import plain_tictactoe as plain
from noughts.datasets import classic_files, table_games
from noughts.datasets.choices import DATASETS
from noughts.datasets.figures import describe
from noughts.datasets.games import GamesDataset
from noughts.datasets.table_games import play_games
from noughts.games.catalog import new_game
from support import builtin, shipped


def games(agent, **settings):
    return play_games(builtin(agent), GamesDataset(source="", **settings), seed=1)


def labels(name, agent):
    return shipped("datasets", name, DATASETS).label(builtin(agent))


def test_games_follow_the_rules():
    for _, rows in games("perfect", games=200, noise=0.4).groupby("game"):
        board = plain.EMPTY
        for ply, row in enumerate(rows.itertuples()):
            assert (row.board, row.ply, ".xo"[row.mover]) == (board, ply, plain.mover(board))
            assert row.move in (plain.moves(board) if row.noise else plain.optimal_moves(board))
            board = plain.play(board, row.move)
        assert not plain.moves(board)
        assert set(rows["winner"]) == {".xo".index(plain.winner(board) or ".")}


def test_random_games_end_as_they_should():
    metrics = describe(games("random", games=20_000))
    assert metrics["data/x_wins"] / 20_000 == pytest.approx(737 / 1260, abs=0.01)
    assert metrics["data/draws"] / 20_000 == pytest.approx(8 / 63, abs=0.01)


def test_noise_is_as_frequent_as_asked():
    rows = games("perfect", games=2000, noise=0.3)
    assert rows["noise"].mean() == pytest.approx(0.3, abs=0.015)


def test_more_games_leave_the_earlier_ones_alone():
    few, many = (games("random", games=count) for count in (10, 50))
    assert few.equals(many[: len(few)])


def test_games_written_in_batches_are_those_played_at_once(tmp_path, monkeypatch):
    settings = GamesDataset(source="", games=250, noise=0.3)
    at_once = play_games(builtin("perfect"), settings, seed=1)
    monkeypatch.setattr(table_games, "GAMES_PER_BATCH", 60)
    metrics, _ = settings.build(builtin("perfect"), 1, tmp_path)
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "rows.parquet"), at_once)
    assert (tmp_path / "X_moves.csv").read_text() == classic_files.moves(at_once, winner=1)
    assert (tmp_path / "O_moves.csv").read_text() == classic_files.moves(at_once, winner=2)
    assert metrics == describe(at_once)
    assert metrics["data/distinct_boards"] == at_once["board"].nunique()


def test_more_games_take_no_more_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(table_games, "GAMES_PER_BATCH", 500)
    # Its games are all alike, so the set of distinct boards, which has a limit, does not grow.
    agent = builtin("heuristic_classic")

    def peak_bytes(games):
        tracemalloc.start()
        try:
            GamesDataset(source="", games=games).build(agent, 1, tmp_path)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    GamesDataset(source="", games=1).build(agent, 1, tmp_path)
    assert peak_bytes(4000) < 1.5 * peak_bytes(1000)


def test_the_classic_teachers_labels():
    rows = labels("heuristic_labels", "heuristic_classic")
    counts = rows["move"].value_counts().sort_index().tolist()
    assert counts == [4299, 3028, 2965, 1906, 2628, 1279, 1288, 787, 991]
    assert "0 -1 -1 0 -1 0 0 1 1 6" in classic_files.labelled(rows).splitlines()
    assert len(rows) == 19_171


def test_perfect_labels_are_all_the_optimal_moves():
    moves = labels("perfect_labels", "perfect").groupby("board")["move"].agg(list)
    assert len(moves) == 4520
    assert all(cells == plain.optimal_moves(board) for board, cells in moves.items())


def test_moves_file():
    rows = games("random", games=50)
    text = classic_files.moves(rows, winner=2)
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


@pytest.mark.parametrize(
    ("teacher", "game"),
    [
        ("mcts", "tictactoe"),
        ("random", "ultimate"),
        ("mcts", "ultimate"),
        ("champion", "ultimate-count"),
    ],
)
def test_any_agent_teaches_with_openings_and_noise_that_learners_can_skip(tmp_path, teacher, game):
    settings = GamesDataset(
        game=game, source="", games=30, simulations=9, opening_plies=2, noise=0.25
    )
    metrics, _ = settings.build(builtin(teacher, game), 1, tmp_path)
    rows = pd.read_parquet(tmp_path / "rows.parquet")
    assert (metrics["data/games"], metrics["data/rows"]) == (30, len(rows))
    assert rows[~rows["noise"]]["ply"].min() == 2
    assert rows[rows["ply"] >= 2]["noise"].mean() == pytest.approx(0.25, abs=0.1)
    for _, played in rows.groupby("game"):
        first = played.iloc[0]
        position = new_game(
            game,
            board=first["board"]
            + (f":{first['forced']}".replace("9", "any") if "forced" in first else ""),
        )
        for row in played.itertuples():
            assert (position.board.partition(":")[0], position.mover) == (
                row.board,
                ".xo"[row.mover],
            )
            position = position.play(str(row.move))
        assert position.result == ("draw", "x", "o")[row.winner]


def test_each_side_of_a_game_draws_a_strength_of_its_own(tmp_path):
    teacher, games = builtin("champion_v1", "ultimate"), []
    entry = {"game": "ultimate", "source": "", "games": 24, "simulations": 50, "opening_plies": 4}
    for strengths in ([0, 1], [0], [1]):
        GamesDataset(**entry, strengths=strengths).build(teacher, 1, tmp_path)
        games.append((tmp_path / "games.txt").read_text().splitlines())
    kinds = {(mixed == weak, mixed == strong) for mixed, weak, strong in zip(*games, strict=True)}
    assert kinds == {(True, False), (False, True), (False, False)}
    with pytest.raises(ValueError, match="needs `simulations`"):
        GamesDataset(game="ultimate", source="", strengths=[1])
