"""A games file as a league, and games that survive a killed run."""

import json
import signal
import subprocess
import sys
from collections import Counter

import pytest

from in_process import command, command_json, refusal
from noughts.cli.players import Player
from noughts.evaluate.sampled.saving import claimed
from noughts.evaluate.sampled.statistics import elo_text
from noughts.experiment.check import Checked
from noughts.games.record import GameRecord
from noughts.support.errors import NoughtsError
from shell_bots import PATIENT, bot, script, tags_in
from support import environment, posix_only, wait_for, write_params

pytestmark = pytest.mark.slow

THREE = "old=random", "new=heuristic", "perfect"
SMALL = "--game", "tictactoe", "--games", "6"
A_GAME = GameRecord(("4",), "tictactoe", "a", "b", "x").line()


def add(folder, *arguments):
    return command_json("tournament", *arguments, "--add", "league.txt", cwd=folder)


def ratings(result):
    return {row["name"]: (row["elo"], row["elo_low"], row["games"]) for row in result["players"]}


@pytest.mark.parametrize("kept", [[0], [1, 2, 5, 9], [3, 0, 17, 16], range(18)])
def test_a_league_that_lacks_games_ends_as_if_it_had_never_stopped(tmp_path, kept):
    whole = command_json("tournament", *THREE, *SMALL, "--out", "whole.txt", cwd=tmp_path)
    lines = (tmp_path / "whole.txt").read_text().splitlines(keepends=True)
    start = "".join(lines[index] for index in kept)
    (tmp_path / "league.txt").write_text(start)

    resumed = add(tmp_path, *THREE, *SMALL)
    assert (whole["played"], resumed["played"]) == (18, 18 - len(kept))
    assert ratings(resumed) == ratings(whole)
    text = (tmp_path / "league.txt").read_text()
    assert text.startswith(start)
    assert sorted(text.replace(', "added": true', "").splitlines(keepends=True)) == sorted(lines)


def test_a_new_build_plays_only_its_own_games_and_all_are_rated(tmp_path):
    assert add(tmp_path, *THREE, *SMALL)["played"] == 18
    result = add(tmp_path, "old=random", "newer=heuristic_classic", "--games", "10")
    assert (result["played"], result["anchor"], result["game"]) == (10, "old", "tictactoe")
    games = {row["name"]: row["games"] for row in result["players"]}
    assert games == {"old": 22, "new": 12, "perfect": 12, "newer": 10}

    only_rated = add(tmp_path)
    assert only_rated["played"] == 0
    for name, figures in ratings(result).items():
        assert ratings(only_rated)[name] == pytest.approx(figures, abs=1e-3)
    assert "28 games; 0 were played now" in command(
        "tournament", "--add", "league.txt", cwd=tmp_path
    )


def test_half_a_pair_is_finished_from_its_own_opening_whatever_the_seed(tmp_path):
    half = GameRecord(("4", "0", "1"), "tictactoe", "b", "a", "x", "o crashed", opening_plies=2)
    (tmp_path / "league.txt").write_text(half.line())
    assert "no pair of games" in refusal("tournament", "--add", "league.txt", cwd=tmp_path)
    assert add(tmp_path, "a=random", "b=random", "--games", "2", "--seed", "9")["played"] == 1
    other = tags_in(tmp_path / "league.txt")[1]
    assert (other["x"], other["moves"][:2]) == ("a", ["4", "0"])


def test_a_file_of_an_earlier_release_is_a_league_however_it_was_saved(tmp_path):
    command("match", "random", "perfect", "--games", "4", "--out", "league.txt", cwd=tmp_path)
    lines = ["# My league", ""]
    for game in tags_in(tmp_path / "league.txt"):
        tags = {key: game[key] for key in ("game", "x", "o", "result", "opening_plies")}
        lines.append(f"{' '.join(game['moves'])} # {json.dumps(tags)}")
    (tmp_path / "league.txt").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    assert add(tmp_path, "perfect", "random", "--games", "6")["played"] == 2
    assert [row["games"] for row in add(tmp_path)["players"]] == [6, 6]


@pytest.mark.parametrize("lost", [2, 40, -3])
def test_a_last_line_that_was_cut_short_is_played_again(tmp_path, lost):
    add(tmp_path, *THREE, *SMALL)
    file = tmp_path / "league.txt"
    *earlier, last = whole = file.read_text().splitlines(keepends=True)
    file.write_text("".join(earlier) + last[:-lost])
    # Only a run that goes on to play changes the file.
    assert add(tmp_path)["played"] == 0
    refusal("tournament", "old=perfect", "perfect", "--add", "league.txt", cwd=tmp_path)
    assert file.read_text().endswith(last[:-lost])
    assert add(tmp_path, *THREE, *SMALL)["played"] == 1
    assert file.read_text() == "".join(whole)


