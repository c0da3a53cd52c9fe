"""`noughts submission`, built as the contest builds it, and `noughts bot` in the same leagues."""

import functools
import math
import platform
import random
import shutil
import subprocess
from collections import deque
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import codingame_referee as referee
import plain_tictactoe as plain
import plain_ultimate
from in_process import command_json, refusal
from noughts.agents.protocols.bot import Bot
from noughts.agents.protocols.codingame import read_move, turn_lines
from noughts.agents.searching import SearchAgent
from noughts.cli.recognising import SUBMISSION
from noughts.contest import source
from noughts.contest.book import book_text
from noughts.games.catalog import new_game
from noughts.search.evaluator import Net
from noughts.search.nnue.shape import Shape
from support import builtin, noughts, random_game, run

GAME = "ultimate-count"
SIMULATIONS = 1500
can_build = shutil.which("g++") and (platform.system(), platform.machine()) == ("Linux", "x86_64")
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not can_build, reason="needs g++ on x86 Linux")]

# `Node` in search.cpp, under the names that Python gives its fields.
NODE = np.dtype(
    [
        *((name, "f4") for name in ("score", "uncertainty", "average", "prior", "estimate")),
        *((name, "i4") for name in ("visits", "first_child")),
        *((name, "i1") for name in ("children", "move", "proof")),
    ],
    align=True,
)


@contextmanager
def started(program):
    """Yields a running program as a player of the referee's. A busy machine fails no test."""
    with subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:

        def player(lines, seconds):
            process.stdin.write("".join(f"{line}\n" for line in lines).encode())
            process.stdin.flush()
            return process.stdout.readline().decode().removesuffix("\n")

        player.output = process.stdout
        yield player


class Probe:
    """The submission inside submission_probe.cpp, as a player that also shows its `tree`."""

    def __init__(self, program):
        self._program = program

    def new_game(self, moves=()):
        self._before_the_turn = [str(len(moves)), *map(" ".join, moves)]
        return self

    def __call__(self, lines, seconds):
        answer = self._program([*self._before_the_turn, *lines], seconds)
        self._before_the_turn = ["-1"]
        size = int(self._program.output.readline())
        self.tree = np.frombuffer(self._program.output.read(size * NODE.itemsize), NODE)
        return answer


