"""`tournament`, and outside programs beyond a match."""

import shlex
import shutil

import pytest

import noughts as api
from in_process import command_json, refusal
from noughts.agents.terms import Terms
from noughts.evaluate.sampled.match_report import play_and_report
from noughts.evaluate.sampled.statistics import Sprt
from shell_bots import PATIENT, bot
from support import noughts, posix_only

# It is in the shell, since a grade starts it thousands of times.
FIRST = bot()


def lowest(position):
    return position.legal[0]


@pytest.mark.slow
def test_a_tournament_of_builds_in_any_folder(tmp_path):
    (tmp_path / "v1.py").write_text("def move(position): return position.legal[0]")
    players = ["v1.py", "mcts:simulations=30", "champion:simulations=300"]
    options = ["--games", "20", "--out", "games.txt"]
    result = command_json("tournament", *players, *options, cwd=tmp_path)
    assert (result["game"], [one["name"] for one in result["players"]]) == (
        "ultimate",
        players[::-1],
    )
    best, middle, anchor = result["players"]
    assert best["elo_high"] >= best["elo"] > middle["elo"] > anchor["elo"] == 0
    assert best["elo_low"] > 0
    assert len((tmp_path / "games.txt").read_text().splitlines()) == 60
    assert "each only once" in refusal("tournament", "random", "random", cwd=tmp_path)


@posix_only
@pytest.mark.slow
def test_a_program_is_graded_like_the_same_agent_in_python(tmp_path):
    card = command_json("grade", FIRST, cwd=tmp_path)
    assert card | {"agent": "lowest"} == api.grade(lowest)


KEEPS_ITS_OWN_BOARD = """while read row column; do
    read n; while [ $((n -= 1)) -ge 0 ]; do read other; done
    taken="$taken $((3 * row + column)) "
    for cell in 0 1 2 3 4 5 6 7 8; do case $taken in *" $cell "*) ;; *) break;; esac; done
    taken="$taken $cell "
    echo $((cell / 3)) $((cell % 3))
done"""


@posix_only
@pytest.mark.slow
def test_a_program_that_ignores_the_offer_is_graded_where_its_play_leads(tmp_path):
    program = f"codingame:sh -c {shlex.quote(KEEPS_ITS_OWN_BOARD)}"
    card, truth = command_json("grade", program, cwd=tmp_path), api.grade(lowest)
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
    analyse = "analyse", FIRST, *PATIENT
    assert command_json(*analyse, "--moves", "44 33 00", cwd=tmp_path)["move"] == "01"
    assert command_json(*analyse, "--board", "xo..x....", cwd=tmp_path)["move"] == "2"
    board = api.new_game("ultimate", moves="88 66 00 11 44").board
    assert "Give the moves" in refusal("analyse", FIRST, "--board", board, cwd=tmp_path)
    shown = noughts("play", FIRST, *PATIENT, cwd=tmp_path, stdin="44\nundo\n88\nhint\n00\n").stdout
    assert [line[-3:-1] for line in shown.splitlines() if "(O) plays" in line] == ["33", "66", "01"]


@posix_only
@pytest.mark.slow
@pytest.mark.parametrize(
    ("code", "is_told"),
    [
        # Output that is not flushed comes only when the input ends.
        ("cat >/dev/null; echo 1 1", True),
        ("printf '1 1'; cat >/dev/null", True),
        ("exec sleep 600", False),
    ],
)
def test_a_bot_that_does_not_flush_is_told_so(capsys, code, is_told):
    players = [api.load_agent(text) for text in (f"codingame:sh -c {shlex.quote(code)}", "random")]
    report = play_and_report(players, Terms(games=2, opening_plies=0, start_up=0), 1, workers=2)
    reasons = [forfeit["reason"] for forfeit in report["forfeits"]]
    shown = capsys.readouterr().err
    assert ["fflush(stdout)" in said for said in (*reasons, shown)] == [is_told] * 3


def test_an_sprt_shows_how_it_stands(capsys):
    players = [api.load_agent(name) for name in ("perfect", "random")]
    assert play_and_report(players, Terms(games=500), 1, Sprt(0, 20))["sprt"]["accepted"] == "elo1"
    shown = capsys.readouterr().err
    assert "LLR +" in shown
    assert "score " in shown
