"""Monte Carlo control, SARSA and Q-learning.

The learner sees where moves lead and who won, and never the solver. Its step runs from one of its
turns to its next, so the opponent's reply is part of the environment. The three differ only in
the target that Q moves towards:

    Monte Carlo   the discounted reward that the game really ended with
    SARSA         the discounted Q of the move played next
    Q-learning    the discounted Q of the best move next
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from noughts.core import seeds
from noughts.core.dice import Dice, below, new_dice, uniform
from noughts.core.kernels import inline, kernel
from noughts.core.parallel import checkpoint
from noughts.tictactoe import rules
from noughts.tictactoe.learners.training import Snapshot, snapshot_steps
from noughts.tictactoe.policy import Policy, best_moves, lowest
from noughts.tictactoe.rules import CELLS, Floats, Ints
from noughts.tictactoe.settings import ModelFree
from noughts.tictactoe.tree import Tree

MONTE_CARLO, SARSA, Q_LEARNING = range(3)
ALGORITHMS = {"monte_carlo": MONTE_CARLO, "sarsa": SARSA, "q_learning": Q_LEARNING}
EITHER_SEAT = -1
# A kernel does not hear Ctrl-C, so it returns to Python after this many episodes.
EPISODES_PER_CALL = 200_000


class World(NamedTuple):
    children: Ints
    ply: Ints
    free_cells: Ints
    """(decisions, 9): the legal moves in order, then padding."""
    reward: Floats
    """(positions, 2): what a finished position pays X and O."""
    opponent: Floats
    """(decisions, 9): cumulative move probabilities."""


class Table(NamedTuple):
    slot: Ints
    """(decisions, 9): where each move's Q is kept. With symmetry, equal moves share a slot."""
    q: Floats
    visits: Floats
    trail: Ints
    """The slot played at each ply of this episode."""


class Plan(NamedTuple):
    algorithm: int
    episodes: int
    discount: float
    alpha: tuple[float, float]
    epsilon: tuple[float, float]
    average: bool
    exploring_starts: bool
    max_over_all_cells: bool
    self_play: bool
    seat: int


def learn(
    tree: Tree, opponent: Floats | None, settings: ModelFree, seed: int
) -> Iterator[Snapshot]:
    """Yields the greedy policy as it develops. With no opponent, the learner plays itself."""
    world, plan = _world(tree, opponent, settings), _plan(settings, self_play=opponent is None)
    slot = _slots(tree, settings.symmetry)
    table = Table(slot, np.zeros(slot.size), np.zeros(slot.size), np.zeros(CELLS, dtype=np.int64))
    dice = new_dice(seeds.derive(seed, "episodes"))
    done = 0
    for step in snapshot_steps(settings.episodes, settings.snapshots):
        earned, played = np.zeros(2), np.zeros(2)
        for first in range(done, step, EPISODES_PER_CALL):
            checkpoint()
            last = min(first + EPISODES_PER_CALL, step)
            _run_episodes(world, table, plan, dice, first, last, earned, played)
        done = step
        q = table.q[slot]
        policy = Policy(lowest(best_moves(q, tree.legal)), q)
        returns = {
            f"train/exploring_return_{name}": float(earned[seat] / played[seat])
            for seat, name in enumerate("xo")
            if played[seat]
        }
        yield Snapshot(step, policy, returns)


@kernel
def _run_episodes(
    world: World,
    table: Table,
    plan: Plan,
    dice: Dice,
    first: int,
    last: int,
    earned: Floats,
    played: Floats,
) -> None:
    for episode in range(first, last):
        progress = episode / plan.episodes
        alpha = plan.alpha[0] + (plan.alpha[1] - plan.alpha[0]) * progress
        epsilon = plan.epsilon[0] + (plan.epsilon[1] - plan.epsilon[0]) * progress
        seat = plan.seat
        if seat == EITHER_SEAT and not plan.self_play:
            seat = episode % 2
        end = _run_episode(world, table, plan, dice, seat, alpha, epsilon)
        for side in range(2):
            if seat in (EITHER_SEAT, side):
                earned[side] += world.reward[end, side]
                played[side] += 1


