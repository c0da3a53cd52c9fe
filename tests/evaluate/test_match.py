import json
import signal
import subprocess
import sys
import time
from dataclasses import replace

import pandas as pd
import psutil
import pytest
from mlflow import MlflowClient

from noughts.agents.agent import Agent
from noughts.agents.referee import Referee
from noughts.agents.terms import Terms
from noughts.cli.players import Player, builds_of
from noughts.evaluate.sampled.match import MatchPlan, play_match
from noughts.evaluate.sampled.match_report import play_and_report
from noughts.evaluate.sampled.statistics import Sprt
from noughts.experiment.cross_table import draw_cross_table
from noughts.games.catalog import new_game
from support import builtin, environment, noughts, noughts_json, posix_only, write_params

pytestmark = pytest.mark.slow

QUICK = ["mcts:simulations=30", "random", "--game", "ultimate-count"]


def saved_games(path):
    lines = [line.split("#", 1) for line in path.read_text().splitlines()]
    return [(moves.split(), json.loads(tags)) for moves, tags in lines]


def test_each_opening_is_played_from_both_seats_and_the_games_add_up(tmp_path):
    report = noughts_json("match", *QUICK, "--games", "20", "--out", "g.txt", cwd=tmp_path)
    games = saved_games(tmp_path / "g.txt")
    openings = [tuple(moves[:3]) for moves, _ in games]
    assert openings[::2] == openings[1::2]
    assert len(set(openings)) == 10
    assert [tags["x"] for _, tags in games] == QUICK[:2] * 10
    for moves, tags in games:
        assert new_game(tags["game"], moves=" ".join(moves)).result == tags["result"]
    assert report["wins"] == sum(tags.get(tags["result"]) == QUICK[0] for _, tags in games) > 15


def test_workers_change_nothing_but_the_seed_does(tmp_path):
    options = ["--sprt", "--elo1", "100", "--workers", "3", "--seed", "2", "--out", "a"]
    reports = [noughts_json("match", *QUICK, *options, cwd=tmp_path)]
    searcher = builtin("mcts", "ultimate-count").changed(simulations=30)
    players = [replace(searcher, name=QUICK[0]), builtin("random", "ultimate-count")]
    builds = builds_of([Player.parse(text, None, None) for text in QUICK[:2]], None)
    for name, workers, seed in (("b", 1, 2), ("c", 3, 1)):
        files = [tmp_path / name]
        test = Sprt(0, 100)
        reports.append(play_and_report(players, Terms(), seed, test, workers, files, builds=builds))
    for report in reports:
        assert (report["sprt"]["accepted"], report["elo_is_biased"]) == ("elo1", True)
        assert report["games"] < 100
    a, b, c = (tmp_path.joinpath(name).read_text() for name in "abc")
    assert a == b != c


def test_tictactoe_openings_are_never_lost_and_odd_counts_round_up(tmp_path):
    done = noughts("match", "perfect", "perfect", "--games", "199", "--json", cwd=tmp_path)
    assert json.loads(done.stdout)["draws"] == 200
    assert "200 are played" in done.stderr


def test_the_referee_checks_every_move():
    class Stubborn(Agent):
        def choose(self, position, clock):
            return "44"

    games, plan = [], MatchPlan(pairs=2, opening_plies=0, seed=1)
    tally = play_match(Stubborn(game="ultimate"), builtin("random", "ultimate"), plan, games.append)
    assert (tally.losses, tally.forfeits_by_a) == (4, 4)
    assert games[0].forfeit.startswith("x played the illegal move '44' on the board .")


def test_the_referee_asks_for_no_move_that_is_given_or_imposed():
    class Lowest(Agent):
        def choose(self, position, clock):
            return position.legal[0]

    def centre_at_once(position):
        return "4" if "4" in position.legal else None

    referee = Referee("tictactoe", opening=["8"])
    player = Lowest(game="tictactoe")
    assert referee.play({"x": player, "o": player}, impose=centre_at_once) == "x"
    assert referee.moves == ["8", "4", "0", "1", "2", "3", "5"]
    assert [turn.move for turn in referee.turns if turn.was_imposed] == ["4"]
    assert referee.turns[0].position.board == "........x"


def test_a_tracked_match_is_a_run(tmp_path):
    write_params(tmp_path)
    report = noughts_json("match", *QUICK, "--games", "4", "--track", cwd=tmp_path)
    client = MlflowClient(f"sqlite:///{tmp_path}/mlflow.db")
    (run,) = client.search_runs([client.get_experiment_by_name("noughts").experiment_id])
    assert run.data.metrics["match/elo_low"] == report["elo_low"]
    assert "games.txt" in [file.path for file in client.list_artifacts(run.info.run_id)]


ENDLESS = "mcts:simulations=1000000000,nodes=100000"


@pytest.fixture(scope="module")
def compiled_search():
    """With the kernels in the cache, a signal meets the search and not the compiler."""
    builtin("mcts", "ultimate").warm_up()


@posix_only
@pytest.mark.usefixtures("compiled_search")
@pytest.mark.parametrize(
    ("command", "stop"),
    [
        (["analyse", ENDLESS], signal.SIGINT),
        (["match", ENDLESS, ENDLESS], signal.SIGINT),
        (["perft", "12"], signal.SIGTERM),
    ],
)
def test_ctrl_c_stops_work_that_would_take_hours(command, stop):
    command = [sys.executable, "-m", "noughts", *command, "--game", "ultimate"]
    with subprocess.Popen(command, env=environment(), stderr=subprocess.PIPE, text=True) as child:
        while child.poll() is None and psutil.Process(child.pid).cpu_times().user < 3:
            time.sleep(0.1)
        child.send_signal(stop)
        try:
            assert "Traceback" not in child.communicate(timeout=60)[1]
        finally:
            child.kill()
    assert child.returncode == 130


@pytest.mark.filterwarnings("error")
def test_any_command_fits_in_the_picture_of_a_cross_table(tmp_path):
    names = ["codingame:$\\oops{$", "riddles:" + "long " * 40]
    scores = pd.DataFrame([[None, 0.3], [0.7, None]], names, names, dtype=float)
    draw_cross_table(scores, "league", tmp_path / "table.png")
    assert (tmp_path / "table.png").read_bytes().startswith(b"\x89PNG")


def test_work_that_would_take_days_is_refused(tmp_path):
    done = noughts("perft", "13", "--game", "ultimate", cwd=tmp_path, status=2)
    assert "deepest perft is 12" in done.stderr
