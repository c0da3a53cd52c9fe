from pathlib import Path

import pytest

from in_process import command, command_json, refusal
from support import noughts, noughts_json, random_game

pytestmark = pytest.mark.slow

ULTIMATE = ["--game", "ultimate"]


def test_analyse_tictactoe(tmp_path):
    seen = command_json("analyse", "perfect", "--board", "XX-/OO-/---", cwd=tmp_path)
    assert (seen["move"], seen["legal"], seen["result"]) == ("2", list("25678"), None)
    assert [figures["true_value"] for figures in seen["moves"].values()] == [1, 0, -1, -1, -1]
    assert "perfect plays 2" in command("analyse", "perfect", "--moves", "0 3 1 4", cwd=tmp_path)


@pytest.mark.parametrize(("agent", "game"), [("random", "tictactoe"), ("mcts", "ultimate")])
def test_analyse_a_finished_game(tmp_path, agent, game):
    moves, positions = random_game(game, seed=2)
    seen = command_json("analyse", agent, "--game", game, "--moves", " ".join(moves), cwd=tmp_path)
    assert (seen["move"], seen["legal"], seen["result"]) == (None, [], positions[-1].result)


def test_analyse_an_ultimate_endgame(tmp_path):
    position = random_game("ultimate", seed=2)[1][-2]
    seen = command_json(
        "analyse", "mcts", *ULTIMATE, "--board", position.board, "--seed", "-1", cwd=tmp_path
    )
    assert seen["moves"][seen["move"]].items() >= {"proof": 1, "true_value": 1}.items()


def test_perft(tmp_path):
    moves = ["--moves", "01 03 02 06 00"]
    assert command_json("perft", "2", *ULTIMATE, *moves, cwd=tmp_path)["nodes"] == 966


def test_bench_reports_both_sides(tmp_path):
    figures = noughts_json("bench", "--rounds", "1", cwd=tmp_path)
    assert {
        "playouts",
        "simulations",
        "episodes",
        "tictactoe_steps",
        "ultimate_steps",
        "champion_positions",
    } <= figures.keys()
    assert 50 < figures.pop("champion_megabytes")["ours"] < 1000
    for row in (figures[name] for name in figures.keys() - {"games"}):
        assert row["ratio"] == row["ours"] / row["peer"] > 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["analyse", "perfect", *ULTIMATE], "perfect plays tictactoe, not ultimate"),
        (["grade", "champion"], "champion plays ultimate and ultimate-count, not tictactoe"),
        (["analyse", "mcts:simulation=5", *ULTIMATE], "Did you mean 'simulations'?"),
        (["analyse", "mcts:simulations=0", *ULTIMATE], "mcts.simulations: should be greater"),
        (["analyse", "mcts:1000", *ULTIMATE], "Can't read '1000'"),
        (["analyse", "mcts:guide=top_k", *ULTIMATE], "needs a cell net"),
        (["analyse", "mcts", *ULTIMATE, "--moves", "44 00"], "Move 2: '00' is not legal"),
        (["analyse", "random", "--moves", "4", "--board", "." * 9], "not both"),
        (["analyse", "mcts:name=x", *ULTIMATE], "mcts.name: unknown setting"),
        (["match", "random", "random", "--move-time", "50", "--time-bank", "1"], "time bank"),
        (["match", "random", "codingame:no-such-bot"], "no such program"),
    ],
)
def test_bad_input(tmp_path, arguments, message):
    assert message in refusal(*arguments, cwd=tmp_path)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["match", "random", "random", "--out", f"{__file__}/games.txt"], Path(__file__).name),
        (["bot", "random", "--protocol", "riddles", "--game", "tictactoe"], "Ultimate only"),
    ],
)
def test_bad_input_ends_the_process_with_status_2(tmp_path, arguments, message):
    assert message in noughts(*arguments, cwd=tmp_path, status=2).stderr