@inline
def _run_episode(
    world: World, table: Table, plan: Plan, dice: Dice, seat: int, alpha: float, epsilon: float
) -> int:
    """Plays one game, learning in `seat`, and returns the position in which it ended."""
    decisions = len(world.children)
    position = below(dice, decisions) if plan.exploring_starts else 0
    ply = start = world.ply[position]
    while position < decisions:
        learning = seat in (EITHER_SEAT, ply % 2)
        if plan.exploring_starts and ply == start:
            move = _random_move(world, dice, position)
        elif learning or plan.self_play:
            explore = uniform(dice) < epsilon
            move = (
                _random_move(world, dice, position) if explore else _greedy(world, table, position)
            )
        else:
            move = _opponent_move(world, dice, position)
        table.trail[ply] = table.slot[position, move]

        if learning and plan.algorithm != MONTE_CARLO and ply - 2 >= start:
            ahead = _value_ahead(world, table, plan, position, move)
            _update(table, plan, table.trail[ply - 2], plan.discount * ahead, alpha)
        position = world.children[position, move]
        ply += 1

    # Each side's last move earns the reward. Monte Carlo passes it back to the earlier ones too.
    for last in range(ply - 2, ply):
        if last >= start and seat in (EITHER_SEAT, last % 2):
            reward = world.reward[position, last % 2]
            if plan.algorithm == MONTE_CARLO:
                for earlier in range(last, start - 1, -2):
                    reward *= plan.discount
                    _update(table, plan, table.trail[earlier], reward, alpha)
            else:
                _update(table, plan, table.trail[last], reward, alpha)
    return position


@inline
def _value_ahead(world: World, table: Table, plan: Plan, position: int, move: int) -> float:
    if plan.algorithm == SARSA:
        return float(table.q[table.slot[position, move]])
    best = float(table.q[table.slot[position, _greedy(world, table, position)]])
    # An occupied cell is never played, so its Q stays 0, and hides every negative value.
    return max(best, 0.0) if plan.max_over_all_cells else best


@inline
def _update(table: Table, plan: Plan, slot: int, target: float, alpha: float) -> None:
    if plan.average:
        table.visits[slot] += 1
        alpha = 1 / table.visits[slot]
    table.q[slot] += alpha * (target - table.q[slot])


@inline
def _greedy(world: World, table: Table, position: int) -> int:
    """The legal move with the highest Q, and the lowest such cell."""
    best_move, best_q = world.free_cells[position, 0], -np.inf
    for index in range(CELLS - world.ply[position]):
        move = world.free_cells[position, index]
        q = table.q[table.slot[position, move]]
        if q > best_q:
            best_move, best_q = move, q
    return int(best_move)


@inline
def _random_move(world: World, dice: Dice, position: int) -> int:
    return int(world.free_cells[position, below(dice, CELLS - world.ply[position])])


@inline
def _opponent_move(world: World, dice: Dice, position: int) -> int:
    luck = uniform(dice) * world.opponent[position, CELLS - 1]
    move = 0
    while world.opponent[position, move] <= luck:
        move += 1
    return move


def _world(tree: Tree, opponent: Floats | None, settings: ModelFree) -> World:
    pay = np.array([settings.loss_reward, settings.draw_reward, settings.win_reward])
    return World(
        children=tree.children,
        ply=tree.ply,
        free_cells=np.argsort(~tree.legal, axis=1, kind="stable"),
        reward=np.stack([pay[1 + tree.result], pay[1 - tree.result]], axis=1),
        opponent=np.zeros((0, CELLS)) if opponent is None else opponent.cumsum(axis=1),
    )


def _plan(settings: ModelFree, *, self_play: bool) -> Plan:
    def schedule(start: float, end: float | None) -> tuple[float, float]:
        return start, start if end is None else end

    return Plan(
        algorithm=ALGORITHMS[settings.algorithm],
        episodes=settings.episodes,
        discount=settings.discount,
        alpha=schedule(settings.alpha, settings.alpha_end),
        epsilon=schedule(settings.epsilon, settings.epsilon_end),
        average=settings.average,
        exploring_starts=settings.exploring_starts,
        max_over_all_cells=settings.max_over == "all_cells",
        self_play=self_play,
        seat={"both": EITHER_SEAT, "x": 0, "o": 1}[settings.seats],
    )


def _slots(tree: Tree, symmetry: bool) -> Ints:
    views = slice(None) if symmetry else slice(1)
    codes = rules.encode(tree.open_boards[:, rules.SYMMETRIES[views]])
    names = (codes[:, :, None] * CELLS + rules.MOVED_TO[views]).min(axis=1)
    return np.unique(names, return_inverse=True)[1].reshape(names.shape)
