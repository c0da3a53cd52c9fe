"""Users' agents in every form, on the Python API, which runs them as the commands do."""

import json
import random
import runpy

import numpy as np
import pandas as pd
import pytest
import torch

import noughts as api
import plain_tictactoe as plain
from noughts.agents.names import Spec
from noughts.datasets.table_files import probabilities_csv
from noughts.evaluate.exact.grading import grade
from noughts.experiment import lookup
from noughts.games.catalog import get_game
from noughts.games.registry import GAMES
from noughts.guests.opening import load_agent
from noughts.learn.custom.learner import Custom
from noughts.learn.learner import snapshot_steps
from support import ROOT, builtin, noughts_json, random_game, snapshots

EXAMPLE = ROOT / "agents/plain_q_learner.py"


def lowest(position):
    return int(position.action_mask().argmax())


def one_hot(position):
    return np.eye(len(position.action_mask()))[lowest(position)]


def side(position):
    return position.observation().shape[1]


FORMS = {
    "a move": lambda at: at.legal[0],
    "an action": lowest,
    "a NumPy action": lambda at: at.action_mask().argmax(),
    "a tensor of one action": lambda at: torch.tensor([lowest(at)]),
    "a row and a column": lambda at: divmod(lowest(at), side(at)),
    "what Stable-Baselines3 predicts": lambda at: (np.array(lowest(at)), None),
    "a dict of actions": lambda at: {np.int64(lowest(at)): np.float32(0.5)},
    "a grid": lambda at: one_hot(at).reshape(side(at), -1),
    "a batch of one, with a gradient": lambda at: torch.tensor(one_hot(at)[None]).requires_grad_(),
    "a distribution": lambda at: torch.distributions.Categorical(torch.tensor(one_hot(at))),
    "a series": lambda at: pd.Series({at.legal[0]: 1.0}),
}


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("form", FORMS)
def test_an_answer_in_any_form(form, game):
    for position in random_game(game, seed=1)[1][:-1:3]:
        assert api.analyse(FORMS[form], position)["move"] == position.legal[0]


FIRST = "def move(self, position): return position.legal[0]"
FILES = {
    "a class": f"class A:\n  {FIRST}",
    "a function with helpers": "def first(x): return x[0]\ndef pick(p): return first(p.legal)",
    "a named function": "def other(p): pass\ndef probabilities(p): return {p.legal[0]: 1}",
    "a trained object": "class A:\n  def move(s, p): return p.legal[s.at]\na = A()\na.at = 0",
    "an object that took arguments": "class A:\n  def __init__(s, at): s.at = at\n"
    "  def probabilities(s, p): return {p.legal[s.at]: 1}\na = A(0)",
    "a board class beside it": "class Board:\n  def move(s, cell): pass\n"
    "def choose(position): return position.legal[0]",
    "an update named learn": f"class A:\n  def learn(s, state, reward): 1 / 0\n  {FIRST}",
    "a game loop with no guard": "def f(p): return p.legal[0]\nname = input()\nprint(name)\n"
    "while True:\n  try: int(input())\n  except Exception: pass",
    "a loop that catches everything": "def f(p): return p.legal[0]\ndef ask(): return input()\n"
    "while True:\n  try: ask()\n  except: print('again')",
    "a demo that fails": "def f(p): return p.legal[0]\nprint(f([]))\nassert f(None)",
    "a trained object with probabilities": "class A:\n  at = 1\n"
    "  def probabilities(s, p): return {p.legal[s.at]: 1}\na = A()\na.at = 0",
    "one of several with a telling name": "def score(b): pass\ndef best_move(p): return p.legal[0]",
    "a pickle from when it ran as a script": "import pickle\nclass T: at = 0\n"
    "t = pickle.loads(b'c__main__\\nT\\n(tR.')\ndef f(p): return p.legal[t.at]",
    "data beside it": "AT = int(open('at.txt').read())\ndef f(p): return p.legal[AT]",
}


