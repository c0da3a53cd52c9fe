"""What every kind of agent must do, in every game that it plays."""

import shlex
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import noughts
from noughts.agents.names import BUILTIN, Spec
from noughts.agents.store import MODEL_FILE
from noughts.agents.terms import Terms
from noughts.datasets.table_files import probabilities_csv
from noughts.evaluate.analysis import analyse
from noughts.evaluate.sampled.referee import play_game
from noughts.experiment import lookup
from noughts.games.catalog import get_game
from noughts.games.registry import GAMES
from noughts.guests.opening import load_agent
from noughts.support.errors import NoughtsError
from support import builtin, random_game

OWN = """
class Own:
    def probabilities(self, position):
        return {move: rank for rank, move in enumerate(position.legal, start=1)}
"""
KINDS = [(name, game) for name in BUILTIN for game in BUILTIN[name]]
KINDS += [("an object", game) for game in GAMES] + [("own.csv", "tictactoe")]
SLOW_KINDS = [("own.py", game) for game in GAMES]
SLOW_KINDS += [("codingame", "ultimate-count"), ("theaigames", "ultimate"), ("riddles", "ultimate")]
# Wide enough that a busy machine fails no test.
TERMS = Terms(simulations=20, margin=30_000, start_up=60_000)


@pytest.fixture(
    scope="module",
    params=[*KINDS, *(pytest.param(kind, marks=pytest.mark.slow) for kind in SLOW_KINDS)],
    ids=" in ".join,
)
def agent(request, tmp_path_factory):
    (text, game), folder = request.param, tmp_path_factory.mktemp("agent")
    if text == "an object":
        exec(OWN, namespace := {})
        return noughts.load_agent(namespace["Own"](), game)
    if "." in text:
        table = probabilities_csv(get_game("tictactoe").tree, builtin("perfect").probabilities)
        (folder / text).write_text(OWN if text == "own.py" else table)
        text = str(folder / text)
    elif text not in BUILTIN:
        text += ":" + shlex.join(
            [sys.executable, str(Path(__file__).with_name("outside_bot.py")), text, "behave"]
        )
    return lookup.load(Spec.parse(text), game, None).under(TERMS)


def test_it_plays_whole_games_in_both_seats_and_the_seed_decides_them(agent):
    opponent, opening = builtin("random", agent.game), random_game(agent.game, seed=1)[0][:2]
    for x, o in ((agent, opponent), (opponent, agent)):
        game, again = (play_game(x, o, opening, None, seed=7) for _ in range(2))
        assert (game.forfeit, list(game.moves[:2])) == (None, opening)
        assert noughts.new_game(agent.game, moves=game.moves).result == game.result is not None
        # An outside program has random numbers of its own.
        assert game == again or agent.time_control


def test_its_view_has_every_legal_move_and_no_other(agent):
    position = get_game(agent.game).start
    with closing(agent.fresh(1)) as player:
        view = analyse(player, position, None)
    assert view.move in position.legal == list(view.moves)
    assert analyse(agent, random_game(agent.game, seed=1)[1][-1], None).move is None


def test_it_refuses_a_finished_game_and_another_game(agent):
    other = next(game for game in GAMES if game != agent.game)
    with pytest.raises(NoughtsError, match="game is over"):
        agent.move(random_game(agent.game, seed=1)[1][-1])
    with pytest.raises(NoughtsError, match=f"loaded for {agent.game}"):
        agent.move(noughts.new_game(other))


def test_in_a_solved_game_it_is_a_table_that_can_be_stored(agent, tmp_path):
    game = get_game(agent.game)
    if not game.solved:
        with pytest.raises(NoughtsError, match="too big"):
            agent.table()
        return
    moves = agent.table().probabilities
    assert (moves * game.tree.legal).sum(axis=1) == pytest.approx(np.ones(game.tree.decisions))
    for row in range(0, game.tree.decisions, 41):
        assert moves[row, game.actions[agent.fresh(row).move(game.tree.positions[row])]] > 0
    agent.stored().save(tmp_path / MODEL_FILE)
    assert np.array_equal(load_agent(tmp_path, agent.game).table().probabilities, moves)
