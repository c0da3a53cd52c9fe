"""What every game must do. A game that is registered is tested here, with no edit."""

import pickle
from typing import get_args

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from noughts.games import state as rules
from noughts.games.catalog import get_game, new_game
from noughts.games.perft import perft
from noughts.games.registry import GAMES, GameName
from noughts.kernels.compiling import kernel
from noughts.kernels.structs import allocate
from noughts.support.errors import NoughtsError
from support import random_game

every_game = pytest.mark.parametrize("name", GAMES)
SEEDS = st.integers(0, 2**32)


def test_the_names_are_the_registered_games():
    assert get_args(GameName) == tuple(GAMES)


@every_game
@given(seed=SEEDS)
def test_a_position_is_a_value_that_its_board_sets_up_again(name, seed):
    game, (moves, positions) = get_game(name), random_game(name, seed)
    assert (positions[0], len(set(positions))) == (game.start, len(positions))
    for ply, position in enumerate(positions):
        assert (position.game, position.mover) == (name, "xo"[ply % 2])
        assert (position.result is None) == bool(position.legal) == (ply < len(moves))
        assert position.free_cells >= len(moves) - ply
        assert new_game(name, board=position.board) == position == new_game(name, moves=moves[:ply])
    assert pickle.loads(pickle.dumps(positions[3])).play(moves[3]) == positions[4]
    assert len({position.diagram() for position in positions}) == len(positions)


@every_game
@given(seed=SEEDS)
def test_moves_actions_and_observations_agree(name, seed):
    game, (moves, positions) = get_game(name), random_game(name, seed)
    for ply, (position, move) in enumerate(zip(positions, moves, strict=False)):
        assert position.play(np.int64(game.actions[move])) == positions[ply + 1]
        assert [game.moves[at] for at in np.flatnonzero(position.action_mask())] == position.legal
        own, other, legal = position.observation().reshape(3, -1)
        assert {game.moves[at] for at in np.flatnonzero(own)} == set(moves[ply % 2 : ply : 2])
        assert {game.moves[at] for at in np.flatnonzero(other)} == set(moves[1 - ply % 2 : ply : 2])
        assert np.array_equal(legal, position.action_mask())


@every_game
def test_a_bad_move_is_refused_and_changes_nothing(name):
    moves, positions = random_game(name, seed=3)
    before = [position.board for position in positions]
    for move in (moves[0], "four", -1, 10**6, True, 4.0, None):
        with pytest.raises(NoughtsError, match="not legal"):
            positions[1].play(move)
    with pytest.raises(NoughtsError, match="end of the game"):
        positions[-1].play(moves[0])
    assert [position.board for position in positions] == before


@every_game
@given(seed=SEEDS, symmetry=st.integers(1, 7))
def test_a_turned_game_is_legal_and_ends_the_same(name, seed, symmetry):
    game, (moves, positions) = get_game(name), random_game(name, seed)
    images = [game.moves[game.symmetries[symmetry, game.actions[move]]] for move in moves]
    assert new_game(name, moves=images).result == positions[-1].result


def _look_and_play(states, moves, move, facts):
    facts[0], facts[1] = rules.list_moves(states[0], moves), rules.key(states[0])
    facts[2], facts[3] = rules.may_end(states[0]), rules.wins_at_once(states[0])
    facts[4] = rules.same(states[0], states[1])
    rules.play(states[0], move)
    facts[5] = rules.same(states[0], states[1])


@every_game
@given(seed=SEEDS)
def test_the_compiled_rules_are_the_same_rules(name, seed):
    struct, (moves, positions) = get_game(name).state_class, random_game(name, seed)
    states, listed, facts = allocate(struct, 2), np.zeros(256, np.uint8), np.zeros(6, np.int64)
    keys = set()
    for position, move, after in zip(positions, moves, positions[1:], strict=False):
        states[0], states[1] = position.state[0], after.state[0]
        kernel(_look_and_play, struct)(states, listed, struct.moves.index(move), facts)
        count, key, may_end, wins_at_once, *same = facts.tolist()
        assert sorted(struct.moves[at] for at in listed[:count]) == sorted(position.legal)
        assert (states[0].tobytes(), same) == (after.state.tobytes(), [False, True])
        assert ("x", "o", "draw", None)[states[0].result] == after.result
        assert may_end or after.result is None
        assert not wins_at_once or position.mover in {
            position.play(m).result for m in position.legal
        }
        keys.add(key)
    assert len(keys - {0}) == len(moves)


@every_game
def test_perft_counts_what_python_counts(name):
    def count(position, depth):
        return sum(count(position.play(m), depth - 1) for m in position.legal) if depth else 1

    position = random_game(name, seed=1)[1][2]
    assert perft(position, 3) == count(position, 3)


@every_game
def test_only_a_solved_game_offers_its_tree(name):
    game, (moves, positions) = get_game(name), random_game(name, seed=1)
    if not game.solved:
        with pytest.raises(NoughtsError, match="too big"):
            _ = game.tree
        return
    row = 0
    for move, position in zip(moves, positions[1:], strict=True):
        row = game.tree.children[row, game.actions[move]]
        assert game.tree.positions[row] == position
    assert game.tree.result[row] == {"x": 1, "draw": 0, "o": -1}[positions[-1].result]