@pytest.mark.slow
@pytest.mark.parametrize("kind", FILES)
def test_the_agent_in_a_file_is_found(tmp_path, kind):
    (tmp_path / "at.txt").write_text("0")
    (tmp_path / "mine.py").write_text(FILES[kind], encoding="utf-8-sig", newline="\r\n")
    assert api.analyse(tmp_path / "mine.py", moves="0 4")["move"] == "1"


@pytest.mark.slow
def test_a_notebook_gives_its_trained_object_whatever_else_fails(tmp_path):
    cells = [
        "%matplotlib inline\nimport no_such_plotting",
        "class A:\n  at = 0\n  def probabilities(s, p): return "
        "{p.legal[s.at]: 1 / len(p.legal[1:])}\nfiles = !ls\n!pip install a \\\n  b",
        "%%time\nagent = A()\nagent.at = -1",
        "this is ) no Python",
    ]
    cells = [
        {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": 1, "source": c}
        for c in cells
    ]
    notebook = {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    (tmp_path / "hw.ipynb").write_text(json.dumps(notebook))
    assert api.analyse(tmp_path / "hw.ipynb")["move"] == "8"
    with pytest.raises(api.NoughtsError, match=r"xoxxoo\.xo: hw.ipynb, cell 2, line 3: ZeroDiv"):
        api.analyse(tmp_path / "hw.ipynb", board="xoxxoo.xo")


@pytest.mark.slow
def test_a_member_and_its_settings_follow_the_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code = "class A:\n  def __init__(s, at=0): s.at = at\n  def move(s, p): return p.legal[s.at]\n"
    (tmp_path / "two.py").write_text(code + "class B(A): pass")
    assert api.analyse("two.py:B,at=2")["move"] == "2"
    for text, message in (("two.py", "as in two.py:B"), ("two.py:A,depth=2", "no setting `depth`")):
        with pytest.raises(api.NoughtsError, match=message):
            api.analyse(text)


def best(position):
    return plain.optimal_moves(position.board)[0]


@pytest.fixture(scope="module", autouse=True)
def _solved():
    """Otherwise each copy of an agent would solve the game again."""
    plain.minimax(plain.EMPTY)


@pytest.mark.parametrize("board", ["x........", "xx..o...."])
def test_one_rare_blunder_is_found(board):
    rng = random.Random(1)

    def nearly_perfect(position):
        slips = position.board == board and rng.random() < 0.02
        return position.legal[-1] if slips else best(position)

    card = api.grade(nearly_perfect)
    assert (card["exact"], card["worst_case_o"]) == (False, -1)


def test_a_sampled_grade_is_near_the_truth_and_stated_chances_are_exact():
    rng, truth = random.Random(1), api.grade("random")
    sampled = api.grade(lambda position: rng.choice(position.legal))
    assert not sampled["exact"]
    for key in ("optimal_move_rate", "win_rate_x", "win_rate_o"):
        assert sampled[key] == pytest.approx(truth[key], abs=0.015)
    stated = api.grade(lambda position: dict.fromkeys(position.legal, 1))
    assert (stated["exact"], stated["win_rate_x"]) == (True, pytest.approx(737 / 1260))


def test_a_slower_win_is_no_thrown_one():
    card = api.grade(best)
    assert card["thrown_win_rate"] == card["costly_missed_block_rate"] == 0
    assert card["slower_win_rate"] == card["missed_win_rate"] == pytest.approx(0.166, abs=0.001)
    lazy = api.grade(lowest)
    assert 0 < lazy["thrown_win_rate"] < lazy["missed_win_rate"]


def test_numbers_may_be_given_for_the_legal_moves_alone():
    class Short:
        def probabilities(self, position):
            return [float(move == position.legal[-1]) for move in position.legal]

        def values(self, position):
            return [-int(move) for move in position.legal]

    seen = api.analyse(Short, moves="8 0")
    assert (seen["move"], seen["moves"]["4"]["value"]) == ("7", -4)


@pytest.mark.slow
def test_a_loss_that_is_no_number_is_left_out_and_learning_goes_on(tmp_path, capfd):
    learn = "def learn(s):\n    yield 1, {'loss': float('nan')}\n    yield 2, {'loss': 3}"
    (tmp_path / "mine.py").write_text(f"class A:\n  {FIRST}\n  {learn}")
    history = snapshots(Custom(source="mine.py"), source=tmp_path / "mine.py")
    assert [snapshot.metrics for snapshot in history[:3]] == [{}, {}, {"train/loss": 3}]
    assert "line 4: `learn` gave nan for train/loss at step 1" in capfd.readouterr().err


def test_its_own_values_stand_beside_the_true_ones():
    class Pessimist:
        move = staticmethod(lowest)

        def values(self, position):
            return -torch.arange(9.0)

    seen = api.analyse(Pessimist, moves="0")["moves"]
    assert seen["4"] == {"probability": 0, "value": -4, "true_value": 0}
    assert api.load_agent(Pessimist).table().values[0].tolist() == [-cell for cell in range(9)]


class Oracle:
    """It knows what each position is worth, and has no opinion of the moves."""

    def evaluate(self, observations, masks):
        values = []
        for own, other, legal in observations.reshape(-1, 3, 9):
            marks = "xo" if own.sum() == other.sum() else "ox"
            board = "".join(np.select([own > 0, other > 0], list(marks), "."))
            assert np.flatnonzero(legal).tolist() == plain.moves(board)
            values.append(plain.minimax(board) * (1 if marks == "xo" else -1))
        return torch.tensor(masks).float(), np.array(values)[:, None]


@pytest.mark.slow
def test_a_search_turns_a_models_values_into_good_play():
    oracle = Oracle()
    assert api.grade(oracle)["optimal_move_rate"] == api.grade(lowest)["optimal_move_rate"]
    card = api.grade(api.load_agent(oracle, simulations=60))
    assert card["optimal_move_rate"] > 0.999
    assert card["exact"]


def test_the_search_asks_in_batches_about_real_positions_and_heeds_the_priors(tmp_path):
    start = api.new_game("ultimate", moves="44 33 00")

    def evaluate(observations, masks):
        # It runs in a copy of this process, so it can only write down what it sees.
        np.save(tmp_path / f"{len(list(tmp_path.iterdir()))}.npy", observations)
        return masks * np.where(np.arange(81) == 20, 1000.0, 1.0), np.zeros(len(masks))

    view = api.analyse(api.load_agent(evaluate, "ultimate", simulations=200), start)
    seen = [np.load(file) for file in tmp_path.iterdir()]
    assert view["move"] == "22"
    assert sum(row["visits"] for row in view["moves"].values()) == 199
    assert len(seen) < 200 / 4
    near = [start]
    for _ in range(2):
        near += [position.play(move) for position in near for move in position.legal]
    asked = [row for row in np.concatenate(seen) if row[:2].sum() <= 5]
    assert len(asked) > 10
    assert {row.tobytes() for row in asked} <= {at.observation().tobytes() for at in near}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return 1 / 0", "line 3: ZeroDivisionError"),
        ("return [float('nan')] * 81", "bad.py: its probabilities should be finite"),
        ("return '44'", "bad.py: it played 44, which is not legal"),
        ("return None", "bad.py: it returned None, which is no move"),
        ("return input()", "line 3: EOFError: it asked for input"),
        ("while True: pass", "line 3: it timed out"),
        ("time.sleep(1000)", "line 3: it timed out"),
        ("os.abort()", "crashed"),
    ],
)
def test_a_fault_forfeits_with_the_board_and_the_line_and_the_match_goes_on(
    tmp_path, body, message
):
    (tmp_path / "bad.py").write_text(f"import os, time\ndef move(position):\n  {body}")
    agent = lookup.load(Spec.of_file(str(tmp_path / "bad.py"), timeout=1), "ultimate", None)
    report = api.match(agent, "random", games=2)
    assert report["forfeits_by_a"] == 2
    for forfeit in report["forfeits"]:
        assert "failed on the board ." in forfeit["reason"]
        assert message in forfeit["reason"]


