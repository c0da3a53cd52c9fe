"""The public Python API."""

import pandas as pd
import pytest

import noughts as api
from noughts.agents.table import TableAgent
from support import ROOT, noughts


@pytest.mark.parametrize("game", ["tictactoe", "ultimate", "ultimate-count"])
def test_the_api_plays_a_whole_game(game):
    strong = "perfect" if game == "tictactoe" else "champion:simulations=200"
    players = {"x": api.load_agent(strong, game), "o": api.load_agent("random", game, seed=2)}
    position = api.new_game(game)
    while position.result is None:
        assert api.new_game(game, board=position.board) == position
        position = position.play(players[position.mover].move(position))
    assert position.result == "x"
    assert api.match(players["o"], players["x"], games=4)["wins"] == 0


def test_the_public_api_is_typed_and_small():
    assert (ROOT / "src/noughts/py.typed").is_file()
    assert [getattr(api, name).__name__ for name in api.__all__] == api.__all__


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: api.new_game("ultimat"), "Did you mean 'ultimate'"),
        (lambda: api.new_game().play(9), "9 is not legal"),
        (lambda: api.new_game(board=[0] * 9), "A board is text"),
        (lambda: api.load_agent("random").move("x........"), "new_game"),
        (lambda: api.analyse("random", api.new_game(), moves="4"), "or else `game`"),
        (lambda: api.grade(dict), "is no agent"),
        (lambda: api.load_agent("champion"), "not tictactoe"),
        (lambda: api.load_agent("random").move(api.new_game("ultimate")), "loaded for tictactoe"),
        (lambda: api.match("random", "random", games=0), "match.games"),
    ],
)
def test_the_api_names_mistakes(call, message):
    with pytest.raises(api.NoughtsError, match=message):
        call()


@pytest.mark.slow
def test_a_stored_agent_that_is_damaged_or_for_another_game(tmp_path):
    champion = ROOT / "src/noughts/weights/ultimate/model.npz"
    (tmp_path / "cut.npz").write_bytes(champion.read_bytes()[:5000])
    TableAgent(pd.DataFrame([[1.0]]).to_numpy(), game="tictactoe").stored().save(
        tmp_path / "small.npz"
    )
    for path, message in (
        ("cut.npz", "damaged"),
        ("small.npz", "damaged"),
        (champion, "plays ultimate"),
    ):
        assert message in noughts("grade", str(path), cwd=tmp_path, status=2).stderr
    with pytest.raises(api.NoughtsError, match="plays ultimate, not ultimate-count"):
        api.load_agent(champion, "ultimate-count")


def test_an_agent_loaded_for_one_game_plays_a_match_of_another():
    assert (
        api.match(api.load_agent("random"), "random", game="ultimate", games=2)["game"]
        == "ultimate"
    )
