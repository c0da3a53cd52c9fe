"""The table of action values, Q, and the step that moves one of them towards a target."""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from noughts.games.tictactoe import rules
from noughts.games.tictactoe.rules import CELLS
from noughts.games.tree import Floats, Ints, Tree
from noughts.kernels.compiling import inline

Indices = NDArray[np.uint16]
"""They are small, to stay in the cache, and unsigned, to spare a check for a negative one."""


class Table(NamedTuple):
    """What is learned, as the kernels read it."""

    slot: Indices
    """(decisions, 9): where each move's Q is kept. Moves that are known to be equal share one."""
    shares_slots: bool
    q: Floats
    visits: Floats
    free_cells: Indices
    """(decisions, 9): the legal moves in order, then the first of them again."""
    greedy: Indices
    """Each position's greedy move, kept up to date unless slots are shared."""
    best_q: Floats


@inline
def q_of(table: Table, position: int, move: int) -> float:
    return float(table.q[table.slot[position, move]])


@inline
def greedy_move(table: Table, position: int) -> int:
    if table.shares_slots:
        _find_greedy(table, position)
    return table.greedy[position]  # type: ignore[no-any-return]


@inline
def best_q(table: Table, position: int) -> float:
    if table.shares_slots:
        _find_greedy(table, position)
    return float(table.best_q[position])


@inline
def moved_towards(
    target: float, q: Floats, visits: Floats, slot: int, alpha: float, average: bool
) -> float:
    """Returns a slot's Q after a step towards the target: of alpha, or to the targets' mean."""
    if average:
        visits[slot] += 1
        alpha = 1 / visits[slot]
    return float(q[slot] + alpha * (target - q[slot]))


@inline
def set_q(table: Table, position: int, move: int, q: float) -> None:
    """Stores a move's Q, and keeps the position's greedy move up to date."""
    table.q[table.slot[position, move]] = q
    # The greedy move can change only if it falls below the old best, or another move does not.
    is_greedy = move == table.greedy[position]
    best = table.best_q[position]
    table.best_q[position] = max(q, best)
    if is_greedy == (q < best):
        _find_greedy(table, position)


@inline
def _find_greedy(table: Table, position: int) -> None:
    """Notes the legal move with the highest Q. A tie goes to the lowest cell."""
    best_move = table.free_cells[position, 0]
    best = -np.inf
    for index in range(CELLS):
        move = table.free_cells[position, index]
        q = q_of(table, position, move)
        best_move = move if q > best else best_move
        best = max(q, best)
    table.greedy[position] = best_move
    table.best_q[position] = best


def new_table(tree: Tree, slot: Ints, q: Floats) -> Table:
    legal_q = np.where(tree.legal, q[slot], -np.inf)
    cells = np.argsort(~tree.legal, axis=1, kind="stable").astype(np.uint16)
    return Table(
        slot=slot.astype(np.uint16),
        shares_slots=bool(slot.max() + 1 < slot.size),
        q=q,
        visits=np.zeros_like(q),
        free_cells=np.where(np.take_along_axis(tree.legal, cells, axis=1), cells, cells[:, :1]),
        greedy=legal_q.argmax(axis=1).astype(np.uint16),
        best_q=legal_q.max(axis=1),
    )


def table_holding(tree: Tree, q: Floats) -> Table:
    """Makes a table from a copy of Q, with a slot for each move."""
    return new_table(tree, np.arange(q.size).reshape(q.shape), q.flatten())


@functools.cache
def move_slots(symmetry: bool) -> Ints:
    """Numbers every position's moves. With symmetry, all the images of a move share a number."""
    views = slice(None) if symmetry else slice(1)
    codes = rules.encode(rules.open_boards()[:, rules.SYMMETRIES[views]])
    names = (codes[:, :, None] * CELLS + rules.MOVED_TO[views]).min(axis=1)
    return np.unique(names, return_inverse=True)[1].reshape(names.shape)
