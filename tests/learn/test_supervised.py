import gzip
import pickle

import numpy as np
import pytest

from noughts.datasets.choices import DATASETS
from noughts.datasets.games import GamesDataset
from noughts.datasets.table_games import play_games
from noughts.evaluate.exact.grading import grade
from noughts.games.tictactoe import rules
from noughts.learn.supervised.learner import Examples, held_out_boards
from noughts.learn.supervised.mlp import Mlp
from noughts.learn.torch_tools import pick_device
from noughts.support.errors import NoughtsError
from noughts.support.seeds import derive, make_reproducible
from support import SHIPPED, builtin, shipped, snapshots


def rows_for(settings):
    dataset = shipped("datasets", settings.dataset.removeprefix("data/"), DATASETS)
    source = builtin(dataset.source.removeprefix("models/"))
    return play_games(source, dataset, 1) if dataset.kind == "games" else dataset.label(source)


def examples_for(settings):
    return settings.choose_examples(rows_for(settings))


def estimator(name, **changes):
    settings = shipped("sklearn", name, **changes)
    return snapshots(settings, dataset=rows_for(settings))[-1]


def perceptron(name, seed=1, **changes):
    settings = shipped("torch", name, **{"device": "cpu", "snapshots": 1, **changes})
    make_reproducible(derive(seed, "network"))
    return settings.fit(examples_for(settings), seed)


def test_a_board_and_its_reflections_are_held_out_together():
    held_out = held_out_boards(rules.open_boards(), 0.2, seed=1)
    assert 0.12 < held_out.mean() < 0.28
    for order in rules.SYMMETRIES:
        assert np.array_equal(held_out_boards(rules.open_boards()[:, order], 0.2, seed=1), held_out)


def test_augmenting_turns_the_move_with_the_board(solution):
    settings = shipped("torch", "mlp")
    turned = examples_for(settings).augmented()
    assert solution.optimal[rules.find(turned.boards), turned.move].all()


def test_memorising_does_not_pass_for_generalising():
    tree_on_labels = {"dataset": "data/perfect_labels", "rows": "all", "head": "cell"}
    twin = estimator("decision_tree_classic", refit=False, **tree_on_labels)
    refitted = estimator("decision_tree_classic", **tree_on_labels)
    for fitted in (twin, refitted):
        assert fitted.metrics["fit/train_optimal_move_rate"] == 1
        assert fitted.metrics["fit/held_out_optimal_move_rate"] < 0.85
    assert twin.metrics["fit/positions_seen_by_agent"] < 0.9
    assert refitted.metrics["fit/positions_seen_by_agent"] == 1
    assert grade(refitted.model).figures["optimal_move_rate"] == 1


@pytest.mark.slow
@pytest.mark.parametrize("name", [n for n in SHIPPED.names("sklearn") if n.endswith("_classic")])
def test_the_published_estimators_play_little_better_than_random(name):
    fitted = estimator(name, max_rows=1500, holdout=0.0)
    assert 0.55 < grade(fitted.model).figures["optimal_move_rate"] < 0.72


def test_a_missing_class_gets_no_probability():
    examples = Examples(rules.open_boards()[:3], np.array([1, 1, 1]), np.array([5, 3, 5]))
    settings = shipped("sklearn", "decision_tree_classic")
    scores = settings.fit(examples, 1).table().predictions
    assert np.flatnonzero(scores.any(axis=0)).tolist() == [3, 5]


def test_the_row_cap_holds():
    files = estimator("gaussian_nb_classic", max_rows=123).files
    heads = pickle.loads(gzip.decompress(files["estimators.pkl.gz"]))
    assert [head.class_count_.sum() for side in heads.values() for head in side.values()] == [
        123
    ] * 4


def test_drawn_games_have_no_winner_to_learn_from():
    rows = play_games(builtin("perfect"), GamesDataset(source="", games=9), 1)
    with pytest.raises(NoughtsError, match="nothing to learn"):
        shipped("sklearn", "gaussian_nb_classic").choose_examples(rows)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_mlp_cannot_be_beaten(seed):
    figures = grade(perceptron("mlp", seed).table()).figures
    assert (figures["worst_case_x"], figures["worst_case_o"]) == (0, 0)


@pytest.mark.slow
def test_the_second_softmax_is_what_fails_the_published_test():
    """It soon stops the gradient for the rarer cells, which the net then never picks."""
    published = perceptron("mlp_classic", epochs=15)
    repaired = perceptron("mlp_classic", epochs=15, softmax_twice=False)
    key = "fit/published_test_cell"
    assert repaired.metrics()[key] == 6 != published.metrics()[key]
    assert grade(published.table()).figures["illegal_pick_rate"] > 0.02


def test_a_diverging_network_is_an_error():
    with pytest.raises(NoughtsError, match="diverged"):
        perceptron("mlp", learning_rate=1e30, epochs=2)


def test_a_held_out_position_is_not_trained_on_with_its_marks_swapped():
    swapped = rules.swap_marks(rules.open_boards())
    assert np.array_equal(
        held_out_boards(swapped, 0.2, 1), held_out_boards(rules.open_boards(), 0.2, 1)
    )


def test_training_scores_are_of_the_rows_under_the_cap():
    metrics = estimator("gaussian_nb_classic", max_rows=50).metrics
    assert metrics["fit/train_rows"] == 100
    assert metrics["fit/positions_seen_by_agent"] < 0.2


def test_dropout_changes_training_but_not_play_and_weight_decay_shrinks_the_weights():
    rows = play_games(builtin("perfect"), GamesDataset(source="", games=200, noise=0.5), seed=1)

    def fitted(**changes):
        settings = Mlp(
            dataset="", hidden=[16], epochs=5, learning_rate=0.01, snapshots=1, **changes
        )
        make_reproducible(1)
        return settings.fit(settings.choose_examples(rows), 1)

    plain, dropped, decayed = fitted(), fitted(dropout=0.5), fitted(weight_decay=5.0)
    assert dropped.snapshots[-1].metrics["train/loss"] > plain.snapshots[-1].metrics["train/loss"]
    assert np.array_equal(dropped.table().predictions, dropped.table().predictions)
    assert decayed.layers[0].weight.norm() < plain.layers[0].weight.norm() / 2


@pytest.mark.parametrize(("cuda", "mps", "chosen"), [(1, 1, "cuda"), (0, 1, "mps"), (0, 0, "cpu")])
def test_auto_is_the_best_device_that_torch_reports(monkeypatch, cuda, mps, chosen):
    monkeypatch.setattr("torch.cuda.is_available", lambda: cuda)
    monkeypatch.setattr("torch.backends.mps.is_available", lambda: mps)
    monkeypatch.setattr("noughts.learn.torch_tools._fault_of", lambda device: None)
    assert pick_device("auto").type == chosen
