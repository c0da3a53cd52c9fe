"""The learners that improve a searching agent without training its net."""

from collections import Counter
from dataclasses import replace

import pytest

from noughts.games.catalog import get_game, new_game
from noughts.learn.learner import Context
from noughts.learn.search.deep_book import DeepBook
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


def defended(book, **budget):
    start = replace(builtin("mcts", GAME), book=book)
    return result(DeepBook(algorithm="deep_book", **ENTRY, positions=0, **budget), start).model


def test_after_a_loss_the_book_follows_the_game_up_to_the_first_mistake(monkeypatch):
    start = {new_game(GAME).board: "44"}
    judge = builtin("champion_v1", GAME, nodes=40_000, simulations=500)
    game = ["44"]
    for _ in range(5):
        game.append(judge.fresh(1).choose(new_game(GAME, moves=game), None))
    better = game.pop()
    game.append(next(move for move in new_game(GAME, moves=game).legal if move != better))
    for _ in range(4):
        game.append(new_game(GAME, moves=game).legal[0])

    monkeypatch.setattr(DeepBook, "_lost_game", lambda *_: tuple(game))
    book = defended(start, book_simulations=500, defence_games=1).book
    found = [book.get(new_game(GAME, moves=game[:ply]).board) for ply in (0, 1, 3, 5, 7)]
    assert found == ["44", game[1], game[3], better, None]
    assert start == {new_game(GAME).board: "44"}


def test_the_games_of_the_defence_differ_and_only_o_gets_moves_from_them():
    start = {new_game(GAME).board: "44"}
    book = defended(start, book_simulations=300, defence_games=20, defence_simulations=4).book
    added = [new_game(GAME, board=board) for board in book.keys() - start.keys()]
    assert all(at.mover == "o" and book[at.board] in at.legal for at in added)
    # One line has at most eight images at each ply.
    assert max(Counter(position.ply for position in added).values()) > 8


def test_an_agent_with_no_book_cannot_lend_one():
    learner = DeepBook(algorithm="deep_book", **ENTRY | {"book": "models/mcts"})
    with pytest.raises(NoughtsError, match="book: models/mcts has no opening book"):
        result(learner, builtin("mcts", GAME))