@pytest.mark.parametrize(
    ("arguments", "extra_line", "cause"),
    [
        (["old=perfect", "perfect"], "", "old has changed since its games"),
        (["a=random", "b=random"], "", "also name one of its players"),
        (["old=random", "mcts", "--game", "ultimate"], "", "a league of tictactoe"),
        (["old=random", "old=perfect"], "", "each only once"),
        ([*THREE, "--out", "other.txt"], "", "leave out --out"),
        (["old", "new"], "", "but not how to run it"),
        ([*THREE, "--move-time", "10"], "", "had no clock, and not 10 ms a move"),
        (THREE, "4 0 8\n", "line 19 is no finished game"),
        (THREE, A_GAME.strip().replace('"x"}', "X}"), "line 19 is no finished game"),
        (THREE, A_GAME.strip() + A_GAME, "line 19 has several games"),
        (THREE, GameRecord(("44",), "ultimate", "a", "b", "x").line(), "among games of tictactoe"),
    ],
)
def test_what_does_not_belong_in_a_league_is_refused(tmp_path, arguments, extra_line, cause):
    add(tmp_path, *THREE, *SMALL)
    file = tmp_path / "league.txt"
    before = file.read_text() + extra_line
    file.write_text(before)
    assert cause in refusal("tournament", *arguments, "--add", "league.txt", cwd=tmp_path)
    assert file.read_text() == before


@posix_only
def test_a_build_may_move_but_not_change_and_the_league_keeps_its_clock(tmp_path):
    (tmp_path / "bot.sh").write_text(script())
    add(tmp_path, "v1=codingame:sh bot.sh", "random", *SMALL, *PATIENT)
    (tmp_path / "bot.sh").rename(tmp_path / "v1.sh")
    (tmp_path / "bot.sh").write_text(script("true"))
    assert add(tmp_path, "v1=codingame:sh v1.sh", "random", "--games", "8")["played"] == 2
    assert {game["clock"][0] for game in tags_in(tmp_path / "league.txt")} == {60000}

    rebuilt = "v1=codingame:sh bot.sh", "random", "--games", "10"
    assert "v1 has changed" in refusal("tournament", *rebuilt, "--add", "league.txt", cwd=tmp_path)
    forced = add(tmp_path, *rebuilt, "--force", "--move-time", "50000")
    assert forced["played"] == 2
    assert "60000 ms a move, 50000 ms a move" in forced["notes"][0]
    add(tmp_path, "v1=codingame:sh v1.sh", "random", "--games", "12")
    assert tags_in(tmp_path / "league.txt")[-1]["clock"][0] == 60000


@posix_only
@pytest.mark.parametrize("job", ["match", "tournament"])
def test_a_program_that_is_rebuilt_stops_the_run(tmp_path, job):
    """The sixth start, which is for the fourth game, changes the bot's file."""
    rebuilding = "[ -z $turn ] && echo >>starts && [ $(wc -l <starts) = 6 ] && echo >>bot.sh"
    (tmp_path / "bot.sh").write_text(script(f"{rebuilding}; turn=1"))
    options = *SMALL, *PATIENT, "--workers", "1", "--out", "g.txt"
    message = refusal(job, "codingame:sh bot.sh", "random", *options, cwd=tmp_path)
    assert "bot.sh changed during the games" in message
    assert len(tags_in(tmp_path / "g.txt")) == 3


