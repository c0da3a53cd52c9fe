"""The learners that improve a searching agent without training its net."""

import pytest

from noughts.games.catalog import get_game, new_game
from noughts.learn.learner import Context
from noughts.learn.search.deep_book import DeepBook
from noughts.learn.search.learner import SearchEntry
from noughts.learn.search.spsa import Spsa
from noughts.support.errors import NoughtsError
from support import builtin

GAME = "ultimate-count"
ENTRY = {"game": GAME, "net": "models/champion_v1", "book": "models/none", "nodes": 40_000}


def result(learner, book=None):
    inputs = {"net": builtin("champion_v1", GAME), "book": book}
    return list(learner.learn(Context(get_game(GAME), 1, inputs)))[-1]


@pytest.mark.slow
def test_spsa_leaves_a_bad_setting_and_keeps_within_the_limits():
    tune = {"exploration": 1.0, "prior_visits": 1, "minimax": 0.9}
    budget = {"pairs": 96, "tuning_simulations": 60, "rate": 0.05}
    tuned = result(Spsa(algorithm="spsa", **ENTRY, exploration=1.2, tune=tune, **budget))
    search = tuned.model.config.search
    assert search.exploration == tuned.metrics["tuned/exploration"] < 0.7
    assert search.simulations == 10_000


def test_spsa_names_a_setting_that_it_cannot_tune():
    learner = Spsa(algorithm="spsa", **ENTRY, tune={"putc": 0.1})
    with pytest.raises(NoughtsError, match="Did you mean 'puct'"):
        learner.search_config({"net": builtin("champion_v1", GAME).config})


def test_a_deep_book_opens_in_the_centre_and_serves_both_seats_in_every_symmetry():
    learner = DeepBook(algorithm="deep_book", **ENTRY, positions=8, book_simulations=3000)
    agent, centre = result(learner).model, new_game(GAME, moves="44")
    assert agent.book[new_game(GAME).board] == "44"
    assert all(move in new_game(GAME, board=board).legal for board, move in agent.book.items())
    assert agent.changed(simulations=1).choose(centre, None) == agent.book[centre.board]
    corners = [centre.play(move).board for move in ("33", "35", "53", "55")]
    assert all(board in agent.book for board in corners)
    assert sum(board.count("x") > board.count("o") for board in agent.book) > 3
    view = agent.changed(simulations=50).view(centre, None)
    assert (view.move, all(view.moves.values())) == (agent.book[centre.board], True)


def test_an_entry_takes_the_book_of_an_agent_that_has_one():
    lender = builtin("champion", GAME)
    assert result(SearchEntry(**ENTRY), lender).model.book == lender.book != {}
    with pytest.raises(NoughtsError, match="book: models/mcts has no opening book"):
        result(SearchEntry(**ENTRY | {"book": "models/mcts"}), builtin("mcts", GAME))
