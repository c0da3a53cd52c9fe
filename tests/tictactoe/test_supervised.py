import numpy as np
import pytest

from noughts.core.errors import NoughtsError
from noughts.tictactoe import builtin, rules
from noughts.tictactoe.datasets import label_positions, play_games
from noughts.tictactoe.learners import estimators, network
from noughts.tictactoe.learners.supervised import (
    Examples,
    choose_examples,
    fit_and_score,
    held_out_boards,
    policy_of,
)
from noughts.tictactoe.settings import Estimator, GamesDataset, LabelledDataset, Network
from support import SHIPPED


def examples_for(solution, settings):
    name = settings.dataset.removeprefix("data/")
    dataset = SHIPPED.entry("datasets", name, GamesDataset, LabelledDataset)
    source = builtin.BUILTIN[dataset.source.removeprefix("models/")](solution).probabilities
    if isinstance(dataset, GamesDataset):
        return choose_examples(play_games(solution.tree, source, dataset, 1), settings)
    return choose_examples(label_positions(solution, source, dataset), settings)


def estimator(solution, name, **changes):
    settings = SHIPPED.entry("sklearn", name, Estimator).model_copy(update=changes)
    examples = examples_for(solution, settings)
    return fit_and_score(solution, examples, lambda e: estimators.fit(e, settings, 1), settings, 1)


def perceptron(solution, name, seed=1, **changes):
    changes = {"device": "cpu", "snapshots": 1, **changes}
    settings = SHIPPED.entry("torch", name, Network).model_copy(update=changes)
    return network.fit(solution.tree, examples_for(solution, settings), settings, seed)


def test_a_board_and_its_reflections_are_held_out_together(tree):
    held_out = held_out_boards(tree.open_boards, 0.2, seed=1)
    assert 0.12 < held_out.mean() < 0.28
    for order in rules.SYMMETRIES:
        assert np.array_equal(held_out_boards(tree.open_boards[:, order], 0.2, seed=1), held_out)


def test_augmenting_turns_the_move_with_the_board(solution):
    settings = SHIPPED.entry("torch", "mlp", Network)
    turned = examples_for(solution, settings).augmented()
    assert solution.optimal[solution.tree.find(turned.boards), turned.move].all()


def test_memorising_does_not_pass_for_generalising(solution, grader):
    tree_on_labels = {"dataset": "data/perfect_labels", "rows": "all", "head": "cell"}
    twin = estimator(solution, "decision_tree_classic", refit=False, **tree_on_labels)
    refitted = estimator(solution, "decision_tree_classic", **tree_on_labels)
    for fitted in (twin, refitted):
        assert fitted.metrics["fit/train_optimal_move_rate"] == 1
        assert fitted.metrics["fit/held_out_optimal_move_rate"] < 0.85
    assert twin.metrics["fit/positions_seen_by_agent"] < 0.9
    assert refitted.metrics["fit/positions_seen_by_agent"] == 1
    assert grader.grade(refitted.policy).figures["optimal_move_rate"] == 1


@pytest.mark.parametrize("name", [n for n in SHIPPED.names("sklearn") if n.endswith("_classic")])
def test_the_published_estimators_play_little_better_than_random(solution, grader, name):
    fitted = estimator(solution, name, max_rows=1500, holdout=0.0)
    assert 0.55 < grader.grade(fitted.policy).figures["optimal_move_rate"] < 0.72


def test_a_missing_class_gets_no_probability(tree):
    examples = Examples(tree.open_boards[:3], np.array([1, 1, 1]), np.array([5, 3, 5]))
    settings = SHIPPED.entry("sklearn", "decision_tree_classic", Estimator)
    scores = policy_of(estimators.fit(examples, settings, 1), tree).scores
    assert np.flatnonzero(scores.any(axis=0)).tolist() == [3, 5]


def test_the_row_cap_holds(solution):
    heads = estimator(solution, "gaussian_nb_classic", max_rows=123).model.heads
    assert [head.class_count_.sum() for side in heads.values() for head in side.values()] == [
        123
    ] * 4


def test_drawn_games_have_no_winner_to_learn_from(solution):
    perfect = builtin.perfect(solution).probabilities
    rows = play_games(solution.tree, perfect, GamesDataset(source="", games=9), 1)
    with pytest.raises(NoughtsError, match="nothing to learn"):
        choose_examples(rows, SHIPPED.entry("sklearn", "gaussian_nb_classic", Estimator))


@pytest.mark.parametrize("seed", range(10))
def test_mlp_cannot_be_beaten(solution, grader, seed):
    figures = grader.grade(policy_of(perceptron(solution, "mlp", seed), solution.tree)).figures
    assert (figures["worst_case_x"], figures["worst_case_o"]) == (0, 0)


def test_the_second_softmax_is_what_fails_the_published_test(solution, grader):
    """It soon stops the gradient for the rarer cells, which the net then never picks."""
    published = perceptron(solution, "mlp_classic", epochs=15)
    repaired = perceptron(solution, "mlp_classic", epochs=15, softmax_twice=False)
    assert network.published_test_cell(repaired) == 6 != network.published_test_cell(published)
    assert grader.grade(policy_of(published, solution.tree)).figures["illegal_pick_rate"] > 0.02


def test_a_diverging_network_is_an_error(solution):
    with pytest.raises(NoughtsError, match="diverged"):
        perceptron(solution, "mlp", learning_rate=1e30, epochs=2)


def test_a_held_out_position_is_not_trained_on_with_its_marks_swapped(tree):
    swapped = rules.swap_marks(tree.open_boards)
    assert np.array_equal(
        held_out_boards(swapped, 0.2, 1), held_out_boards(tree.open_boards, 0.2, 1)
    )


def test_training_scores_are_of_the_rows_under_the_cap(solution):
    metrics = estimator(solution, "gaussian_nb_classic", max_rows=50).metrics
    assert metrics["fit/train_rows"] == 100
    assert metrics["fit/positions_seen_by_agent"] < 0.2
