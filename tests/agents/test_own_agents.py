"""Users' agents as files, and the Python API that they are written on."""

import csv
import io
import runpy

import pandas as pd
import pytest

import noughts as api
from noughts.agents.table import TableAgent
from noughts.evaluate.exact.grading import grade
from noughts.learn.custom import Custom
from support import ROOT, noughts, noughts_json, snapshots

pytestmark = pytest.mark.slow

EXAMPLE = ROOT / "agents/plain_q_learner.py"


def agent_file(body):
    return f"import os, sys, time\nclass Mine:\n  def probabilities(self, position):\n    {body}\n"


FAULTS = {
    "crashes.py": (agent_file("return 1 / 0"), "line 4: ZeroDivisionError"),
    "dies.py": (agent_file("os.abort()"), "crashed"),
    "exits.py": (agent_file("sys.exit(0)"), "SystemExit"),
    "asks.py": (agent_file("return input()"), "EOFError"),
    "hangs.py": (agent_file("time.sleep(1000)"), "timed out"),
    "nan.py": (agent_file("return [float('nan')] * 9"), "should be finite"),
    "short.py": (agent_file("return 4"), "should be 9 numbers"),
    "illegal.py": (agent_file("return {'4': 1}"), "....x...., its probabilities give no legal"),
    "syntax.py": ("class", "line 1: SyntaxError"),
    "=empty.py": ("", "no class with a method"),
    "essay.txt": ("Dear teacher", "should have the columns"),
    "partial.csv": ("board,p0,p1,p2,p3,p4,p5,p6,p7,p8\n.........,1", "no row for 4,519"),
    "taken.csv": ("board,p0,p1,p2,p3,p4,p5,p6,p7,p8\nx........,1", "line 2: a cell that is taken"),
}


def test_a_teachers_folder_gets_a_row_for_each_file(tmp_path):
    for name, (text, _) in FAULTS.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "ada").mkdir()
    (tmp_path / "ada/random.py").write_text(agent_file("print('hi'); return [1] * 9"))
    (tmp_path / "table.csv").write_text(noughts("export", "perfect", cwd=tmp_path).stdout)
    output = noughts("grade", ".", "--timeout", "10", cwd=tmp_path).stdout
    rows = {row["agent"]: row for row in csv.DictReader(io.StringIO(output))}
    assert float(rows.pop("ada/random.py")["win_rate_x"]) == pytest.approx(737 / 1260)
    assert float(rows.pop("table.csv")["optimal_move_rate"]) == 1
    rows["=empty.py"] = rows.pop("'=empty.py")
    assert rows.keys() == FAULTS.keys()
    for name, (_, message) in FAULTS.items():
        assert (rows[name]["status"], message in rows[name]["error"]) == ("error", True), rows[name]


def test_a_table_saved_by_a_spreadsheet_grades_the_same(tmp_path):
    table = pd.read_csv(io.StringIO(noughts("export", "heuristic", cwd=tmp_path).stdout))
    shuffled = table.sample(frac=1, random_state=1).iloc[:, ::-1]
    shuffled.to_csv(tmp_path / "t.csv", sep=";", decimal=",", encoding="utf-16")
    assert api.grade(tmp_path / "t.csv") | {"agent": "heuristic"} == api.grade("heuristic")


def test_a_file_with_two_agents_needs_a_name(tmp_path):
    (tmp_path / "two.py").write_text(agent_file("return [1] * 9") + "class Other(Mine): pass")
    assert "two.py:Other" in noughts("grade", "two.py", cwd=tmp_path, status=2).stderr
    assert noughts_json("match", "two.py:Other", "perfect", cwd=tmp_path)["wins"] == 0


def test_the_worked_example_learns_to_be_unbeatable():
    history = snapshots(Custom(source=EXAMPLE.name), source=EXAMPLE)
    first, last = (grade(history[at].model).figures for at in (0, -1))
    assert [snapshot.step for snapshot in history] == list(range(15_000, 150_001, 15_000))
    assert first["optimal_move_rate"] < last["optimal_move_rate"]
    assert last["worst_case_x"] == last["worst_case_o"] == 0


def test_an_object_in_memory_is_the_same_agent_as_its_file():
    learner = runpy.run_path(str(EXAMPLE))["PlainQLearner"](seed=3, episodes=500)
    list(learner.learn())
    policy = snapshots(Custom(source=EXAMPLE.name, settings={"episodes": 500}), 3, source=EXAMPLE)[
        -1
    ].model
    assert api.grade(learner).items() >= grade(policy).figures.items()
    assert api.match(learner, "perfect", games=10)["wins"] == 0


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
        (lambda: api.grade(dict), "is no agent"),
        (lambda: api.load_agent("champion"), "not tictactoe"),
        (lambda: api.load_agent("random").move(api.new_game("ultimate")), "loaded for tictactoe"),
        (lambda: api.match("random", "random", games=0), "match.games"),
    ],
)
def test_the_api_names_mistakes(call, message):
    with pytest.raises(api.NoughtsError, match=message):
        call()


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


def test_a_file_plays_ultimate_and_its_faults_name_the_board(tmp_path):
    (tmp_path / "last.py").write_text(agent_file("print('hi'); return {position.legal[-1]: 1}"))
    options = ["--game", "ultimate", "--opening-plies", "0", "--games", "2", "--out", "games.txt"]
    assert noughts_json("match", "last.py", "random", *options, cwd=tmp_path)["forfeits"] == []
    assert (tmp_path / "games.txt").read_text().startswith("88 ")
    (tmp_path / "nine.py").write_text(agent_file("return [1] * 9"))
    said = noughts("analyse", "nine.py", "--game", "ultimate", cwd=tmp_path, status=2).stderr
    assert f"on the board {'.' * 81}:any, its probabilities should be 81 numbers" in said
