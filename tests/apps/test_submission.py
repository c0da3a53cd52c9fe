"""`noughts submission`, built as the contest builds it."""

import platform
import shutil

import numpy as np
import pytest

from noughts.agents.protocols.codingame import read_move, turn_lines
from noughts.agents.searching import SearchAgent
from noughts.contest.source import source_of
from noughts.games.catalog import new_game
from noughts.games.ultimate.grid import MOVE_OF_TEXT, TEXT_OF_MOVE
from noughts.search.evaluator import Net
from noughts.search.nnue.shape import Shape
from support import builtin, noughts, noughts_json, random_game, root_children, run

GAME = "ultimate-count"
can_build = shutil.which("g++") and (platform.system(), platform.machine()) == ("Linux", "x86_64")
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not can_build, reason="needs g++ on x86 Linux")]

# For each move that it reads, the values of the moves before that one is played.
VALUES = """#define main bot
#include "bot.cpp"
#undef main
int main() {
    State start = new_game(), s = start;
    unpack(), fill_tables();
    for (int move; scanf("%d", &move) == 1; puts("")) {
        Node root = {};
        used = 1, my_side = s.mover, expand(root, s, s.free);
        children_of(root) printf("%d:%.7f:%.7f ", child->move, child->estimate, child->prior);
        printf("%d", book_move(s, s.free));
        s.play(move);
        if (s.result != ONGOING) s = start;
    }
}
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("submission")
    done = noughts("submission", "champion", "--out", "bot.cpp", "--move-time", "5", cwd=folder)
    assert done.stderr == "", "the champion fits with no rounding"
    assert len((folder / "bot.cpp").read_text("utf-8").encode("utf-16-le")) <= 2 * 100_000
    run("g++", "-std=gnu++17", "bot.cpp", "-o", "bot", cwd=folder)
    return folder


def assert_same_values(agent, folder):
    (folder / "values.cpp").write_text(VALUES)
    run("g++", "-std=gnu++17", "values.cpp", "-o", "values", cwd=folder)
    games = [random_game(agent.game, seed) for seed in range(6)]
    asked = " ".join(str(MOVE_OF_TEXT[move]) for moves, _ in games for move in moves)
    lines = run(str(folder / "values"), cwd=folder, stdin=asked).stdout.splitlines()
    for line, position in zip(lines, [at for _, seen in games for at in seen[:-1]], strict=True):
        *children, book_move = line.split()
        given = {TEXT_OF_MOVE[int(m)]: rest for m, *rest in (one.split(":") for one in children)}
        wanted = root_children(agent, position)
        assert given.keys() == wanted.keys()
        for move, (value, prior) in given.items():
            assert float(value) == pytest.approx(wanted[move].estimate, abs=1e-5)
            assert float(prior) == pytest.approx(wanted[move].prior, rel=0.01, abs=1e-5)
        assert int(book_move) == MOVE_OF_TEXT.get(agent.book.get(position.board), -1)


def test_it_values_positions_as_the_champion_does(folder):
    assert_same_values(builtin("champion", GAME), folder)


@pytest.mark.parametrize("shape", [{"hidden": 20}, {"hidden": 70, "second_layer": True}])
def test_a_small_net_for_the_other_rules_does_too(tmp_path, shape):
    shape, rng = Shape(**shape), np.random.default_rng(1)
    arrays = {
        name: rng.normal(0, 30 if kind == np.int16 else 0.1, size).astype(kind)
        for name, (kind, size) in shape.layout().items()
    }
    net = Net("value", shape.model_dump(), arrays)
    book = {at.board: at.legal[-1] for at in random_game("ultimate", 2)[1][:9]}
    config = builtin("champion", GAME, contempt=0.3, free_move_penalty=1, second_look=0.5).config
    agent = SearchAgent(config, net, book, game="ultimate")
    (tmp_path / "bot.cpp").write_text(source_of(agent, 5), "utf-8")
    assert_same_values(agent, tmp_path)


def test_it_plays_only_what_is_offered(folder):
    turns = turn_lines(GAME, None, ["00"]) + turn_lines(GAME, "01", ["03", "25"])
    lines = run(str(folder / "bot"), cwd=folder, stdin="\n".join(turns) + "\n").stdout.splitlines()
    first, second = (read_move(GAME, line) for line in lines)
    assert (first, second in ("03", "25")) == ("00", True)
    assert second in new_game(GAME, moves="00 01").legal


def test_it_plays_whole_games_and_beats_random_play(folder):
    terms = "--games", "4", "--margin", "30000"
    report = noughts_json("match", "codingame:./bot", "random", *terms, cwd=folder)
    assert report["wins"] == 4


def test_an_agent_with_no_self_play_net_is_refused(tmp_path):
    done = noughts("submission", "mcts", "--out", "bot.cpp", cwd=tmp_path, status=2)
    assert "has no self-play net" in done.stderr
    assert not any(tmp_path.iterdir())
