"""Monte Carlo control, SARSA and Q-learning.

The learner sees where moves lead and who won, and never the solver. Its step runs from one of its
turns to its next, so the opponent's reply is part of the environment. The three differ only in
the target that Q moves towards:

    Monte Carlo   the discounted reward that the game really ended with
    SARSA         the discounted Q of the move played next
    Q-learning    the discounted Q of the best move next

Source: Sutton and Barto, "Reinforcement Learning: An Introduction", chapters 5 and 6.
"""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from noughts.agents.table import greedy
from noughts.games.tictactoe import rules
from noughts.games.tictactoe.rules import CELLS
from noughts.games.tree import Floats, Ints, Tree
from noughts.learn.learner import Context, Snapshot, Snapshots, snapshot_steps
from noughts.learn.tabular import Reward, Tabular, opponents_moves
from noughts.runtime import seeds
from noughts.runtime.kernels import inline, kernel
from noughts.runtime.parallel import checkpoint
from noughts.runtime.rng import Rng, below, new_rng, uniform
from noughts.runtime.settings import Share

MONTE_CARLO, SARSA, Q_LEARNING = range(3)
ALGORITHMS = {"monte_carlo": MONTE_CARLO, "sarsa": SARSA, "q_learning": Q_LEARNING}
EITHER_SEAT = -1
# A kernel does not hear Ctrl-C, so it returns to Python after this many episodes.
EPISODES_PER_CALL = 200_000


class ModelFree(Tabular):
    """Learning from played games. The defaults are the published ones."""

    algorithm: Literal["monte_carlo", "sarsa", "q_learning"]
    episodes: int = Field(default=100_000, ge=1, le=10**10)
    """How many games to learn from."""
    alpha: float = Field(default=0.01, gt=0, le=1)
    """The step size."""
    alpha_end: Share | None = None
    """If set, alpha moves in a straight line to this value."""
    average: bool = False
    """Ignore alpha, and keep the plain mean of all targets, as classic Monte Carlo does."""
    epsilon: Share = 0.1
    """The chance of exploring with a random move."""
    epsilon_end: Share | None = None
    """If set, epsilon moves in a straight line to this value."""
    exploring_starts: bool = False
    """Start each game with a random move from a random position."""
    max_over: Literal["legal", "all_cells"] = "legal"
    """What Q-learning takes its max over. The published one includes occupied cells."""
    symmetry: bool = False
    """Share what is learned between rotations and reflections."""
    seats: Literal["both", "x", "o"] = "both"
    """The seats in which to learn."""
    win_reward: Reward = 10.0
    """The reward for a win."""
    loss_reward: Reward = -10.0
    """The reward for a loss."""
    snapshots: Snapshots = 20
    """How many points the learning curves have."""

    @model_validator(mode="after")
    def _only_q_learning_takes_a_max(self) -> Self:
        if self.max_over != "legal" and self.algorithm != "q_learning":
            raise ValueError("`max_over` applies to `algorithm: q_learning` alone")
        return self

    def learn(self, context: Context) -> Iterator[Snapshot]:
        tree, opponent = context.game.tree, opponents_moves(context)
        world, plan = _world(tree, opponent, self), _plan(self, self_play=opponent is None)
        table = _table(_slots(self.symmetry))
        rng = new_rng(seeds.derive(context.seed, "episodes"))
        done = 0
        for step in snapshot_steps(self.episodes, self.snapshots):
            earned, played = np.zeros(2), np.zeros(2)
            for first in range(done, step, EPISODES_PER_CALL):
                checkpoint()
                last = min(first + EPISODES_PER_CALL, step)
                _run_episodes(world, table, plan, rng, first, last, earned, played)
            done = step
            returns = {
                f"train/exploring_return_{name}": float(earned[seat] / played[seat])
                for seat, name in enumerate("xo")
                if played[seat]
            }
            yield Snapshot(step, greedy(self.game, table.q[table.slot]), returns)

    def practise(self, tree: Tree, q: Floats, seed: int) -> Floats:
        """Q after `episodes` more games against itself."""
        world, plan, table = _world(tree, None, self), _plan(self, self_play=True), _holding(q)
        _run_episodes(world, table, plan, new_rng(seed), 0, self.episodes, *np.zeros((2, 2)))
        return table.q[table.slot]

    def study(self, tree: Tree, q: Floats, actions: Sequence[int], seat: int) -> Floats:
        """Q after one more game, which it played in that seat against anyone."""
        world, plan, table = _world(tree, None, self), _plan(self, self_play=False), _holding(q)
        for ply, action in enumerate(actions):
            table.trail[ply] = table.slot[table.path[ply], action]
            table.path[ply + 1] = tree.children[table.path[ply], action]
        _learn(world, table, plan, seat, 0, len(actions), self.alpha)
        return table.q[table.slot]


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
    path: Ints
    """The position at each ply."""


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


