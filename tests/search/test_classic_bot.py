import io

import numpy as np
import pandas as pd
import pytest
import torch

from noughts.agents.searching import SearchAgent
from noughts.agents.store import MODEL_FILE
from noughts.datasets.games import GamesDataset
from noughts.datasets.played_games import play_game
from noughts.evaluate.sampled import endgames
from noughts.games.catalog import new_game
from noughts.games.ultimate.grid import MOVE_IMAGES, MOVE_OF_TEXT, TEXT_OF_MOVE
from noughts.guests.opening import load_agent
from noughts.learn.search.opening_book import OpeningBook
from noughts.learn.supervised import classic_net as classic
from noughts.learn.supervised.classic_net import ClassicNetwork
from noughts.learn.torch_tools import perceptron
from noughts.search.evaluator import Net
from noughts.search.settings import SearchConfig
from noughts.search.ultimate.classic_net import Shape
from noughts.support.errors import NoughtsError
from support import builtin, random_game, root_children, snapshots, turned

# A move that ends the game is valued by its result, not by the net, so none of these has one.
POSITIONS = [
    position
    for position in random_game("ultimate", seed=5)[1][:-1]
    if all(position.play(move).result is None for move in position.legal)
]


def network_for(kind, last_bias=None):
    """Random weights, or a net that gives the same outputs everywhere."""
    torch.manual_seed(1)
    network = perceptron(Shape(hidden=(400, 200)).layers(kind)).requires_grad_(False)
    network[-1].weight *= 20 if last_bias is None else 0
    network[-1].bias[:] = torch.tensor(last_bias or 0.0)
    return network


def agent_with(kind, network, **settings):
    net = Net(kind, {"hidden": (400, 200)}, classic.weights_of(network))
    return SearchAgent(
        SearchConfig.of({"endgame_boards": 9, **settings}, kind), net, game="ultimate"
    )


def kept_moves(agent, position):
    """The root's children, and the net's opinion of each."""
    return {move: float(child.estimate) for move, child in root_children(agent, position).items()}


def scores_of(learner, rows):
    torch.manual_seed(1)
    return snapshots(learner, game="ultimate", dataset=rows)[-1].metrics


def torch_outputs(kind, network, position):
    marks, count = position.marks, len(position.legal)
    marks = marks if position.mover == "x" else np.array([0, 2, 1], dtype=np.uint8)[marks]
    moves = np.array([MOVE_OF_TEXT[move] for move in position.legal])
    forced = np.full(count, position.forced)
    examples = classic.Examples(
        np.tile(marks, (count, 1)), forced, moves, np.ones(count, bool), np.arange(count)
    )
    return network(classic.inputs(kind, examples)), moves


def test_the_compiled_move_value_net_agrees_with_torch_and_prunes_by_it():
    network, pruned = network_for("move_value"), 0
    for position in POSITIONS:
        outputs, _ = torch_outputs("move_value", network, position)
        chances = dict(zip(position.legal, outputs.softmax(dim=1)[:, 1].tolist(), strict=True))
        found = kept_moves(agent_with("move_value", network, guide="bias"), position)
        assert found == pytest.approx(chances, abs=1e-5)
        threshold = float(np.mean([min(chances.values()), max(chances.values())])) - 1e-4
        agent = agent_with("move_value", network, guide="threshold", threshold=threshold)
        kept = set(kept_moves(agent, position))
        assert kept == {move for move, chance in chances.items() if chance > threshold}
        pruned += len(chances) - len(kept)
    assert pruned > 100


def test_the_compiled_cell_net_agrees_with_torch_and_keeps_the_top_four():
    network = network_for("cell")
    for position in POSITIONS:
        found = kept_moves(agent_with("cell", network, guide="top_k"), position)
        if position.forced == 9:
            assert sorted(found) == position.legal
            continue
        outputs, moves = torch_outputs("cell", network, position)
        chances = zip(position.legal, outputs[0, moves % 9].softmax(dim=0).tolist(), strict=True)
        assert found == pytest.approx(dict(sorted(chances, key=lambda c: -c[1])[:4]), abs=1e-5)


def test_with_no_promising_move_all_are_kept():
    agent = agent_with("move_value", network_for("move_value", [1e30, 0.0]), guide="threshold")
    assert sorted(kept_moves(agent, POSITIONS[7])) == POSITIONS[7].legal


def test_a_net_that_wants_only_an_occupied_cell_still_moves():
    position = new_game("ultimate").play("44")
    centre_only = network_for("cell", [1e30 if cell == 4 else -1e30 for cell in range(9)])
    agent = agent_with("cell", centre_only, guide="top_k", top_k=1, simulations=500)
    assert agent.fresh(1).choose(position, None) in position.legal


def test_the_endgame_switch_ends_the_pruning():
    agent = agent_with("cell", network_for("cell"), guide="top_k", top_k=1, endgame_boards=2)
    for position in POSITIONS:
        closed = 9 - int(position.state[0].open).bit_count()
        unpruned = closed >= 2 or position.forced == 9
        assert len(kept_moves(agent, position)) == (len(position.legal) if unpruned else 1)


