"""Monte Carlo control, SARSA and Q-learning.

The learner sees where moves lead and who won, and never the solver. Its step runs from one of its
turns to its next, so the opponent's reply is part of the environment. The three differ only in
the target that Q moves towards:

    Monte Carlo   the discounted reward that the game really ended with
    SARSA         the discounted Q of the move played next
    Q-learning    the discounted Q of the best move next

Source: Sutton and Barto, "Reinforcement Learning: An Introduction", chapters 5 and 6.
"""

import functools
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from noughts.agents.table import greedy
from noughts.games.bits import signed, unsigned
from noughts.games.tictactoe import rules
from noughts.games.tictactoe.rules import CELLS
from noughts.games.tree import Floats, Ints, Tree
from noughts.kernels.compiling import inline, kernel
from noughts.kernels.rng import Rng, below, new_rng, uniform
from noughts.learn.learner import Context, Snapshot, Snapshots, snapshot_steps
from noughts.learn.tabular.learner import Reward, Tabular, opponents_moves
from noughts.parallel.threads import checkpoint
from noughts.support import seeds
from noughts.support.settings import Share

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

    @model_validator(mode="after")
    def _only_q_learning_takes_a_max(self) -> Self:
        if self.max_over != "legal" and self.algorithm != "q_learning":
            raise ValueError("`max_over` applies to `algorithm: q_learning` alone")
        return self

    def learn(self, context: Context) -> Iterator[Snapshot]:
        tree = context.game.tree
        opponent = opponents_moves(context)
        world = _world(tree, opponent, self)
        plan = _plan(self, self_play=opponent is None)
        table = _table(tree, _slots(self.symmetry), np.zeros(tree.legal.size))
        rng = new_rng(seeds.derive(context.seed, "episodes"))
        done = 0
        for step in snapshot_steps(self.episodes, self.snapshots):
            earned = np.zeros(2)
            played = np.zeros(2)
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
        """Returns Q after `episodes` more games against itself."""
        world = _world(tree, None, self)
        plan = _plan(self, self_play=True)
        table = _table_holding(tree, q)
        earned = np.zeros(2)
        played = np.zeros(2)
        _run_episodes(world, table, plan, new_rng(seed), 0, self.episodes, earned, played)
        return table.q[table.slot]

    def study(self, tree: Tree, q: Floats, actions: Sequence[int], seat: int) -> Floats:
        """Returns Q after one more game, which it played in that seat against anyone."""
        world = _world(tree, None, self)
        plan = _plan(self, self_play=False)
        table = _table_holding(tree, q)
        for ply, action in enumerate(actions):
            table.moves[ply] = action
            table.path[ply + 1] = tree.children[table.path[ply], action]
        kernel(_learn)(world, table, plan, seat, 0, len(actions), self.alpha)
        return table.q[table.slot]


Indices = NDArray[np.uint16]
"""They are small, to stay in the cache, and unsigned, to spare a check for a negative one."""


class World(NamedTuple):
    """The game's tree, its rewards and the opponent, as the kernel reads them."""

    children: Indices
    ply: Indices
    free_cells: Indices
    """(decisions, 9): the legal moves in order, then the first of them again."""
    reward: Floats
    """(positions, 2): what a finished position pays X and O."""
    opponent: Floats
    """(decisions, 9): cumulative move probabilities."""


class Table(NamedTuple):
    """What is learned, and room for the episode that is being played."""

    slot: Indices
    """(decisions, 9): where each move's Q is kept. With symmetry, equal moves share a slot."""
    q: Floats
    visits: Floats
    greedy: Indices
    """Each position's greedy move, kept up to date unless slots are shared."""
    best_q: Floats
    moves: Indices
    """The move at each ply of this episode."""
    path: Indices
    """The position at each ply."""


class Plan(NamedTuple):
    """The settings as the kernel reads them. Alpha and epsilon have a first and a last value."""

    algorithm: int
    episodes: int
    discount: float
    alpha: tuple[float, float]
    epsilon: tuple[float, float]
    average: bool
    exploring_starts: bool
    max_over_all_cells: bool
    symmetry: bool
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
    """Plays and learns from those episodes, and adds up each seat's rewards and games."""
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
                earned[side] += world.reward[table.path[unsigned(plies)], side]
                played[side] += 1


@inline
def _play(
    world: World, table: Table, plan: Plan, rng: Rng, seat: int, epsilon: float
) -> tuple[int, int]:
    """Plays one game, and returns the plies at which it started and ended."""
    decisions = len(world.children)
    position = unsigned(below(rng, decisions) if plan.exploring_starts else 0)
    ply = start = signed(world.ply[position])
    while signed(position) < decisions:
        if plan.exploring_starts and ply == start:
            move = _random_move(world, rng, position, ply)
        elif not (plan.self_play or seat in (EITHER_SEAT, ply % 2)):
            move = unsigned(_opponent_move(world, rng, position))
        elif uniform(rng) < epsilon:
            move = _random_move(world, rng, position, ply)
        else:
            if plan.symmetry:
                _find_greedy(world, table, position)
            move = unsigned(table.greedy[position])
        table.path[unsigned(ply)] = position
        table.moves[unsigned(ply)] = move
        position = unsigned(world.children[position, move])
        ply += 1
    table.path[unsigned(ply)] = position
    return start, ply


