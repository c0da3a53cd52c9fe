"""`tournament`, `review`, and outside programs beyond a match."""

import json
import shlex
import shutil
import sys

import pytest

import noughts as api
import plain_tictactoe as plain
from in_process import command, command_json, refusal
from noughts.evaluate.review import review_game
from noughts.games.record import GameRecord
from noughts.search.alpha_beta import solve_moves
from support import noughts, noughts_json, posix_only, random_game

# In the shell, since a grade starts it thousands of times.
FIRST_OFFERED = """while read last; do
    read n; read first; while [ $((n -= 1)) -gt 0 ]; do read other; done; echo $first
done"""
FIRST = f"codingame:sh -c {shlex.quote(FIRST_OFFERED)}"


def lowest(position):
    return position.legal[0]


@pytest.mark.slow
def test_a_tournament_of_builds_in_any_folder(tmp_path):
    (tmp_path / "v1.py").write_text("def move(position): return position.legal[0]")
    players = ["v1.py", "mcts:simulations=30", "champion:simulations=300"]
    options = ["--games", "20", "--out", "games.txt"]
    result = noughts_json("tournament", *players, *options, cwd=tmp_path)
    assert (result["game"], [one["name"] for one in result["players"]]) == (
        "ultimate",
        players[::-1],
    )
    best, middle, anchor = result["players"]
    assert best["elo_high"] >= best["elo"] > middle["elo"] > anchor["elo"] == 0
    assert best["elo_low"] > 0
    assert len((tmp_path / "games.txt").read_text().splitlines()) == 60
    assert "each only once" in refusal("tournament", "random", "random", cwd=tmp_path)


def test_a_review_of_tictactoe_finds_just_the_mistakes():
    for seed in range(30):
        moves, positions = random_game("tictactoe", seed)
        found = review_game(
            1, 0.3, GameRecord(tuple(moves), "tictactoe", "", "", positions[-1].result)
        )
        optimal = [plain.optimal_moves(position.board) for position in positions[:-1]]
        wrong = [ply + 1 for ply, move in enumerate(moves) if int(move) not in optimal[ply]]
        assert [one.ply for one in found.mistakes] == wrong
        assert all(one.exact and int(one.best) in optimal[one.ply - 1] for one in found.mistakes)
        assert found.lost_at == (None if positions[-1].result == "draw" else wrong[-1])


@pytest.mark.slow
def test_a_review_of_ultimate_is_exact_late_and_blames_the_weaker_side_early(tmp_path):
    players = "champion:simulations=3000", "random"
    command("match", *players, "--game", "ultimate", "--games", "2", "--out", "g.txt", cwd=tmp_path)
    moves, positions = random_game("ultimate", seed=4)
    with (tmp_path / "g.txt").open("a") as file:
        file.write(" ".join(moves))
    *played, bare = command_json("review", "g.txt", "--simulations", "1000", cwd=tmp_path)["games"]
    blamed = [game[one["seat"]] for game in played for one in game["mistakes"]]
    assert set(blamed) == {"random"}
    assert all(game["lost_at"] > 3 for game in played)
    late = {one["ply"] - 1: one for one in bare["mistakes"] if one["exact"]}
    assert late
    for ply, position in enumerate(positions[:-1]):
        if position.free_cells <= 20:
            values = solve_moves(position)
            assert (ply in late) == (values[moves[ply]] < max(values.values()))
            assert ply not in late or values[late[ply]["best"]] == max(values.values())


@pytest.mark.slow
def test_a_review_names_the_game_that_breaks_the_rules(tmp_path):
    (tmp_path / "g.txt").write_text("0 1 3 2 6\n")
    assert "lost the game" in command("review", "g.txt", cwd=tmp_path)
    (tmp_path / "g.txt").write_text("0 1 3 2 6\n4 4\n")
    assert "game 2 breaks the rules" in refusal("review", "g.txt", cwd=tmp_path)


@posix_only
@pytest.mark.slow
def test_a_program_is_graded_like_the_same_agent_in_python(tmp_path):
    card = noughts_json("grade", FIRST, cwd=tmp_path)
    assert card | {"agent": "lowest"} == api.grade(lowest)


KEEPS_ITS_OWN_BOARD = """free = list(range(9))
while True:
    row, column = map(int, input().split())
    for _ in range(int(input())): input()
    if row >= 0: free.remove(3 * row + column)
    print(*divmod(free.pop(0), 3), flush=True)
"""


@pytest.mark.slow
def test_a_program_that_ignores_the_offer_is_graded_where_its_play_leads(tmp_path):
    bot = f"codingame:{shlex.join([sys.executable, '-IS', '-c', KEEPS_ITS_OWN_BOARD])}"
    card, truth = noughts_json("grade", bot, cwd=tmp_path), api.grade(lowest)
    for key in ("win_rate_x", "win_rate_o", "worst_game_x", "worst_game_o"):
        assert card[key] == truth[key]
    assert "where its own play leads" in card["note"]
    # Its rates are taken over the positions that it was asked about, and it answered them all.
    assert card["answered_rate"] == 1
    assert card["optimal_move_rate"] > 0.4


def test_a_program_named_as_a_file_is_told_the_way():
    with pytest.raises(api.NoughtsError, match="as in codingame:"):
        api.load_agent(shutil.which("git"))


@posix_only
@pytest.mark.slow
def test_a_program_is_analysed_and_played_with_undo(tmp_path):
    assert command_json("analyse", FIRST, "--moves", "44 33 00", cwd=tmp_path)["move"] == "01"
    assert command_json("analyse", FIRST, "--board", "xo..x....", cwd=tmp_path)["move"] == "2"
    board = api.new_game("ultimate", moves="88 66 00 11 44").board
    assert "Give the moves" in refusal("analyse", FIRST, "--board", board, cwd=tmp_path)
    shown = noughts("play", FIRST, cwd=tmp_path, stdin="44\nundo\n88\nhint\n00\n").stdout
    assert [line[-3:-1] for line in shown.splitlines() if "(O) plays" in line] == ["33", "66", "01"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("code", "is_told"),
    [
        ("import sys\nfor line in sys.stdin: print('4 4')", True),
        ("import sys\nfor line in sys.stdin: print('4 4', end='', flush=True)", True),
        ("while True: pass", False),
    ],
)
def test_a_bot_that_does_not_flush_is_told_so(tmp_path, code, is_told):
    bot = f"codingame:{shlex.join([sys.executable, '-E', '-c', code])}"
    options = ["--games", "2", "--opening-plies", "0", "--start-up", "500", "--json"]
    done = noughts("match", bot, "random", *options, cwd=tmp_path)
    reasons = [forfeit["reason"] for forfeit in json.loads(done.stdout)["forfeits"]]
    assert ["fflush(stdout)" in said for said in (*reasons, done.stderr)] == [is_told] * 3


@pytest.mark.slow
def test_an_sprt_shows_how_it_stands(tmp_path):
    done = noughts("match", "perfect", "random", "--sprt", "--games", "500", "--json", cwd=tmp_path)
    assert json.loads(done.stdout)["sprt"]["accepted"] == "elo1"
    assert "LLR +" in done.stderr
    assert "score " in done.stderr
