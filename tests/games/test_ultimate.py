import pyspiel
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import plain_ultimate as plain
from noughts.games.catalog import new_game
from noughts.games.perft import perft
from noughts.games.ultimate.grid import MOVE_IMAGES, MOVE_OF_TEXT, TEXT_OF_MOVE
from noughts.search.playouts import Playouts
from noughts.support.errors import NoughtsError
from support import random_game, turned

SEEDS = st.integers(0, 2**32)
RULE_SETS = st.sampled_from(["ultimate", "ultimate-count"])
DECIDED_BY_COUNT = (
    "74 43 31 03 12 56 62 18 47 33 02 16 30 11 45 36 22 77 34 24 73 32 07 05 08 17 54 65 51 63 "
    "46 50 71 53 80 66 75 57 52 68 38 14 48 88 40 41 13 25"
)


@pytest.mark.parametrize(
    ("game", "moves", "counts"),
    [
        ("ultimate", "", [81, 720, 6336, 55080, 473256, 4020960, 33782544, 281067408]),
        ("ultimate", "01 03 02 06 00", [70, 966, 12866]),
        ("ultimate-count", "10 30 11 33 12", [9, 138, 1829]),
        ("ultimate", DECIDED_BY_COUNT, [0, 0, 0, 0, 0, 0]),
        ("tictactoe", "", [9, 72, 504, 3024, 15120, 54720, 148176, 200448, 127872, 0]),
    ],
)
def test_perft(game, moves, counts):
    position = new_game(game, moves=moves)
    assert [perft(position, depth) for depth in range(len(counts) + 1)] == [1, *counts]


def test_a_million_random_games():
    shares = Playouts(playout="uniform").results(new_game("ultimate"), 10**6, seed=1) / 10**6
    assert shares == pytest.approx([0.412, 0.366, 0.222], abs=0.002)


def test_the_rule_sets_differ_when_nobody_has_a_line():
    assert new_game("ultimate", moves=DECIDED_BY_COUNT).result == "draw"
    assert new_game("ultimate-count", moves=DECIDED_BY_COUNT).result == "o"


@settings(max_examples=100)
@given(RULE_SETS, SEEDS)
def test_games_agree_with_plain_rules(game, seed):
    moves, positions = random_game(game, seed)
    for ply, position in enumerate(positions):
        twin = plain.Game(game == "ultimate-count", moves[:ply])
        assert (position.legal, position.result) == (twin.legal(), twin.result())
        assert new_game(game, board=position.board).state.tobytes() == position.state.tobytes()


@settings(max_examples=100)
@given(SEEDS)
def test_games_agree_with_open_spiel(seed):
    moves, positions = random_game("ultimate", seed)
    peer = pyspiel.load_game("ultimate_tic_tac_toe").new_initial_state()
    for move, position in zip(moves, positions, strict=False):
        board, cell = divmod(MOVE_OF_TEXT[move], 9)
        # There, a free move is two actions: the small board, and then the cell.
        if position.forced == 9:
            offered = [
                9 * b + c for b in peer.legal_actions() for c in peer.child(b).legal_actions()
            ]
            peer.apply_action(board)
        else:
            offered = [9 * board + c for c in peer.legal_actions()]
        assert sorted(TEXT_OF_MOVE[each] for each in offered) == position.legal
        peer.apply_action(cell)
    assert peer.is_terminal()
    assert peer.returns()[0] == {"x": 1, "o": -1, "draw": 0}[positions[-1].result]


def test_the_eight_symmetries_are_those_of_the_grid():
    images = {TEXT_OF_MOVE[move] for move in MOVE_IMAGES[:, MOVE_OF_TEXT["13"]]}
    assert images == {"13", "15", "73", "75", "31", "51", "37", "57"}


@given(RULE_SETS, SEEDS, st.integers(0, 7))
def test_symmetries_carry_the_forced_board(game, seed, symmetry):
    moves, positions = random_game(game, seed)
    image = new_game(game)
    for move, position in zip(moves, positions[1:], strict=True):
        image = image.play(TEXT_OF_MOVE[MOVE_IMAGES[symmetry, MOVE_OF_TEXT[move]]])
        assert image.state.tobytes() == turned(position, symmetry).state.tobytes()


def test_a_board_must_say_where_to_play():
    with pytest.raises(NoughtsError, match="where the next move goes"):
        new_game("ultimate", board="x" + "." * 80)
    assert (
        new_game("ultimate", board="X" + "-" * 80 + ":0").legal
        == new_game("ultimate", moves="00").legal
    )
