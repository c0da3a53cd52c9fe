"""Grades of agents with memory and with chance, against a plain replay of whole games."""

import functools
import os
import random
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import noughts as api
import plain_tictactoe as plain
from noughts.agents.names import Spec
from noughts.evaluate.exact.tournament import round_robin
from noughts.guests.copies import Allowance
from noughts.guests.finding import as_agent
from noughts.guests.hosts import Local
from noughts.guests.memory import QUICK_OBJECTS, Memory
from noughts.guests.opening import load_agent
from noughts.learn.custom.learner import Custom
from noughts.web.roster import Roster
from noughts.web.routes import Question, play_routes
from support import builtin, noughts, noughts_json, snapshots

BEST = {}


def best(board):
    if board not in BEST:
        BEST[board] = plain.optimal_moves(board)[0]
    return BEST[board]


@pytest.fixture(scope="module", autouse=True)
def _solved(tree):
    for position in tree.open_positions:
        best(position.board)


# Each keeps one number, somewhere that people keep things: (set-up, how to read it, how to add).
MEMORIES = {
    "a global": ("n = 0", "n", "globals()['n'] += {}"),
    "an attribute": ("class S: pass\ns = S()\ns.n = 0", "s.n", "s.n += {}"),
    "a slot": ("class S: __slots__ = ['n']\ns = S()\ns.n = 0", "s.n", "s.n += {}"),
    "a class": ("class S: n = 0", "S.n", "S.n += {}"),
    "a list": ("log = [[]]", "sum(log[0])", "log[0].append({})"),
    "a dict's keys": ("d = {'0': 1}", "int(*d)", "d[str(int(d.popitem()[0]) + {})] = 1"),
    "a default": ("def f(k=0, m=[0]):\n  m[0] += k\n  return m[0]", "f()", "f({})"),
    "a closure": (
        "def make(n=0):\n  def f(k):\n    nonlocal n\n    n += k\n    return n\n  return f\n"
        "f = make()",
        "f(0)",
        "f({})",
    ),
    "an array": ("import numpy\na = numpy.zeros(2)", "int(a[1])", "a[1] += {}"),
    "a library": ("import math\nmath.kept = 0", "math.kept", "math.kept += {}"),
}
# Only a fork can copy these.
OPAQUE_MEMORIES = {
    "a generator": (
        "def g(n=0):\n  while True: n += yield n\nit = g()\nnext(it)",
        "it.send(0)",
        "it.send({})",
    ),
    "a stream": ("import io\ns = io.StringIO()", "s.tell()", "s.write('.' * ({}))"),
}


def program(memory, remembers, errs):
    """A perfect player, but for the moments when the number that it keeps says otherwise."""
    set_up, read, add = (MEMORIES | OPAQUE_MEMORIES)[memory]
    return f"""{set_up}
def move(position):
    board = position.board
    if {remembers}: {add.format("board.rfind('x') + 2")}
    return position.legal[-1] if {read} % {errs[0]} == {errs[1]} else BEST[board]
"""


def new_agent(code):
    exec(compiled(code), names := {"BEST": {}, "__name__": "generated"})
    names["BEST"] = BEST
    return names["move"]


compiled = functools.cache(lambda code: compile(code, "generated.py", "exec"))


def replay(code, seat, replies):
    """A whole game on a new agent, as far as the opponent's replies go."""
    move, position, moves, replies = new_agent(code), api.new_game(), [], list(replies)
    while position.result is None and (position.mover == seat or replies):
        moves.append(str(move(position)) if position.mover == seat else replies.pop(0))
        position = position.play(moves[-1])
    return position, moves


def every_game(code, seat, replies=(), chance=1.0):
    """Each game's result for the agent, and its chance against random play."""
    position, _ = replay(code, seat, replies)
    if position.result:
        yield {seat: 1, "draw": 0}.get(position.result, -1), chance
    for reply in position.legal:
        yield from every_game(code, seat, (*replies, reply), chance / len(position.legal))


