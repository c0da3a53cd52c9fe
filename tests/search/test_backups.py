"""How a self-play net's values enter the tree, and what is passed up from them."""

import numpy as np
import pytest

from noughts.search.tree import ROOT
from support import builtin, random_game

GAME = "ultimate-count"
POSITION = random_game(GAME, 1)[1][14]
PLAIN = {"value_weighting": 0, "fpu_reduction": 0, "greedy_backup": 0, "puct_growth": 0}


def tree_after(simulations, **settings):
    searcher = builtin("champion", GAME, **PLAIN | settings).fresh(1).searcher
    searcher.search(POSITION, simulations=simulations)
    return searcher.tree


def children(tree, node):
    return tree.nodes[node["first_child"] :][: node["children"]]


def weight(nodes, prior_visits):
    return 1 / nodes["uncertainty"] ** 2 - prior_visits


def test_a_new_moves_value_is_lowered_by_a_share_of_the_volatility():
    plain, lowered = tree_after(1), tree_after(1, fpu_reduction=0.1)
    lag = plain.nodes["estimate"][1 : plain.size[0]] - lowered.nodes["estimate"][1 : plain.size[0]]
    assert lag == pytest.approx(0.1 * plain.ratings.volatility[0], abs=1e-6)


def test_no_value_is_lowered_past_a_loss():
    searcher = builtin("champion", GAME, fpu_reduction=1).fresh(1).searcher
    searcher.search(random_game(GAME, 1)[1][40], simulations=300)
    assert searcher.tree.nodes["estimate"][: searcher.tree.size[0]].min() == -1


def test_a_value_weighs_less_by_its_volatility():
    tree = tree_after(1, value_weighting=0.5, prior_visits=2)
    expected = 2 / (1 + tree.ratings.volatility[0])
    assert expected != pytest.approx(1, abs=0.05)
    assert weight(tree.nodes[ROOT], 2) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("burst", [0, 0.5])
def test_no_weight_is_lost_on_the_way_up(burst):
    settings = {"value_weighting": 0.5, "prior_visits": 2, "burst": burst}
    own = weight(tree_after(1, **settings).nodes[ROOT], 2)
    tree = tree_after(500, **settings)
    root = tree.nodes[ROOT]
    assert weight(root, 2) == pytest.approx(own + weight(children(tree, root), 2).sum(), rel=1e-4)


def test_a_wholly_greedy_backup_passes_up_the_score_of_the_best_reply():
    def total_and_tree(simulations):
        tree = tree_after(simulations, greedy_backup=1, burst=0, prior_visits=2)
        return tree.nodes[ROOT]["average"] * (simulations + 2), tree

    for simulations in (20, 50, 100):
        before, earlier = total_and_tree(simulations)
        after, tree = total_and_tree(simulations + 1)
        moves = children(tree, tree.nodes[ROOT])
        chosen = np.argmax(moves["visits"] - children(earlier, earlier.nodes[ROOT])["visits"])
        best_reply = children(tree, moves[chosen])["score"].max()
        assert after - before == pytest.approx(best_reply, abs=1e-4)


def test_puct_grows_only_in_a_long_search_and_spreads_its_visits():
    def visits(simulations, puct_growth):
        tree = tree_after(simulations, puct_growth=puct_growth)
        return children(tree, tree.nodes[ROOT])["visits"]

    assert np.array_equal(visits(1000, 0), visits(1000, 5))
    assert visits(5000, 5).min() > 2 * visits(5000, 0).min()
