"""Games that the current net plays against itself, and what each of their positions was worth."""

import functools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from noughts.agents.searching import SearchAgent
from noughts.games.catalog import get_game, new_game
from noughts.games.state import DRAW, ONGOING, play, value_for
from noughts.games.ultimate.state import MOVES, State
from noughts.kernels.compiling import inline, kernel
from noughts.kernels.rng import Rng, below, uniform
from noughts.kernels.structs import Structs, allocate
from noughts.parallel.threads import checkpoint, ordered_map
from noughts.search import mcts
from noughts.search.searcher import TreeSearcher
from noughts.search.tree import ROOT, UNPROVEN, Node, SearchTree, children_of, reroot
from noughts.support.seeds import derive

GAMES_PER_TASK = 50


class Experience(NamedTuple):
    """Positions to train on."""

    states: NDArray[np.void]
    targets: NDArray[np.float32]
    """What each position was worth to its mover."""
    drawn: NDArray[np.bool_]
    """Whether each position's game ended in a draw."""


class GamePlan(NamedTuple):
    """The settings of `SelfPlay` that shape a game, in a form that a kernel can take."""

    simulations: int
    opening_plies: int
    noise: float
    trace: float


class Log(NamedTuple):
    """What is noted at each ply of one game."""

    states: Structs[State]
    values: NDArray[np.float32]
    expected: NDArray[np.float32]
    """What the search expected of the move that was played."""
    proven: NDArray[np.bool_]


def gather(parts: list[Experience]) -> Experience:
    """Joins several experiences into one."""
    columns = zip(*parts, strict=True)
    return Experience(*(np.concatenate(column) for column in columns))


def play_generation(agent: SearchAgent, plan: GamePlan, games: int, seed: int) -> Experience:
    play_some = functools.partial(_play_some, agent, plan, games, seed)
    return gather(list(ordered_map(play_some, range(0, games, GAMES_PER_TASK))))


def _play_some(agent: SearchAgent, plan: GamePlan, games: int, seed: int, first: int) -> Experience:
    """Plays one task's share of the games, from the one with the number `first`."""
    searcher = TreeSearcher(get_game(agent.game), agent.config, agent.net, derive(seed, first))
    play_game = kernel(_play_game, State, type(searcher.evaluator))
    start = new_game(agent.game).state[0]
    parts = []
    for _ in range(first, min(first + GAMES_PER_TASK, games)):
        checkpoint()
        states: Any = allocate(State, MOVES + 1)
        states[0] = start
        log = Log(
            states,
            values=np.zeros(MOVES, np.float32),
            expected=np.zeros(MOVES, np.float32),
            proven=np.zeros(MOVES, np.bool_),
        )
        trees = searcher.tree, searcher.other_tree
        plies = play_game(trees, searcher.evaluator, searcher.tuning, plan, searcher.rng, log)
        drawn = np.full(plies, states[plies].result == DRAW)
        parts.append(Experience(states[:plies], log.values[:plies], drawn))
    return gather(parts)


def _play_game(
    trees: tuple[SearchTree, SearchTree],
    evaluator: Any,
    tuning: mcts.Tuning,
    plan: GamePlan,
    rng: Rng,
    log: Log,
) -> int:
    """Plays one game into the log, and returns its number of plies."""
    opening = below(rng, plan.opening_plies + 1)
    ply = 0
    while log.states[ply].result == ONGOING:
        # The two trees take turns: what is still of use in one is copied into the other.
        tree = trees[ply % 2]
        reroot(trees[1 - ply % 2], tree, log.states[ply : ply + 1], ply > 0, 0)  # type: ignore[index, arg-type]
        mcts.simulate(tree, evaluator, tuning, rng, plan.simulations, plan.simulations)
        best = tree.nodes[mcts.best_child(tree, tuning.confidence_bound)]
        played = _noisy_choice(tree, np.inf if ply < opening else plan.noise, rng)
        log.values[ply] = _worth(best)
        log.expected[ply] = _worth(played)
        log.proven[ply] = tree.nodes[ROOT].proof != UNPROVEN
        log.states[ply + 1] = log.states[ply]
        play(log.states[ply + 1], played.move)
        ply += 1
    _look_ahead(log, ply, plan.trace)
    return ply


@inline
def _worth(node: Node) -> float:
    return node.score if node.proof == UNPROVEN else node.proof


@inline
def _noisy_choice(tree: SearchTree, noise: float, rng: Rng) -> Node:
    """Picks the best move after adding noise, so that the net also meets second-rate play."""
    chosen = tree.nodes[tree.nodes[ROOT].first_child]
    top = -np.inf
    for child in children_of(tree.nodes[ROOT]):
        drawn = uniform(rng)
        score = drawn if noise == np.inf else _worth(tree.nodes[child]) + noise * drawn
        if score > top:
            chosen = tree.nodes[child]
            top = score
    return chosen


@inline
def _look_ahead(log: Log, plies: int, trace: float) -> None:
    """Watkins's Q(lambda): corrects each search's value by how much better its move went.

    A move that was known to be second-rate is no surprise, so noise does not drag values down.
    """
    later = float(value_for(log.states[plies], log.states[plies].mover))
    for ply in range(plies - 1, -1, -1):
        if not log.proven[ply]:
            surprise = -later - log.expected[ply]
            log.values[ply] = min(max(log.values[ply] + trace * surprise, -1.0), 1.0)
        later = log.values[ply]