def test_a_grade_of_an_object_raises_its_own_error():
    with pytest.raises(ZeroDivisionError, match="on the board"):
        api.grade(lambda position: 1 / 0)


@pytest.mark.slow
def test_a_file_is_graded_on_ultimate_by_games_and_endgames(tmp_path):
    (tmp_path / "flat.py").write_text("def evaluate(o, masks): return masks, [0] * len(masks)")
    options = ["--game", "ultimate-count", "--games", "2"]
    card = noughts_json("grade", "flat.py:simulations=30", *options, cwd=tmp_path)
    assert (card["exact"], card["vs_random/games"]) == (False, 2)
    assert card["endgames/optimal_move_rate"] > card["endgames/optimal_by_chance"]


@pytest.mark.slow
def test_the_worked_example_learns_to_be_unbeatable_and_is_kept_with_its_q():
    *history, result = snapshots(Custom(source=EXAMPLE.name), source=EXAMPLE)
    first, last = (grade(snapshot.model).figures for snapshot in (history[0], result))
    assert [snapshot.step for snapshot in history] == snapshot_steps(150_000, 10)
    assert first["optimal_move_rate"] < last["optimal_move_rate"]
    assert last["unbeatable"]
    assert json.loads(result.files["saved/q.json"])["." * 9]["4"] == result.model.values[0, 4]


