"""The loop that all the model-free methods share: play a game epsilon-greedily, and learn from it.

A game is learned from once it has ended, first move first. No position comes twice in a game, so
that gives the same table as learning after every move.
"""

from typing import NamedTuple, Protocol

from noughts.games.bits import signed, unsigned
from noughts.games.tictactoe.rules import CELLS
from noughts.games.tree import Floats
from noughts.kernels.compiling import inline, polymorphic
from noughts.kernels.rng import Rng, below, uniform
from noughts.learn.tabular.table import Indices, Table, greedy_move, moved_towards, set_q

EITHER_SEAT = -1


class World(NamedTuple):
    """The game's tree, its rewards and the opponent, and room for the game that is being played."""

    children: Indices
    ply: Indices
    reward: Floats
    """(positions, 2): what a finished position pays X and O."""
    opponent: Floats
    """(decisions, 9): cumulative move probabilities."""
    path: Indices
    """The position at each ply of the game."""
    moves: Indices
    """The move at each ply."""


class Plan(NamedTuple):
    """The settings as the kernel reads them. Alpha and epsilon have a first and a last value."""

    episodes: int
    discount: float
    alpha: tuple[float, float]
    epsilon: tuple[float, float]
    average: bool
    exploring_starts: bool
    self_play: bool
    seat: int


class Episode(NamedTuple):
    """A finished game, and how to learn from it. The learner's next turn is two plies on."""

    path: Indices
    moves: Indices
    plies: int
    rewards: tuple[float, float]
    """What it paid X and O."""
    discount: float
    alpha: float
    average: bool
    epsilon: float


class Method(Protocol):
    """A way of learning. It is a named tuple, whose `learn_move` is compiled into the loop."""

    def learn_move(self, table: Table, episode: Episode, ply: int) -> None:
        """Learns from the move that was played at that ply."""


@polymorphic
def learn_move(method: Method, table: Table, episode: Episode, ply: int) -> None:
    method.learn_move(table, episode, ply)


@inline
def update(table: Table, episode: Episode, ply: int, target: float) -> None:
    """Moves the Q of that ply's move towards the target."""
    position = episode.path[unsigned(ply)]
    move = episode.moves[unsigned(ply)]
    slot = table.slot[position, move]
    q = moved_towards(target, table.q, table.visits, slot, episode.alpha, episode.average)
    set_q(table, position, move, q)


def run_episodes(
    method: Method,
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
    for number in range(first, last):
        progress = number / plan.episodes
        alpha = plan.alpha[0] + (plan.alpha[1] - plan.alpha[0]) * progress
        epsilon = plan.epsilon[0] + (plan.epsilon[1] - plan.epsilon[0]) * progress
        seat = plan.seat
        if seat == EITHER_SEAT and not plan.self_play:
            seat = number % 2
        start, plies = _play(world, table, plan, rng, seat, epsilon)
        learn_game(method, world, table, plan, seat, start, plies, alpha, epsilon)
        for side in range(2):
            if seat in (EITHER_SEAT, side):
                earned[side] += world.reward[world.path[unsigned(plies)], side]
                played[side] += 1


@inline
def learn_game(
    method: Method,
    world: World,
    table: Table,
    plan: Plan,
    seat: int,
    start: int,
    plies: int,
    alpha: float,
    epsilon: float,
) -> None:
    """Learns from each of that seat's moves in the game that the world holds."""
    end = world.path[unsigned(plies)]
    rewards = world.reward[end, 0], world.reward[end, 1]
    episode = Episode(
        world.path, world.moves, plies, rewards, plan.discount, alpha, plan.average, epsilon
    )
    for ply in range(start, plies):
        if seat in (EITHER_SEAT, ply % 2):
            learn_move(method, table, episode, ply)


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
            move = _random_move(table, rng, position, ply)
        elif not (plan.self_play or seat in (EITHER_SEAT, ply % 2)):
            move = unsigned(_opponent_move(world, rng, position))
        elif uniform(rng) < epsilon:
            move = _random_move(table, rng, position, ply)
        else:
            move = unsigned(greedy_move(table, position))
        world.path[unsigned(ply)] = position
        world.moves[unsigned(ply)] = move
        position = unsigned(world.children[position, move])
        ply += 1
    world.path[unsigned(ply)] = position
    return start, ply


@inline
def _random_move(table: Table, rng: Rng, position: int, ply: int) -> int:
    return unsigned(table.free_cells[position, unsigned(below(rng, CELLS - ply))])


@inline
def _opponent_move(world: World, rng: Rng, position: int) -> int:
    drawn = uniform(rng) * world.opponent[position, CELLS - 1]
    move = 0
    while world.opponent[position, move] <= drawn:
        move += 1
    return move
