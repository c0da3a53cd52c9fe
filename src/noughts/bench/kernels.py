"""How fast the kernels are, beside OpenSpiel where it is installed."""

import math

from noughts.agents.searching import mcts
from noughts.bench import peer
from noughts.bench.timing import Comparison, Figures, Work, compare, is_installed
from noughts.evaluate.sampled.match import MatchPlan, play_match
from noughts.games.catalog import get_game, new_game
from noughts.learn.learner import Context
from noughts.learn.tabular.model_free import ModelFree
from noughts.search.playouts import Playouts

SIMULATIONS = 20_000


def comparisons() -> dict[str, Comparison]:
    has_peer = is_installed("pyspiel")
    return {
        "playouts": Comparison(_playouts, peer.playouts if has_peer else None),
        "simulations": Comparison(
            _simulations(), peer.simulations(SIMULATIONS) if has_peer else None
        ),
        "episodes": Comparison(_episodes, peer.episodes() if has_peer else None),
    }


def gain_from_two_threads(rounds: int) -> Figures:
    """Time a match on two threads and on one. That takes seconds, so it gets fewer rounds."""
    found = compare(Comparison(_games(workers=2), _games(workers=1)), math.ceil(rounds / 3))
    return {"two_threads": found["ours"], "one_thread": found["peer"], "ratio": found["ratio"]}


def _playouts() -> int:
    """Play games out one by one, as `mcts:playout=uniform` does at its leaves."""
    return int(Playouts(playout="uniform").results(new_game("ultimate"), 50_000, seed=1).sum())


def _simulations() -> Work:
    game = get_game("ultimate")
    searcher = mcts(game).changed(reuse=False, playout="uniform").searcher
    return lambda: searcher.search(game.start, simulations=SIMULATIONS)


def _episodes() -> int:
    learner = ModelFree(algorithm="q_learning", opponent="", episodes=500_000, snapshots=1)
    context = Context(get_game("tictactoe"), 1, {"opponent": None})
    *_, trained = learner.learn(context)
    return trained.step or 0


def _games(workers: int) -> Work:
    agent = mcts(get_game("ultimate")).changed(simulations=5000)
    plan = MatchPlan(pairs=16, opening_plies=3, seed=1, workers=workers)
    return lambda: int(play_match(agent, agent, plan).figures()["games"])
