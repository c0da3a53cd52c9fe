from dataclasses import replace

import numpy as np
import pytest

from noughts.agents.terms import Terms
from noughts.bench import openings as stage
from noughts.evaluate.sampled.match import arrange, play_match
from noughts.evaluate.sampled.openings import listed_openings
from noughts.games.catalog import get_game, new_game
from noughts.games.game import random_opening
from noughts.learn.search.lines import canonical, images
from noughts.support.errors import NoughtsError
from noughts.support.settings import validate
from support import builtin

ULTIMATE = get_game("ultimate")


def played(game, **terms):
    players = [replace(builtin("random", game), name=name) for name in "ab"]
    (players, plan), games = arrange(players, Terms(**terms), seed=1), []
    play_match(*players, plan, games.append)
    return [record.moves[: record.opening_plies] for record in games]


@pytest.mark.parametrize("game", ["ultimate", "ultimate-count"])
def test_balanced_openings_are_more_level_than_random_ones_to_another_judge(game):
    balanced, rng = listed_openings("balanced", get_game(game)), np.random.default_rng(1)
    drawn = [random_opening(new_game(game), 6, rng)[0] for _ in range(50)]
    searcher = builtin("champion", game).as_judge().searcher

    def lead(line):
        searcher.search(new_game(game, moves=line), simulations=1000)
        return abs(searcher.reports()[searcher.best_move].value)

    assert len(balanced) == 500
    assert len({canonical(get_game(game), line) for line in balanced[:50]}) == 50
    assert np.mean(list(map(lead, balanced[::10]))) < 0.6 * np.mean(list(map(lead, drawn)))
    assert set(played(game, games=10, openings="balanced")) < set(balanced)


def test_held_out_openings_leave_out_the_balanced_ones_and_their_images(tmp_path, monkeypatch):
    turned = images(ULTIMATE, listed_openings("balanced", ULTIMATE)[0])
    new = ("44", "33")
    monkeypatch.setattr(stage, "balanced_openings", lambda *_: iter([*turned, new]))
    stage.write_held_out_openings(ULTIMATE, tmp_path / "lines.txt")
    assert listed_openings(str(tmp_path / "lines.txt"), ULTIMATE) == (new,)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_each_opening_of_a_file_is_played_from_both_seats_before_any_repeats(tmp_path, encoding):
    text = '# mine\r\n44 33\r\n\r\n"44,34, 14"  # sharp\r\n44\t33\r\n00'
    (tmp_path / "lines.txt").write_bytes(text.encode(encoding))
    lines = played("ultimate", games=12, openings=str(tmp_path / "lines.txt"))
    assert lines[::2] == lines[1::2]
    assert set(lines[:6]) == set(lines[6:]) == {("44", "33"), ("44", "34", "14"), ("00",)}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("4 0\n4 4", "line 2"),
        ("4,,8", "line 1"),
        ("# none", "has no opening"),
        ("0 3 1 4 2", "this game is over"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, text, message):
    (tmp_path / "lines.txt").write_text(text)
    with pytest.raises(NoughtsError, match=message):
        listed_openings(str(tmp_path / "lines.txt"), get_game("tictactoe"))


def test_a_misspelt_name_and_a_length_beside_a_list_are_refused():
    with pytest.raises(NoughtsError, match="`balanced` or a file"):
        listed_openings("balance", ULTIMATE)
    with pytest.raises(NoughtsError, match="only to random openings"):
        validate({"openings": "balanced", "opening_plies": 2}, "match", Terms)


def test_openings_that_went_through_a_spreadsheet(tmp_path):
    (tmp_path / "lines.csv").write_text("My openings\nmove1;move2\n3;11.0\n44;\n")
    found = listed_openings(str(tmp_path / "lines.csv"), get_game("ultimate"))
    assert found == (("03", "11"), ("44",))
