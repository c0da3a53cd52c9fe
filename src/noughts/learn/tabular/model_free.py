"""Learning from played games: the settings of the model-free methods, and their training.

The learner sees where moves lead and who won, and never the solver. Its step runs from one of its
turns to its next, so the opponent's reply is part of the environment. Each part has a file:

    episodes.py      the loop that plays a game and learns from it
    table.py         Q, and the step towards a target
    targets.py       Monte Carlo control, SARSA, Expected SARSA and Q-learning
    returns.py       n-step returns and lambda-returns
    double_q.py      Double Q-learning
    afterstates.py   TD on afterstates

Source: Sutton and Barto, "Reinforcement Learning: An Introduction", chapters 5 to 7 and 12.
"""

from collections.abc import Iterator, Sequence
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from noughts.agents.table import greedy
from noughts.games.tictactoe.rules import CELLS
from noughts.games.tree import Floats, Ints, Tree
from noughts.kernels.compiling import kernel
from noughts.kernels.rng import new_rng
from noughts.learn.learner import Context, Snapshot, Snapshots, snapshot_steps
from noughts.learn.tabular.afterstates import afterstate_slots
from noughts.learn.tabular.double_q import double_q
from noughts.learn.tabular.episodes import (
    EITHER_SEAT,
    Method,
    Plan,
    World,
    learn_game,
    run_episodes,
)
from noughts.learn.tabular.learner import Reward, Tabular, opponents_moves
from noughts.learn.tabular.returns import Returns
from noughts.learn.tabular.table import Table, move_slots, new_table, table_holding
from noughts.learn.tabular.targets import EXPECTED_SARSA, MONTE_CARLO, Q_LEARNING, SARSA, Target
from noughts.parallel.threads import checkpoint
from noughts.support import seeds
from noughts.support.settings import Share

Algorithm = Literal[
    "monte_carlo", "sarsa", "expected_sarsa", "q_learning", "double_q_learning", "afterstate_td"
]
TARGETS = {
    "monte_carlo": MONTE_CARLO,
    "sarsa": SARSA,
    "expected_sarsa": EXPECTED_SARSA,
    "q_learning": Q_LEARNING,
    "afterstate_td": Q_LEARNING,
}
# X has five turns at most, so a return of that many steps always reaches the end of the game.
LONGEST_RETURN = 5
# A kernel does not hear Ctrl-C, so it returns to Python after this many episodes.
EPISODES_PER_CALL = 200_000


class ModelFree(Tabular):
    """Learning from played games. The defaults are the published ones."""

    algorithm: Algorithm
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
    n_steps: int | None = Field(default=None, ge=1, le=LONGEST_RETURN)
    """If set, learn from the n-step return, which follows the game for this many of its turns."""
    trace: Share | None = None
    """If set, learn from the lambda-return with this lambda, as eligibility traces do."""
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
    def _settings_suit_the_algorithm(self) -> Self:
        if self.max_over != "legal" and self.algorithm != "q_learning":
            raise ValueError("`max_over` applies to `algorithm: q_learning` alone")
        if self._looks_further and self.algorithm in ("monte_carlo", "double_q_learning"):
            raise ValueError(
                f"{self.algorithm} takes no `n_steps` or `trace`. They are for sarsa, "
                "expected_sarsa, q_learning and afterstate_td"
            )
        return self

    def learn(self, context: Context) -> Iterator[Snapshot]:
        tree = context.game.tree
        opponent = opponents_moves(context)
        world = self._world(tree, opponent)
        plan = self._plan(self_play=opponent is None)
        table = new_table(tree, self._slots(tree), np.zeros(tree.legal.size))
        method = self._method(table, context.seed)
        run = kernel(run_episodes, type(method))
        rng = new_rng(seeds.derive(context.seed, "episodes"))
        done = 0
        for step in snapshot_steps(self.episodes, self.snapshots):
            earned = np.zeros(2)
            played = np.zeros(2)
            for first in range(done, step, EPISODES_PER_CALL):
                checkpoint()
                last = min(first + EPISODES_PER_CALL, step)
                run(method, world, table, plan, rng, first, last, earned, played)
            done = step
            returns = {
                f"train/exploring_return_{name}": float(earned[seat] / played[seat])
                for seat, name in enumerate("xo")
                if played[seat]
            }
            yield Snapshot(step, greedy(self.game, table.q[table.slot]), returns)

    def practise(self, tree: Tree, q: Floats, seed: int) -> Floats:
        """Returns Q after `episodes` more games against itself."""
        world = self._world(tree, None)
        plan = self._plan(self_play=True)
        table = table_holding(tree, q)
        method = self._method(table, seed)
        earned = np.zeros(2)
        played = np.zeros(2)
        run = kernel(run_episodes, type(method))
        run(method, world, table, plan, new_rng(seed), 0, self.episodes, earned, played)
        return table.q[table.slot]

    def study(self, tree: Tree, q: Floats, actions: Sequence[int], seat: int) -> Floats:
        """Returns Q after one more game, which it played in that seat against anyone."""
        world = self._world(tree, None)
        plan = self._plan(self_play=False)
        table = table_holding(tree, q)
        method = self._method(table, seed=0)
        for ply, action in enumerate(actions):
            world.moves[ply] = action
            world.path[ply + 1] = tree.children[world.path[ply], action]
        learn = kernel(learn_game, type(method))
        learn(method, world, table, plan, seat, 0, len(actions), self.alpha, self.epsilon)
        return table.q[table.slot]

    @property
    def _looks_further(self) -> bool:
        """Whether it learns from returns of several steps."""
        return self.n_steps is not None or self.trace is not None

    def _method(self, table: Table, seed: int) -> Method:
        if self.algorithm == "double_q_learning":
            return double_q(table, seeds.derive(seed, "coin"))
        target = Target(TARGETS[self.algorithm], self.max_over == "all_cells")
        if not self._looks_further:
            return target
        n_steps = self.n_steps or LONGEST_RETURN
        trace = 1.0 if self.trace is None else self.trace
        return Returns(target, n_steps, trace)

    def _slots(self, tree: Tree) -> Ints:
        if self.algorithm == "afterstate_td":
            return afterstate_slots(tree, self.symmetry)
        return move_slots(self.symmetry)

    def _world(self, tree: Tree, opponent: Floats | None) -> World:
        pay = np.array([self.loss_reward, self.draw_reward, self.win_reward])
        return World(
            children=tree.children.astype(np.uint16),
            ply=tree.ply.astype(np.uint16),
            reward=np.stack([pay[1 + tree.result], pay[1 - tree.result]], axis=1),
            opponent=np.zeros((0, CELLS)) if opponent is None else opponent.cumsum(axis=1),
            path=np.zeros(CELLS + 1, np.uint16),
            moves=np.zeros(CELLS + 1, np.uint16),
        )

    def _plan(self, *, self_play: bool) -> Plan:
        def schedule(start: float, end: float | None) -> tuple[float, float]:
            return start, start if end is None else end

        return Plan(
            episodes=self.episodes,
            discount=self.discount,
            alpha=schedule(self.alpha, self.alpha_end),
            epsilon=schedule(self.epsilon, self.epsilon_end),
            average=self.average,
            exploring_starts=self.exploring_starts,
            self_play=self_play,
            seat={"both": EITHER_SEAT, "x": 0, "o": 1}[self.seats],
        )