@contextmanager
def probing(folder):
    shutil.copy(Path(__file__).with_name("submission_probe.cpp"), folder)
    run("g++", "-std=gnu++17", "submission_probe.cpp", "-o", "probe", cwd=folder)
    with started(folder / "probe") as program:
        yield Probe(program)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("submission")
    options = "--out", "bot.cpp", "--move-time", "5"
    done = noughts("submission", f"champion:simulations={SIMULATIONS}", *options, cwd=folder)
    assert done.stderr == "", "the champion fits with no rounding"
    assert len((folder / "bot.cpp").read_text("utf-8").encode("utf-16-le")) <= 2 * 100_000
    run("g++", "-std=gnu++17", "bot.cpp", "-o", "bot", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def probe(folder):
    with probing(folder) as probe:
        yield probe


def random_agent(shape, **settings):
    shape, rng = Shape(**shape), np.random.default_rng(1)
    arrays = {
        name: rng.normal(0, 30 if kind == np.int16 else 0.1, size).astype(kind)
        for name, (kind, size) in shape.layout().items()
    }
    net = Net("value", shape.model_dump(), arrays)
    book = {at.board: at.legal[-1] for at in random_game("ultimate", 2)[1][:12]}
    config = builtin("champion", GAME).config
    return SearchAgent(config, net, book, game="ultimate").changed(**settings)


def assert_same_turn(probe, agent, game):
    """Both search the game's position. Their trees must be the same, node for node."""
    move = referee.ask(probe, game, random.Random(1))
    position = new_game(agent.game, moves=game.moves)
    agent.searcher.search(position, simulations=agent.config.search.simulations)
    tree = agent.searcher.tree
    wanted = tree.nodes[: tree.size[0]]
    assert len(probe.tree) == len(wanted), game.moves
    for name in NODE.names:
        # With no `puct`, Python does not work out the priors.
        if name != "prior" or agent.config.search.puct:
            np.testing.assert_array_equal(probe.tree[name], wanted[name], f"{name} {game.moves}")
    assert move == agent.book.get(position.board, agent.searcher.best_move)
    return move


def assert_same_search(probe, agent, games):
    """Compares them on each position of a random game, and over whole games with one tree."""
    count_rules = agent.game == GAME
    moves, _ = random_game(agent.game, 2)
    for ply in range(len(moves)):
        probe.new_game(moves[:ply][:-1])
        assert_same_turn(probe, agent.fresh(1), plain_ultimate.Game(count_rules, moves[:ply]))

    for seed in range(games):
        # Mostly the reply is the one that it expects, so that much of the tree is kept.
        rng, rival = random.Random(seed), replace(agent.changed(simulations=100), book={})
        game, player = plain_ultimate.Game(count_rules, ["44"][: seed % 2]), agent.fresh(1)
        probe.new_game()
        while not game.result():
            game = game.play(assert_same_turn(probe, player, game))
            if not game.result():
                reply = rival.move(new_game(agent.game, moves=game.moves))
                game = game.play(reply if rng.random() < 0.9 else rng.choice(game.legal()))


def test_it_searches_as_the_champion_does_visit_for_visit(probe):
    assert_same_search(probe, builtin("champion", GAME, simulations=SIMULATIONS), games=6)


@pytest.mark.parametrize(
    ("shape", "settings"),
    [
        (
            {"hidden": 20},
            {"puct": 0, "exploration": 0.5, "confidence_bound": 0, "prior_visits": 0}
            | {"expand_after": 2, "keep_after": 0, "nodes": 500, "burst": 0.7},
        ),
        (
            {"hidden": 70, "second_layer": True, "encoder": True},
            {"contempt": 0.3, "free_move_penalty": 1, "second_look": 0.5, "reuse": False},
        ),
        (
            {"hidden": 20, "second_layer": True},
            {"value_weighting": 0.9, "fpu_reduction": 0.2, "greedy_backup": 0.5}
            | {"puct_growth": 2, "expand_after": 1, "simulations": 2000},
        ),
        # This tree is cleared out after some moves, and not after others.
        ({"hidden": 20}, {"keep_after": 6, "nodes": 10_000}),
    ],
)
def test_so_do_other_nets_and_settings_under_the_other_rules(tmp_path, shape, settings):
    agent = random_agent(shape, **{"simulations": 300} | settings)
    (tmp_path / "bot.cpp").write_text(source.source_of(agent, 5), "utf-8")
    with probing(tmp_path) as probe:
        assert_same_search(probe, agent, games=2)


def test_it_plays_its_book_from_one_entry_for_all_the_images_of_a_board(probe):
    agent = builtin("champion", GAME)
    waiting, played = [(), ("44",)], set()
    while waiting:
        line = waiting.pop()
        position = new_game(GAME, moves=line)
        if position.board in played or position.board not in agent.book or len(line) > 5:
            continue
        played.add(position.board)
        probe.new_game(line[:-1])
        move = referee.ask(probe, plain_ultimate.Game(True, line), random.Random(1))
        assert move == agent.book[position.board], line
        waiting += [(*line, move, reply) for reply in position.play(move).legal]
    assert len(played) > 30
    assert len(book_text(agent.book)) < 3 * len(agent.book) / 7


def test_a_net_that_is_too_long_is_rounded_until_it_fits_with_its_signature(monkeypatch, capsys):
    agent = random_agent({"hidden": 4})
    limit = len(SUBMISSION.signed(source.source_of(agent, 5))) - 1
    monkeypatch.setattr(source, "MAX_LENGTH", limit)
    assert len(SUBMISSION.signed(source.source_of(agent, 5))) <= limit
    assert "Rounding weights to multiples of 2" in capsys.readouterr().err


def python_bot():
    """A new `noughts bot` as a player of the referee's."""
    unread = deque()
    agent = builtin("mcts", GAME, simulations=20, nodes=1000)
    answers = Bot(agent, None).answers("codingame", iter(unread.popleft, None))

    def player(lines, seconds):
        unread.extend(lines)
        return next(answers)

    return player


@pytest.fixture(params=["submission", "bot"])
def new_player(request, probe):
    return probe.new_game if request.param == "submission" else python_bot


@functools.cache
def most_wins(board, seat):
    """The greatest chance of beating random play, for a player who makes only optimal moves."""
    if not plain.moves(board):
        return Fraction(plain.winner(board) == seat)
    if plain.mover(board) == seat:
        return max(most_wins(plain.play(board, cell), seat) for cell in plain.optimal_moves(board))
    replies = plain.uniformly(board).items()
    return sum(chance * most_wins(plain.play(board, cell), seat) for cell, chance in replies)


@pytest.mark.parametrize(("seat", "wins"), [("x", Fraction(191, 192)), ("o", Fraction(866, 945))])
def test_in_the_lowest_league_it_never_loses_and_sets_the_most_traps(new_player, seat, wins):
    chances = {seat: 0, "draw": 0}
    for game in referee.every_lowest_league_game(new_player, seat):
        assert game.result() in chances, game.moves
        choices = [9 - ply for ply in range(len(game.moves)) if "xo"[ply % 2] != seat]
        chances[game.result()] += Fraction(1, math.prod(choices))
    assert chances == {seat: wins, "draw": 1 - wins}
    assert wins == most_wins(plain.EMPTY, seat)


def test_after_any_forced_opening_it_plays_the_best_trap(new_player):
    start = referee.start_of(1)
    openings = [start.play(move) for move in start.legal()]
    for game in [opening.play(move) for opening in openings for move in opening.legal()]:
        player = new_player()
        forced = " ".join(game.moves[0])
        assert player(["-1 -1", "1", forced], 1) == forced
        board = game.play(referee.ask(player, game, random.Random(1))).board
        assert plain.minimax(board) == plain.minimax(game.board)
        assert most_wins(board, "x") == most_wins(game.board, "x")


@pytest.mark.parametrize("first", referee.start_of(1).legal())
def test_as_o_it_tells_ultimate_from_the_lowest_league(new_player, first):
    def choose(game):
        return game.legal()[-1] if game.moves else first

    game = referee.play(2, new_player(), "o", choose)
    assert first != "00" or game.moves[1] == "11"


@pytest.mark.parametrize(("league", "seat"), [(1, "x"), (1, "o"), (2, "x"), (2, "o")])
def test_the_one_file_beats_a_careless_player_in_every_league(folder, league, seat):
    with started(folder / "bot") as player:
        game = referee.play(league, player, seat, lambda game: game.legal()[0])
    assert game.result() == seat
    assert seat == "x" or game.moves[:2] == ("00", "11")


def test_it_plays_only_what_is_offered(folder):
    turns = turn_lines(GAME, None, ["00"]) + turn_lines(GAME, "01", ["03", "25"])
    lines = run(str(folder / "bot"), cwd=folder, stdin="\n".join(turns) + "\n").stdout.splitlines()
    first, second = (read_move(GAME, line) for line in lines)
    assert (first, second in ("03", "25")) == ("00", True)
    assert second in new_game(GAME, moves="00 01").legal


def test_it_takes_the_openings_of_a_match_and_beats_random_play(folder):
    terms = "--games", "4", "--margin", "30000"
    report = command_json("match", "codingame:./bot", "random", *terms, cwd=folder)
    assert (report["wins"], report["opening_plies"]) == (4, 3)


def test_an_agent_with_no_self_play_net_is_refused(tmp_path):
    assert "has no self-play net" in refusal("submission", "mcts", "--out", "bot.cpp", cwd=tmp_path)
    assert not any(tmp_path.iterdir())