def test_pruning_cuts_wins_but_never_proves_a_falsehood():
    agent = agent_with("cell", network_for("cell"), guide="top_k", top_k=1)
    solved = endgames.solved_endgames("ultimate", 40)
    harm = endgames.pruning_harm(agent.changed(endgame_boards=0), solved)
    assert (
        harm["endgames/wins_pruned_without_switch"] > harm["endgames/wins_pruned_with_switch"] == 0
    )
    for endgame in solved:
        searcher = agent.fresh(1).searcher
        searcher.search(endgame.position, simulations=3000)
        for move, report in searcher.reports().items():
            assert report.proof in (None, endgame.values[move])


def test_a_strong_bias_steers_the_search():
    network, position = network_for("move_value"), POSITIONS[4]
    agent = agent_with("move_value", network, guide="bias", bias=100, simulations=200)
    chances = kept_moves(agent, position)
    assert agent.fresh(1).choose(position, None) == max(chances, key=chances.get)


def test_a_stored_agent_plays_the_same(tmp_path):
    agent = agent_with("cell", network_for("cell"), guide="top_k", simulations=50)
    agent.stored().save(tmp_path / MODEL_FILE)
    players = [each.fresh(1) for each in (agent, load_agent(tmp_path, "ultimate"))]
    first, second = ([player.choose(p, None) for p in POSITIONS] for player in players)
    assert first == second
    with pytest.raises(NoughtsError, match="needs a move_value net"):
        agent.changed(guide="bias")


@pytest.mark.parametrize("name", ["first_weights", "second_weights", "last_bias"])
def test_a_stored_net_of_the_wrong_shape_is_refused(tmp_path, name):
    stored = agent_with("cell", network_for("cell"), guide="top_k").stored()
    stored.arrays[name] = stored.arrays[name][:-1]
    stored.save(tmp_path / MODEL_FILE)
    with pytest.raises(NoughtsError, match=f"its array '{name}'"):
        load_agent(tmp_path, "ultimate")


@pytest.fixture(scope="module")
def dataset():
    settings = GamesDataset(game="ultimate", source="", opening_plies=2)
    played = [play_game(builtin("random", "ultimate"), settings, 1, index) for index in range(300)]
    return [game for game, _ in played], pd.DataFrame([row for _, rows in played for row in rows])


def test_rows_hold_the_position_before_the_move(dataset):
    games, rows = dataset
    some = rows[::97]
    examples = classic.Examples.of(some)
    images = examples.transformed(np.arange(len(some)) % 8)
    for index, row in enumerate(some.itertuples()):
        game = games[row.game]
        position = new_game("ultimate", moves=game.moves[: row.ply])
        assert (row.board, row.forced) == (position.board[:81], position.forced)
        assert (row.move, examples.won[index]) == (
            game.moves[row.ply],
            game.result == position.mover,
        )
        image = turned(position, index % 8)
        assert np.array_equal(images.marks[index] == 1, image.marks == row.mover)
        assert images.forced[index] == image.forced
        assert TEXT_OF_MOVE[images.move[index]] in image.legal


def test_nothing_can_be_learned_about_the_cells_of_random_games(dataset):
    """A leak of the label, or of a game's rows into both sides of the split, would show here."""
    settings = ClassicNetwork(kind="cell", dataset="", epochs=3, hidden=(64, 32), holdout=0.3)
    scores = scores_of(settings, dataset[1])
    for name in ("accuracy", "top_4"):
        chance = scores[f"fit/held_out_{name}_by_chance"]
        assert scores[f"fit/held_out_{name}"] == pytest.approx(chance, abs=0.06)


def test_memorised_games_do_not_help_on_held_out_ones(dataset):
    settings = ClassicNetwork(kind="move_value", dataset="", epochs=4, augment=False, holdout=0.3)
    scores = scores_of(settings, dataset[1])
    assert scores["fit/train_accuracy"] > 0.85
    assert scores["fit/held_out_accuracy"] < 0.65
    by_row = scores_of(settings.model_copy(update={"split": "row"}), dataset[1])
    assert by_row["fit/held_out_accuracy"] > 0.75, "but they do on held-out rows"


@pytest.mark.slow
def test_the_book_opens_in_the_very_centre_and_answers_everything():
    (made,) = snapshots(OpeningBook(games=20_000, playout="uniform"))
    lines = pd.read_csv(
        io.BytesIO(made.files["lines.csv"]), dtype={"first": str, "reply": str}
    ).fillna("")
    agent = SearchAgent(SearchConfig.of({}), book=made.model.details["book"], game="ultimate")
    start = new_game("ultimate")
    assert lines["first"].nunique() == 15
    assert agent.move(start) == "44"
    for first in start.legal:
        line = [MOVE_OF_TEXT[first], MOVE_OF_TEXT[agent.move(start.play(first))]]
        images = {tuple(TEXT_OF_MOVE[move] for move in pair) for pair in MOVE_IMAGES[:, line]}
        replies = lines[lines["first"].isin([a for a, _ in images]) & (lines["reply"] != "")]
        best = replies.loc[replies["x_score"].idxmin()]
        assert (best["first"], best["reply"]) in images
