import numpy as np
import pytest

import plain_tictactoe as plain
from noughts.datasets import classic_files, enumeration
from noughts.games.catalog import new_game
from noughts.games.tictactoe import rules
from noughts.support.errors import NoughtsError


def test_census():
    assert enumeration.census(enumeration.tables()) == {
        "boards/loose": 5889 + 1,
        "boards/reachable": 5478,
        "boards/canonical": 765,
        "boards/with_a_move": 4520,
        "final_boards/x": 626,
        "final_boards/o": 316,
        "final_boards/draw": 16,
        "games/x": 131_184,
        "games/o": 77_904,
        "games/draw": 46_080,
    }


def test_every_position_agrees_with_plain_minimax():
    for row in enumeration.tables()["reachable"].itertuples():
        assert row.value == plain.minimax(row.board)
        assert row.optimal_moves == " ".join(map(str, plain.optimal_moves(row.board)))
        assert new_game(board=row.board).legal == [str(c) for c in plain.moves(row.board)]


@pytest.mark.parametrize(
    ("board", "moves", "depth"),
    [
        ("xx..o....", "2", 6),
        ("x...o...x", "1 3 5 7", 6),
        ("xx.oo....", "2", 1),
        ("x..oo.xx.", "5", 1),
    ],
)
def test_the_only_optimal_moves(board, moves, depth):
    row = enumeration.tables()["reachable"].set_index("board").loc[board]
    assert (row["optimal_moves"], row["depth"]) == (moves, depth)


def test_the_loser_delays(solution):
    # O blocks at 2, X forks, O blocks one line, X completes the other.
    (position,) = rules.find(rules.from_text(["xx.o....."]))
    assert (solution.value[position], solution.depth[position]) == (1, 4)


def test_the_tree_has_the_loose_boards_on_which_play_stopped_at_a_win(tree):
    boards = rules.loose_boards()
    boards = boards[~rules.has_line(boards, rules.mover(boards))]
    in_order = boards[np.lexsort((rules.plies(boards), rules.is_finished(boards)))]
    assert list(tree.rows) == rules.to_text(in_order)


def test_a_win_on_the_ninth_move_is_no_draw():
    assert new_game(moves="0 1 2 3 4 5 7 6 8").result == "x"


def test_states_file():
    lines = classic_files.states().splitlines()
    assert len(lines) == len(set(lines)) == 5889
    for line in lines:
        *cells, result = line.split(" ")
        board = "".join(".xo"[int(cell)] for cell in cells)
        unwon = "0" if "." in board else "-1"
        assert result == {"x": "1", "o": "2", None: unwon}[plain.winner(board)]


@pytest.mark.parametrize("text", ["X-O/_X_/...", "102 010 000", "x.o|.x.|...", "x.o\n.x.\n..."])
def test_boards_as_people_type_them(text):
    assert new_game(board=text).board == "x.o.x...."


@pytest.mark.parametrize(
    ("text", "cause"),
    [("xo", "9 cells"), ("xx.......", "2 X and 0 O"), ("xxxooo...", "went on"), ("q" * 9, "'q'")],
)
def test_impossible_boards_are_refused(text, cause):
    with pytest.raises(NoughtsError, match=cause):
        new_game(board=text)