@inline
def _learn(
    world: World, table: Table, plan: Plan, seat: int, start: int, plies: int, alpha: float
) -> None:
    """Learns from a finished game. No position comes twice, so this equals learning as it goes."""
    rewards = world.reward[table.path[unsigned(plies)]]
    for ply in range(start, plies):
        if seat not in (EITHER_SEAT, ply % 2):
            continue
        target = rewards[ply % 2]
        if plan.algorithm == MONTE_CARLO:
            for _ in range(ply, plies, 2):
                target *= plan.discount
        elif ply + 2 < plies:
            target = plan.discount * _value_ahead(world, table, plan, unsigned(ply + 2))
        _update(world, table, plan, unsigned(ply), target, alpha)


@inline
def _value_ahead(world: World, table: Table, plan: Plan, ply: int) -> float:
    position = table.path[ply]
    if plan.algorithm == SARSA:
        return float(table.q[table.slot[position, table.moves[ply]]])
    if plan.symmetry:
        _find_greedy(world, table, position)
    best = float(table.best_q[position])
    # An occupied cell is never played, so its Q stays 0, and hides every negative value.
    return max(best, 0.0) if plan.max_over_all_cells else best


@inline
def _update(world: World, table: Table, plan: Plan, ply: int, target: float, alpha: float) -> None:
    """Moves the Q of that ply's move towards the target."""
    position = table.path[ply]
    move = table.moves[ply]
    slot = table.slot[position, move]
    if plan.average:
        table.visits[slot] += 1
        alpha = 1 / table.visits[slot]
    q = table.q[slot] + alpha * (target - table.q[slot])
    table.q[slot] = q
    # The greedy move can change only if it falls below the old best, or another move does not.
    is_greedy = move == table.greedy[position]
    best = table.best_q[position]
    table.best_q[position] = max(q, best)
    if is_greedy == (q < best):
        _find_greedy(world, table, position)


@inline
def _find_greedy(world: World, table: Table, position: int) -> None:
    """Notes the legal move with the highest Q. A tie goes to the lowest cell."""
    best_move = world.free_cells[position, 0]
    best_q = -np.inf
    for index in range(CELLS):
        move = world.free_cells[position, index]
        q = table.q[table.slot[position, move]]
        best_move = move if q > best_q else best_move
        best_q = max(q, best_q)
    table.greedy[position] = best_move
    table.best_q[position] = best_q


@inline
def _random_move(world: World, rng: Rng, position: int, ply: int) -> int:
    return unsigned(world.free_cells[position, unsigned(below(rng, CELLS - ply))])


@inline
def _opponent_move(world: World, rng: Rng, position: int) -> int:
    drawn = uniform(rng) * world.opponent[position, CELLS - 1]
    move = 0
    while world.opponent[position, move] <= drawn:
        move += 1
    return move


def _world(tree: Tree, opponent: Floats | None, settings: ModelFree) -> World:
    pay = np.array([settings.loss_reward, settings.draw_reward, settings.win_reward])
    cells = np.argsort(~tree.legal, axis=1, kind="stable").astype(np.uint16)
    return World(
        children=tree.children.astype(np.uint16),
        ply=tree.ply.astype(np.uint16),
        free_cells=np.where(np.take_along_axis(tree.legal, cells, axis=1), cells, cells[:, :1]),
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
        symmetry=settings.symmetry,
        self_play=self_play,
        seat={"both": EITHER_SEAT, "x": 0, "o": 1}[settings.seats],
    )


def _table(tree: Tree, slot: Ints, q: Floats) -> Table:
    legal_q = np.where(tree.legal, q[slot], -np.inf)
    return Table(
        slot=slot.astype(np.uint16),
        q=q,
        visits=np.zeros_like(q),
        greedy=legal_q.argmax(axis=1).astype(np.uint16),
        best_q=legal_q.max(axis=1),
        moves=np.zeros(CELLS + 1, np.uint16),
        path=np.zeros(CELLS + 1, np.uint16),
    )


def _table_holding(tree: Tree, q: Floats) -> Table:
    """Makes a table from a copy of Q, with a slot for each move."""
    return _table(tree, np.arange(q.size).reshape(q.shape), q.flatten())


@functools.cache
def _slots(symmetry: bool) -> Ints:
    """Numbers every position's moves. With symmetry, all the images of a move share a number."""
    views = slice(None) if symmetry else slice(1)
    codes = rules.encode(rules.open_boards()[:, rules.SYMMETRIES[views]])
    names = (codes[:, :, None] * CELLS + rules.MOVED_TO[views]).min(axis=1)
    return np.unique(names, return_inverse=True)[1].reshape(names.shape)
