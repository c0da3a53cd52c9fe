"""How fast the kernels are, beside OpenSpiel where it is installed."""

import importlib.util
import statistics
import time
from collections.abc import Callable, Mapping

from noughts.agents.searching import mcts
from noughts.bench import peer as speed_peer
from noughts.evaluate.sampled.match import MatchPlan, play_match
from noughts.games.game import get_game, new_game
from noughts.learn.learner import Context
from noughts.learn.tabular.model_free import ModelFree
from noughts.search.playouts import Playouts
from noughts.support.progress import progress

Work = Callable[[], int]
"""Does a fixed amount of work, and says how much."""

SIMULATIONS = 20_000
SECONDS_PER_TIMING = 0.25


def measure_speed(
    rounds: int, more: Mapping[str, tuple[Work, Work | None]]
) -> dict[str, dict[str, float | None]]:
    """Rates per second. The two sides take turns, so that a noisy moment hits both alike."""
    peer = importlib.util.find_spec("pyspiel") is not None
    peer_search = speed_peer.simulations(SIMULATIONS) if peer else None
    contests: dict[str, tuple[Work, Work | None]] = {
        "playouts": (_playouts, speed_peer.playouts if peer else None),
        "simulations": (_simulations(playout="uniform"), peer_search),
        "lockstep_simulations": (_simulations(guide="lockstep"), peer_search),
        "episodes": (_episodes, speed_peer.episodes() if peer else None),
        **more,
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
    return int(Playouts(playout="uniform").results(new_game("ultimate"), 50_000, seed=1).sum())


def _simulations(**settings: str) -> Work:
    game = get_game("ultimate")
    searcher = mcts(game).changed(reuse=False, **settings).searcher
    return lambda: searcher.search(game.start, simulations=SIMULATIONS)


def _episodes() -> int:
    learner = ModelFree(algorithm="q_learning", opponent="", episodes=500_000, snapshots=1)
    return next(learner.learn(Context(get_game("tictactoe"), 1, {"opponent": None}))).step or 0


def _games(workers: int) -> Work:
    agent = mcts(get_game("ultimate")).changed(simulations=5000)
    plan = MatchPlan(pairs=16, opening_plies=3, seed=1, workers=workers)
    return lambda: int(play_match(agent, agent, plan).figures()["games"])
