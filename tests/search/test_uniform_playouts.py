"""Ultimate's fast playouts, against the exact chances and against playouts by the plain rules."""

import functools
import itertools
import math

import numpy as np
import pytest

from noughts.games.catalog import get_game
from noughts.kernels.compiling import kernel
from noughts.search.playouts import Playouts
from noughts.search.ultimate.shuffles import all_shuffles, shuffled
from support import random_game

GAMES = 100_000


def order_of(shuffles, cells, fraction):
    return shuffled(shuffles, cells, fraction)


def test_evenly_spread_random_numbers_give_each_order_of_the_cells_once():
    shuffle = kernel(order_of)
    for cells in ([], [8], [0, 4, 7], [0, 1, 3, 5, 8], [0, 2, 3, 4, 6, 7, 8]):
        mask, count = sum(1 << cell for cell in cells), math.factorial(len(cells))
        fractions = [np.uint64((2 * nth + 1) * 2**63 // count) for nth in range(count)]
        orders = [shuffle(all_shuffles(), mask, fraction) for fraction in fractions]
        digits = map(str, cells)
        expected = [int("0" + "".join(order), 16) for order in itertools.permutations(digits)]
        assert sorted(orders) == expected


@functools.cache
def chances(position):
    """The chances that random play ends in a win for X, a win for O and a draw."""
    if position.result:
        return np.array([position.result == result for result in ("x", "o", "draw")], float)
    return np.mean([chances(position.play(move)) for move in position.legal], axis=0)


@pytest.mark.parametrize("game", ["ultimate", "ultimate-count"])
def test_late_playouts_end_as_the_exact_chances_say(game):
    positions = [at for seed in range(25) for at in random_game(game, seed)[1][:-1]]
    late = [at for at in positions if sum(map(int.bit_count, at.state[0].free.tolist())) <= 6]
    assert sum(chances(position).max() < 0.9 for position in late) >= 10
    for position in late:
        shares = Playouts(playout="uniform").results(position, GAMES, seed=1) / GAMES
        assert shares == pytest.approx(chances(position), abs=0.007)


@pytest.mark.parametrize("game", ["ultimate", "ultimate-count"])
def test_long_playouts_end_as_those_by_the_plain_rules_do(game, monkeypatch):
    positions = random_game(game, 3)[1][:46:15]
    playouts = Playouts(playout="uniform")
    fast = [playouts.results(position, GAMES, seed=1) for position in positions]
    # A game that is not known to be Ultimate gets the playouts that serve any game.
    monkeypatch.setattr("noughts.search.playouts.rule_sets", lambda name: ())
    assert type(playouts.prepare(get_game(game), None)).__name__ == "AnyGame"
    plain = [playouts.results(position, GAMES // 2, seed=2) for position in positions]
    assert np.array(fast) / GAMES == pytest.approx(2 * np.array(plain) / GAMES, abs=0.011)
