"""Games that the current net plays against itself, and what each of their positions was worth."""

import functools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from noughts.core.dice import Dice, below, uniform
from noughts.core.kernels import inline, kernel
from noughts.core.parallel import checkpoint, ordered_map
from noughts.core.records import Records, allocate
from noughts.core.seeds import derive
from noughts.ultimate import mcts
from noughts.ultimate.agent import SearchAgent
from noughts.ultimate.evaluators import Evaluator
from noughts.ultimate.position import Ultimate
from noughts.ultimate.rules import MOVES, ONGOING, State, play, value_for
from noughts.ultimate.settings import SelfPlay
from noughts.ultimate.tree import ROOT, UNPROVEN, Node, Tree, children_of, replant

GAMES_PER_TASK = 50


class Experience(NamedTuple):
    states: NDArray[np.void]
    targets: NDArray[np.float32]
    """What each position was worth to its mover."""


class Recipe(NamedTuple):
    simulations: int
    opening_plies: int
    noise: float
    trace: float


class Log(NamedTuple):
    """Room for one game."""

    states: Records[State]
    values: NDArray[np.float32]
    expected: NDArray[np.float32]
    """What the search expected of the move that was played."""
    proven: NDArray[np.bool_]


def gather(parts: list[Experience]) -> Experience:
    states, targets = zip(*parts, strict=True)
    return Experience(np.concatenate(states), np.concatenate(targets))


def play_generation(agent: SearchAgent, settings: SelfPlay, seed: int) -> Experience:
    play_some = functools.partial(_play_some, agent, settings, seed)
    return gather(list(ordered_map(play_some, range(0, settings.games, GAMES_PER_TASK))))


def _play_some(agent: SearchAgent, settings: SelfPlay, seed: int, first: int) -> Experience:
    searcher = agent.new_player(derive(seed, first)).searcher
    recipe = Recipe(settings.simulations, settings.opening_plies, settings.noise, settings.trace)
    start, parts = Ultimate.start(settings.game).state[0], []
    for _ in range(first, min(first + GAMES_PER_TASK, settings.games)):
        checkpoint()
        states: Any = allocate(State, MOVES + 1)
        states[0] = start
        log = Log(
            states,
            np.zeros(MOVES, np.float32),
            np.zeros(MOVES, np.float32),
            np.zeros(MOVES, np.bool_),
        )
        trees = searcher.tree, searcher.other_tree
        plies = _play_game(trees, searcher.evaluator, searcher.tuning, recipe, searcher.dice, log)
        parts.append(Experience(states[:plies], log.values[:plies]))
    return gather(parts)


@kernel
def _play_game(
    trees: tuple[Tree, Tree],
    evaluator: Evaluator,
    tuning: mcts.Tuning,
    recipe: Recipe,
    dice: Dice,
    log: Log,
) -> int:
    opening, ply = below(dice, recipe.opening_plies + 1), 0
    while log.states[ply].result == ONGOING:
        tree = trees[ply % 2]
        replant(trees[1 - ply % 2], tree, log.states[ply : ply + 1], ply > 0)  # type: ignore[index, arg-type]
        mcts.simulate(tree, evaluator, tuning, dice, recipe.simulations)
        best = tree.nodes[mcts.best_child(tree, tuning.caution)]
        played = _noisy_choice(tree, np.inf if ply < opening else recipe.noise, dice)
        log.values[ply], log.expected[ply] = _worth(best), _worth(played)
        log.proven[ply] = tree.nodes[ROOT].proof != UNPROVEN
        log.states[ply + 1] = log.states[ply]
        play(log.states[ply + 1], played.move)
        ply += 1
    _look_ahead(log, ply, recipe.trace)
    return ply


@inline
def _worth(node: Node) -> float:
    return node.appeal if node.proof == UNPROVEN else node.proof


@inline
def _noisy_choice(tree: Tree, noise: float, dice: Dice) -> Node:
    """The best move after adding noise to each, so that the net also meets second-rate play."""
    chosen, top = tree.nodes[tree.nodes[ROOT].first_child], -np.inf
    for child in children_of(tree.nodes[ROOT]):
        luck = uniform(dice)
        score = luck if noise == np.inf else _worth(tree.nodes[child]) + noise * luck
        if score > top:
            chosen, top = tree.nodes[child], score
    return chosen


@inline
def _look_ahead(log: Log, plies: int, trace: float) -> None:
    """Q(lambda): corrects each search's value by how much better its move went than expected.

    A move that was known to be second-rate is no surprise, so noise does not drag values down.
    """
    later = float(value_for(log.states[plies], log.states[plies].mover))
    for ply in range(plies - 1, -1, -1):
        if not log.proven[ply]:
            surprise = -later - log.expected[ply]
            log.values[ply] = min(max(log.values[ply] + trace * surprise, -1.0), 1.0)
        later = log.values[ply]