@posix_only
def test_a_build_is_its_code_wherever_that_lies_and_never_its_log(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")
    (tmp_path / "bin").mkdir()
    files = [tmp_path / name for name in ("bin/mine", "Bot.java", "log.txt")]
    commands = "mine log.txt", "sh Bot.java log.txt"

    def hashes():
        return [Player.parse(f"codingame:{one}", None, None).build(None).hash for one in commands]

    for file, mode in zip(files, (0o755, 0o644, 0o755), strict=True):
        file.touch(mode)
    changes = []
    for file in files:
        before = hashes()
        file.write_text("new")
        changes.append([old != new for old, new in zip(before, hashes(), strict=True)])
    assert changes == [[True, False], [False, True], [False, False]]


@posix_only
@pytest.mark.parametrize(
    ("text", "cause"),
    [("./my bots/v1 5", "quotes of its own"), ("./v2", "chmod"), ("~/v1", "home folder")],
)
def test_a_program_that_does_not_run_is_told_why(tmp_path, text, cause):
    (tmp_path / "my bots").mkdir()
    (tmp_path / "my bots/v1").touch(0o755)
    (tmp_path / "v2").touch(0o644)
    assert cause in refusal("match", f"codingame:{text}", "random", cwd=tmp_path)


@pytest.mark.parametrize("job", ["match", "tournament"])
def test_a_league_is_spared_by_out_and_by_a_second_run(tmp_path, job):
    file = tmp_path / "league.txt"
    add(tmp_path, *THREE, *SMALL)
    before = file.read_bytes()
    run = job, "random", "perfect", "--games", "2"
    assert "is a league" in refusal(*run, "--out", file.name, cwd=tmp_path)
    with claimed(file):
        for option in ("--add", "--out"):
            assert "Another run" in refusal(*run, option, file.name, "--force", cwd=tmp_path)
        assert len(add(tmp_path)["players"]) == 3
    assert file.read_bytes() == before
    command(*run, "--out", file.name, "--force", cwd=tmp_path)
    assert len(tags_in(file)) == 2


def test_a_sequential_test_goes_on_to_the_verdict_that_it_would_have_had(tmp_path):
    run = "match", "heuristic", "random", "--sprt", "--elo1", "150", "--workers", "3"
    whole = command_json(*run, "--out", "whole.txt", cwd=tmp_path)
    lines = (tmp_path / "whole.txt").read_text().splitlines(keepends=True)
    assert whole["sprt"]["accepted"]
    assert 6 < len(lines) < 100
    (tmp_path / "league.txt").write_text("".join(lines[:2] + lines[3:6]))
    resumed, again = (command_json(*run, "--add", "league.txt", cwd=tmp_path) for _ in range(2))
    assert resumed.pop("played") >= len(lines) - 5
    assert again.pop("played") == 0
    assert resumed == again == whole


def test_an_equals_sign_names_a_player_only_before_its_agent(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rate=0.1.py").touch()
    for text in ("mcts:simulations=5", "codingame:./bot c=1", "runs/c=1.py", "rate=0.1.py:Mine"):
        assert Player.parse(text, None, None).name == text
    named = Player.parse("v1.2 fast=mcts:simulations=5", None, None)
    assert (named.name, named.spec.changes) == ("v1.2 fast", {"simulations": "5"})


@posix_only
@pytest.mark.parametrize(("job", "stop"), [("match", "SIGKILL"), ("tournament", "SIGINT")])
def test_every_finished_game_outlives_the_run(tmp_path, job, stop):
    """One game hangs, so the others can't be waiting their turn to be written."""
    options = [*SMALL, "--move-time", "600000", "--workers", "2"]
    file = tmp_path / "league.txt"
    # The two tries of its openings come first, and the first start after them hangs.
    counting = "[ -z $turn ] && echo >>starts && [ $(wc -l <starts) -ge 3 ] && mkdir hung"
    players = f"a={bot(f'{counting} 2>/dev/null && cat >/dev/null; turn=1')}", "b=random"
    arguments = [sys.executable, "-m", "noughts", job, *players, *options, "--out", file.name]
    with subprocess.Popen(arguments, cwd=tmp_path, env=environment()) as child:
        try:
            wait_for(lambda: file.exists() and file.read_text().count("\n") == 5)
            child.send_signal(getattr(signal, stop))
            child.wait(60)
        finally:
            child.kill()
    assert len(tags_in(file)) == 5
    assert add(tmp_path, *players, *options)["played"] == 1
    assert Counter(game["x"] for game in tags_in(file)) == {"a": 3, "b": 3}


def test_equal_players_are_not_rated_minus_zero(tmp_path):
    assert [elo_text(elo) for elo in (-0.0, -0.4, 0.4, -0.6)] == ["+0", "+0", "+0", "-1"]
    players = [f"{name}=perfect" for name in "abc"]
    result = command_json("tournament", *players, *SMALL, cwd=tmp_path)
    assert [str(row["elo"]) for row in result["players"]] == ["0.0"] * 3


MANY = [f"mcts:simulations={count}" for count in range(1, 502)]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["match", "random", "random", "--games", "1000001"], "or equal to 1000000"),
        (["tournament", "random", "perfect", "--games", "1000001"], "or equal to 1000000"),
        (["tournament", *MANY, "--games", "2"], "at most 500 players"),
        (["tournament", *MANY[:200]], "make 1,990,000"),
        (["tune", "mcts:exploration={c}", "--range", "c=0:1", "--games", "1000001"], "1000000"),
        (["grade", "random", "--game", "ultimate", "--games", "10001"], "or equal to 10000"),
        (["grade", *["random"] * 5001], "at most 5,000"),
    ],
)
def test_an_absurd_size_is_refused(tmp_path, arguments, cause):
    assert cause in refusal(*arguments, cwd=tmp_path)


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"players": MANY}, "at most 500 can play"),
        ({"players": MANY[:200]}, "make 1,990,000"),
        ({"games": 10**7}, "or equal to 1000000"),
    ],
)
def test_an_absurd_tournament_is_refused_in_params(tmp_path, entry, cause):
    project = write_params(tmp_path, tournaments={"cup": {"game": "ultimate", **entry}})
    with pytest.raises(NoughtsError, match=f"tournaments.cup.*{cause}"):
        Checked(project)