@kernel
def _run_episodes(
    world: World,
    table: Table,
    plan: Plan,
    rng: Rng,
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
        start, plies = _play(world, table, plan, rng, seat, epsilon)
        _learn(world, table, plan, seat, start, plies, alpha)
        for side in range(2):
            if seat in (EITHER_SEAT, side):
                earned[side] += world.reward[table.path[plies], side]
                played[side] += 1


@inline
def _play(
    world: World, table: Table, plan: Plan, rng: Rng, seat: int, epsilon: float
) -> tuple[int, int]:
    """Plays one game, and returns the plies at which it started and ended."""
    decisions = len(world.children)
    position = below(rng, decisions) if plan.exploring_starts else 0
    ply = start = world.ply[position]
    while position < decisions:
        if plan.exploring_starts and ply == start:
            move = _random_move(world, rng, position)
        elif plan.self_play or seat in (EITHER_SEAT, ply % 2):
            explore = uniform(rng) < epsilon
            move = (
                _random_move(world, rng, position) if explore else _greedy(world, table, position)
            )
        else:
            move = _opponent_move(world, rng, position)
        table.path[ply], table.trail[ply] = position, table.slot[position, move]
        position = world.children[position, move]
        ply += 1
    table.path[ply] = position
    return start, ply


@inline
def _learn(
    world: World, table: Table, plan: Plan, seat: int, start: int, plies: int, alpha: float
) -> None:
    """No position comes twice in a game, so this equals learning after each move."""
    for ply in range(start, plies):
        if seat not in (EITHER_SEAT, ply % 2):
            continue
        target = world.reward[table.path[plies], ply % 2]
        if plan.algorithm == MONTE_CARLO:
            for _ in range(ply, plies, 2):
                target *= plan.discount
        elif ply + 2 < plies:
            target = plan.discount * _value_ahead(world, table, plan, ply + 2)
        _update(table, plan, table.trail[ply], target, alpha)


@inline
def _value_ahead(world: World, table: Table, plan: Plan, ply: int) -> float:
    if plan.algorithm == SARSA:
        return float(table.q[table.trail[ply]])
    position = table.path[ply]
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
def _random_move(world: World, rng: Rng, position: int) -> int:
    return int(world.free_cells[position, below(rng, CELLS - world.ply[position])])


@inline
def _opponent_move(world: World, rng: Rng, position: int) -> int:
    drawn = uniform(rng) * world.opponent[position, CELLS - 1]
    move = 0
    while world.opponent[position, move] <= drawn:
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


def _table(slot: Ints) -> Table:
    return Table(slot, *np.zeros((2, slot.size)), *np.zeros((2, CELLS + 1), np.int64))


def _holding(q: Floats) -> Table:
    return _table(np.arange(q.size).reshape(q.shape))._replace(q=q.flatten())


def _slots(symmetry: bool) -> Ints:
    views = slice(None) if symmetry else slice(1)
    codes = rules.encode(rules.open_boards()[:, rules.SYMMETRIES[views]])
    names = (codes[:, :, None] * CELLS + rules.MOVED_TO[views]).min(axis=1)
    return np.unique(names, return_inverse=True)[1].reshape(names.shape)
