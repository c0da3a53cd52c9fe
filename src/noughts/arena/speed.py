"""How fast the kernels are, beside OpenSpiel where it is installed."""

import importlib.util
import statistics
import time
from collections.abc import Callable

from noughts.arena import speed_peer
from noughts.arena.match import MatchPlan, play_match
from noughts.arena.referee import Entrant
from noughts.core.progress import progress
from noughts.tictactoe.learners.model_free import learn
from noughts.tictactoe.settings import ModelFree
from noughts.tictactoe.tree import game_tree
from noughts.ultimate.agent import SearchAgent
from noughts.ultimate.book import random_results
from noughts.ultimate.position import Ultimate
from noughts.ultimate.search import Searcher
from noughts.ultimate.settings import Search

Work = Callable[[], int]
"""Does a fixed amount of work, and says how much."""

SIMULATIONS = 20_000
SECONDS_PER_TIMING = 0.25


def measure_speed(rounds: int) -> dict[str, dict[str, float | None]]:
    """Rates per second. The two sides take turns, so that a noisy moment hits both alike."""
    peer = importlib.util.find_spec("pyspiel") is not None
    contests: dict[str, tuple[Work, Work | None]] = {
        "playouts": (_playouts, speed_peer.playouts if peer else None),
        "simulations": (_simulations(), speed_peer.simulations(SIMULATIONS) if peer else None),
        "episodes": (_episodes, speed_peer.episodes() if peer else None),
        "games": (_games(workers=2), _games(workers=1)),
    }
    figures = {}
    for name, (first, second) in progress(contests.items(), "Timing", len(contests)):
        works = [work for work in (first, second) if work is not None]
        first()  # compiles and warms up
        # A match takes seconds, so it is timed a third as often.
        turns = -(-rounds // 3) if name == "games" else rounds
        timings = [[_rate(work) for work in works] for _ in range(turns)]
        ours, *rest = (statistics.median(rates) for rates in zip(*timings, strict=True))
        keys = ("two_threads", "one_thread") if name == "games" else ("ours", "peer")
        other = rest[0] if rest else None
        figures[name] = {keys[0]: ours, keys[1]: other, "ratio": ours / other if other else None}
    return figures


def _rate(work: Work) -> float:
    done, started = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - started) < SECONDS_PER_TIMING:
        done += work()
    return done / elapsed


def _playouts() -> int:
    return int(random_results(Ultimate.start(), 50_000, smart=False, seed=1).sum())


def _simulations() -> Work:
    searcher, start = Searcher(Search(playout="uniform", reuse=False), {}, 1), Ultimate.start()
    return lambda: searcher.search(start, simulations=SIMULATIONS)


def _episodes() -> int:
    settings = ModelFree(algorithm="q_learning", opponent="", episodes=500_000, snapshots=1)
    return next(learn(game_tree(), None, settings, seed=1)).step


def _games(workers: int) -> Work:
    mcts = Entrant("mcts", SearchAgent(Search(simulations=5000)).new_player)
    plan = MatchPlan(Ultimate.start(), pairs=16, opening_plies=3, seed=1, workers=workers)
    return lambda: int(play_match(mcts, mcts, plan, lambda game: None).figures()["games"])
