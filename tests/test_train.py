"""`noughts.train` and the study's notebook, in a folder that is no project."""

import os
import random

import nbformat
import numpy as np
import pandas as pd
import pytest

import noughts as api
from support import ROOT

pytestmark = pytest.mark.slow

QUICK = {"episodes": 500, "snapshots": 1}
TREE = {"estimator": "sklearn.tree.DecisionTreeClassifier", "holdout": 0}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_an_opponent_is_any_agent(tmp_path):
    def lowest(position):
        return position.legal[0]

    def values(opponent):
        return api.train("value_iteration", opponent=opponent).values

    against_random = values("random")
    assert np.array_equal(values("models/random"), against_random)
    assert np.array_equal(values(api.load_agent("random")), against_random)
    assert not np.array_equal(values("self"), against_random)
    exploiter = api.train("value_iteration", opponent=lowest)
    assert api.match(exploiter, lowest, games=2)["losses"] == 0
    assert list(tmp_path.iterdir()) == []


def test_a_dataset_is_a_table_a_file_or_settings():
    moves = {"xx.oo....": 2, "x........": 4}
    cells = pd.DataFrame(
        [list(board.replace(".", "b")) for board in moves], columns=list("abcdefghi")
    )
    cells = cells.assign(move=moves.values())
    cells.to_csv("moves.csv", index=False)
    own_rows = pd.DataFrame({"board": list(moves), "mover": [1, 2], "move": moves.values()})
    for dataset in (cells, own_rows, "moves.csv", {"kind": "file", "source": "moves.csv"}):
        agent = api.train("estimator", dataset=dataset, **TREE)
        assert [agent.move(api.new_game(board=board)) for board in moves] == ["2", "4"]
    labels = {"kind": "labelled", "source": "perfect"}
    assert api.grade(api.train("estimator", dataset=labels, **TREE))["optimal_move_rate"] == 1


def test_the_users_random_numbers_and_threads_are_left_alone():
    def draws(in_between):
        random.seed(5)
        np.random.seed(5)
        in_between()
        return random.random(), np.random.random(), dict(os.environ)

    assert draws(lambda: None) == draws(lambda: api.train("sarsa", **QUICK))


@pytest.mark.parametrize(
    ("algorithm", "settings", "message"),
    [
        ("q_lerning", {}, "Did you mean 'q_learning'"),
        ("sarsa", {"alfa": 0.1}, "train.alfa: unknown setting"),
        ("sarsa", {"seeds": 3}, "once for each seed"),
        (
            "sarsa",
            {
                "tune": {
                    "ranges": {"alpha": {"low": 0.1, "high": 1}},
                    "metric": "area_under_curve",
                    "trials": 2,
                }
            },
            "one agent",
        ),
        ("sarsa", {"seed": 0.5}, "train.seed"),
        ("sarsa", {"game": "chess"}, "tictactoe"),
        ("sarsa", {"opponent": "randon"}, "train.opponent: .*'random'"),
        ("estimator", TREE, "train.dataset: it needs data"),
        ("estimator", TREE | {"dataset": pd.DataFrame({"a": ["b"]})}, "dataset: the DataFrame"),
        ("estimator", TREE | {"dataset": "data/expert_games"}, "is no file"),
        ("estimator", TREE | {"dataset": {"source": "random", "game_s": 1}}, "dataset.game_s"),
    ],
)
def test_a_mistake_is_named(algorithm, settings, message):
    with pytest.raises(api.NoughtsError, match=message):
        api.train(algorithm, **settings)


def test_a_list_of_agents_must_be_the_seeds_of_one_setting():
    agent, other = (api.train("sarsa", alpha=alpha, **QUICK) for alpha in (0.1, 0.2))
    for agents, message in (([agent, other], "seed alone"), ([agent, agent], "the same seed")):
        with pytest.raises(api.NoughtsError, match=message):
            api.results(agents)


def test_the_notebook_answers_its_question(tmp_path):
    notebook = nbformat.read(ROOT / "examples/symmetry.ipynb", as_version=4)
    nbformat.validate(notebook)
    names = {}
    for cell in notebook.cells:
        if cell.cell_type == "code":
            # Four seeds a side are the fewest that can show a difference.
            cheaper = cell.source.replace("SEEDS = 10", "SEEDS = 4")
            exec(cheaper.replace('"snapshots": 20', '"snapshots": 4'), names)
    assert len(names["results"]) == 8
    assert names["found"]["sooner"] == "a"
    assert (tmp_path / "symmetry.pdf").read_bytes().startswith(b"%PDF")