def assert_graded_as_played(code):
    card, count = api.grade(new_agent(code)), 0
    for seat in "xo":
        games = list(every_game(code, seat))
        count += len(games)
        assert card[f"worst_case_{seat}"] == min(result for result, _ in games)
        for name, wanted in (("win", 1), ("draw", 0), ("loss", -1)):
            rate = sum(chance for result, chance in games if result == wanted)
            assert card[f"{name}_rate_{seat}"] == pytest.approx(rate)
        shown = card[f"worst_game_{seat}"].split()
        assert replay(code, seat, shown[seat == "x" :: 2])[1] == shown
    assert card["games"] == count
    return card


WHEN = st.sampled_from(["board.count('.') > 7", "board[:2] == 'xo'", "board.count('.') == 6"])
ERRS = st.tuples(st.integers(3, 7), st.integers(1, 2))


@pytest.mark.slow
@settings(max_examples=10)
@given(memory=st.sampled_from(list(MEMORIES)), remembers=WHEN, errs=ERRS)
def test_an_agent_with_memory_is_graded_as_it_plays(memory, remembers, errs):
    assert_graded_as_played(program(memory, remembers, errs))


@pytest.mark.slow
@pytest.mark.parametrize("memory", MEMORIES)
def test_the_same_holds_where_there_is_no_fork(memory, monkeypatch):
    monkeypatch.delattr(os, "fork", raising=False)
    card = assert_graded_as_played(program(memory, "board.count('.') > 5", (3, 1)))
    assert (card["exact"], card["unbeatable"]) == (False, 0)


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("memory", OPAQUE_MEMORIES)
def test_a_memory_that_cannot_be_seen_into_is_copied_all_the_same(memory, tmp_path):
    code = program(memory, "board.count('.') > 5", (3, 1))
    (tmp_path / "mine.py").write_text(f"BEST = {BEST}\n{code}")
    card = api.grade(tmp_path / "mine.py")
    for seat in "xo":
        losses = sum(chance for result, chance in every_game(code, seat) if result < 0)
        assert card[f"loss_rate_{seat}"] == pytest.approx(losses)


@pytest.mark.parametrize("can_fork", [True, False])
def test_grading_and_matches_leave_the_callers_object_and_generator_alone(can_fork, monkeypatch):
    class Remembers:
        def __init__(self):
            self.seen = set()

        def move(self, position):
            known = position.board in self.seen
            self.seen.add(position.board)
            random.random()
            return position.legal[-known]

    if not can_fork:
        monkeypatch.delattr(os, "fork", raising=False)
    agent, before = Remembers(), random.getstate()
    report = api.match(agent, agent, games=40)
    assert report["wins"] == report["losses"]
    assert report["distinct_games"] == api.match(lowest, lowest, games=40)["distinct_games"]
    assert (agent.seen, random.getstate()) == (set(), before)


def test_a_copy_is_of_its_own_memory_after_another_copy_has_outgrown_taking_turns():
    log = []

    def move(position):
        answer = position.legal[bool(log)]
        log.extend([0] * 2 * QUICK_OBJECTS)
        return answer

    def first_move(copy):
        return list(copy.call(Allowance(), "answer", "." * 9)["chances"])

    with closing(Local(as_agent(move), "tictactoe", "move").copy()) as parent:
        for _ in range(2):
            child = parent.copy(prefer_turns=True)
            assert [first_move(child), first_move(child)] == [["0"], ["1"]]
        child.close()


def test_objects_that_an_agent_has_dropped_are_let_go_and_a_saved_memory_still_comes_back():
    scratch = {"last": [[0]], "generator": random.Random(1)}
    memory = Memory(scratch)
    first = memory.save()
    old = scratch["last"]
    old[0].append("spoilt")
    for move in range(1, QUICK_OBJECTS):
        scratch["last"] = [[move]]
        memory.update()
    assert memory.is_quick_to_restore
    assert memory.generators == [scratch["generator"]]
    memory.restore(first)
    assert scratch["last"] == [[0]]
    old[0].append("seen")
    assert memory.has_changed()