@pytest.mark.slow
def test_an_object_in_memory_is_the_same_agent_as_its_file():
    learner = runpy.run_path(str(EXAMPLE))["PlainQLearner"](seed=3, episodes=500)
    untrained = api.load_agent(learner)
    list(learner.learn())
    entry = Custom(source=EXAMPLE.name, settings={"episodes": 500, "alpha": 0.5})
    policy = snapshots(entry, 3, source=EXAMPLE)[-1].model
    assert api.grade(learner).items() >= grade(policy).figures.items()
    assert api.grade(untrained)["win_rate_x"] == api.grade(lowest)["win_rate_x"]


@pytest.mark.slow
def test_on_ultimate_it_is_stored_with_its_modules_and_what_it_saved(tmp_path):
    (tmp_path / "helper.py").write_text("NAME = 'at.txt'")
    (tmp_path / "mine.py").write_text("""import helper
class Mine:
    at = 0
    def learn(self):
        self.at = -1
        yield 1
    def move(self, position): return position.legal[self.at]
    def save(self, folder): (folder / helper.NAME).write_text(str(self.at))
    @classmethod
    def load(cls, folder):
        agent = cls()
        agent.at = int((folder / helper.NAME).read_text()) - 1
        return agent
""")
    entry = Custom(source="mine.py", game="ultimate", deps=["helper.py"])
    result = snapshots(entry, source=tmp_path / "mine.py")[-1]
    assert result.files.keys() == {"source.py", "code/mine.py", "code/helper.py", "saved/at.txt"}
    result.stored.save(tmp_path / "model.npz")
    (tmp_path / "helper.py").unlink()
    assert load_agent(tmp_path, "ultimate").move(api.new_game("ultimate")) == "87"


def test_a_table_saved_by_a_spreadsheet_grades_the_same(tmp_path):
    tree = get_game("tictactoe").tree
    (tmp_path / "t.csv").write_text(probabilities_csv(tree, builtin("heuristic").probabilities))
    shuffled = pd.read_csv(tmp_path / "t.csv").sample(frac=1, random_state=1).iloc[:, ::-1]
    shuffled.to_csv(tmp_path / "t.csv", sep=";", decimal=",", encoding="utf-16")
    assert api.grade(tmp_path / "t.csv") | {"agent": "heuristic"} == api.grade("heuristic")