def lowest(position):
    return position.legal[0]


SOURCES = {
    "random": ("import random", "random.random()"),
    "a private generator": ("import random\nrng = random.Random(0)", "rng.random()"),
    "a new generator": ("import random", "random.Random().random()"),
    "numpy": ("import numpy", "numpy.random.rand()"),
    "a numpy generator": ("import numpy\nrng = numpy.random.default_rng(0)", "rng.random()"),
    "a new numpy generator": ("import numpy.random", "numpy.random.default_rng().random()"),
    "torch": ("import torch", "torch.rand(1).item()"),
    "a torch generator": ("import torch\ng = torch.Generator()", "torch.rand(1, generator=g)"),
    "the system": ("import secrets", "secrets.randbelow(10**9) / 10**9"),
}


def gambler(source, board, chance):
    set_up, draw = SOURCES[source]
    return f"""{set_up}
def move(position):
    slips = position.board == {board!r} and {draw} < {chance}
    return position.legal[-1] if slips else BEST[position.board]
"""


@pytest.mark.parametrize("source", SOURCES)
def test_a_draw_is_seen_even_if_it_never_shows_in_a_move(source):
    card = api.grade(new_agent(gambler(source, "x........", 0)), seat="o")
    assert (card["exact"], card["unbeatable"], card["worst_case_o"]) == (False, None, 0)
    assert card["verdict"] == "681 different games as O found no loss, but one may exist."


@pytest.mark.slow
@settings(max_examples=8)
@given(
    source=st.sampled_from([source for source in SOURCES if source != "the system"]),
    board=st.sampled_from(["x........", ".x.......", "xx..o...."]),
    chance=st.sampled_from([0.05, 0.3]),
)
def test_an_agent_with_chance_is_graded_between_its_two_ways_of_playing(source, board, chance):
    card = api.grade(new_agent(gambler(source, board, chance)), seat="o")
    never, always = (list(every_game(gambler("random", board, p), "o")) for p in (0, 1))
    wins = [sum(p for result, p in games if result == 1) for games in (never, always)]
    assert card["win_rate_o"] == pytest.approx(wins[0] + chance * (wins[1] - wins[0]), abs=0.005)
    assert card["worst_case_o"] == min(result for result, _ in never + always)
    assert not card["exact"]


@pytest.mark.slow
def test_chance_from_a_clock_is_found_by_asking_again(tmp_path):
    code = gambler("random", "x........", 0.2).replace("import random", "import time")
    code = code.replace("random.random()", "hash(str(time.perf_counter_ns())) % 100 / 100")
    (tmp_path / "mine.py").write_text(f"BEST = {BEST}\n{code}")
    card = api.grade(tmp_path / "mine.py", seat="o")
    assert (card["exact"], card["worst_case_o"]) == (False, -1)


def test_one_that_remembers_its_side_is_exact_and_so_is_one_seat():
    class Sided:
        side = None

        def move(self, position):
            self.side = self.side or position.mover
            return BEST[position.board] if position.mover == self.side else 1 / 0

    card = api.grade(Sided)
    assert (card["optimal_move_rate"], card["exact"], card["unbeatable"]) == (1, True, 1)
    o_only = api.grade(lambda at: BEST[at.board] if at.mover == "o" else 1 / 0, seat="o")
    assert (o_only["optimal_move_rate"], o_only["worst_case_x"]) == (1, None)
    with pytest.raises(api.NoughtsError, match="one seat can't be chosen"):
        api.grade("random", game="ultimate", seat="o")


@pytest.mark.slow
def test_a_perfect_agent_that_follows_its_game_is_not_marked_down_by_the_survey(tmp_path):
    (tmp_path / "mine.py").write_text(f"""BEST = {BEST}
board = ["."] * 9
def train(): board[0] = None
def move(position):
    for cell, mark in enumerate(position.board):
        board[cell] = board[cell] if mark == "." else mark
    return BEST["".join(board)]
""")
    card = api.grade(tmp_path / "mine.py", seat="x")
    assert (card["status"], card["optimal_move_rate"], card["worst_case_x"]) == ("ok", 1, 0)


@pytest.mark.slow
def test_an_agent_that_is_too_slow_for_the_survey_still_plays_its_games(tmp_path):
    code = f"import time\nBEST = {BEST}\ndef move(at): return time.sleep(0.004) or BEST[at.board]"
    (tmp_path / "mine.py").write_text(code)
    done = noughts("grade", "mine.py", "--seat", "x", "--timeout", "4", cwd=tmp_path, status=2)
    assert "No opponent can beat it as X." in done.stdout
    assert "were not asked" in done.stderr


BAD_CACHE = """
LINES = [(0,1,2), (3,4,5), (6,7,8), (0,3,6), (1,4,7), (2,5,8), (0,4,8), (2,4,6)]
CACHE = {}
def after(b):
    mark = "x" if b.count(".") % 2 else "o"
    return {i: b[:i] + mark + b[i + 1:] for i in range(9) if b[i] == "."}
def search(b, alpha, beta):
    if any(b[i] == b[j] == b[k] != "." for i, j, k in LINES): return -1
    if b not in CACHE:
        value = -2 if "." in b else 0
        for child in after(b).values():
            value = max(value, -search(child, -beta, -max(alpha, value)))
            if value >= beta: break
        CACHE[b] = value
    return CACHE[b]
def move(position):
    children = after(position.board)
    return max(children, key=lambda i: -search(children[i], -2, 2))
"""
SLOW_STARTER = """
turns = 0
def move(position):
    global turns
    turns += 1
    return position.legal[0 if turns < 3 else len(position.board.strip(".")) % len(position.legal)]
"""


@pytest.mark.slow
def test_the_caching_bug_loses_and_its_game_replays_in_a_new_process(tmp_path):
    (tmp_path / "cache.py").write_text(BAD_CACHE)
    printed = noughts("grade", "cache.py", "--seat", "o", cwd=tmp_path).stdout
    assert "It can be beaten as O." in printed
    assert "a loss, as in the game 1 0 4 7 2 3 6" in printed
    assert noughts_json("analyse", "cache.py", "--moves", "1 0 4 7 2", cwd=tmp_path)["move"] == "3"


@pytest.mark.slow
def test_a_stored_entry_keeps_its_games_and_no_table_stands_for_them(tmp_path):
    code = program("a global", "board.count('.') > 5", (3, 1))
    (tmp_path / "mine.py").write_text(f"BEST = {BEST}\n{code}")
    result = snapshots(Custom(source="mine.py"), source=tmp_path / "mine.py")[-1]
    result.model.stored().save(tmp_path / "model.npz")
    stored = load_agent(tmp_path, "tictactoe")
    wins = sum(chance for result, chance in every_game(code, "o") if result == 1)
    assert api.grade(stored)["win_rate_o"] == pytest.approx(wins)
    pairings = round_robin([builtin("random"), stored], None, "", 1, None).pairings
    assert pairings["o_wins"][0] == pytest.approx(wins)
    with pytest.raises(api.NoughtsError, match="depends on how the game got there"):
        stored.complete()


@pytest.mark.slow
def test_the_page_plays_a_guest_with_the_memory_of_each_game(tmp_path):
    (file := tmp_path / "slow.py").write_text(SLOW_STARTER)
    routes = play_routes(Roster(None, [Spec.of_file(str(file))])).routes
    move = next(route.endpoint for route in routes if route.path == "/move")
    # The second game is the first again, and the third is entered in the middle.
    for replies, first in ((["8", "7", "3"], 0), (["8", "7", "3"], 0), (["7", "6", "3"], 5)):
        moves = replay(SLOW_STARTER, "o", replies)[1]
        for ply in range(max(first, 1), len(moves), 2):
            asked = Question(game="tictactoe", agent=str(file), moves=moves[:ply])
            assert move(asked) == {"move": moves[ply]}
