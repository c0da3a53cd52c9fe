"""Minimax over the whole tree of a solved game, by backward induction (Zermelo, 1913)."""

import functools
from dataclasses import dataclass

import numpy as np

from noughts.games.tree import Flags, Ints, Tree


@dataclass(frozen=True)
class Solution:
    """The value of every position of a solved game."""

    tree: Tree
    value: Ints
    """(positions,): the result for X under best play."""
    depth: Ints
    """(positions,): plies to the end, if the winner hurries and the loser delays."""

    @functools.cached_property
    def move_value(self) -> Ints:
        """(decisions, 9): the result for the mover after each legal move."""
        return self.value[self.tree.children] * self.tree.sign[:, None]

    @functools.cached_property
    def optimal(self) -> Flags:
        """(decisions, 9): the moves that keep the position's value."""
        kept = self.value[self.tree.children] == self.value[: self.tree.decisions, None]
        return np.asarray(kept & self.tree.legal)


@functools.cache
def solve(tree: Tree) -> Solution:
    value = tree.result.copy()
    depth = np.zeros_like(value)
    for _, rows in tree.backwards():
        children = tree.children[rows]
        worth = preference(tree, value[children] * tree.sign[rows, None], depth[children])
        best = np.where(tree.legal[rows], worth, -np.inf).argmax(axis=1)
        chosen = children[np.arange(len(children)), best]
        value[rows] = value[chosen]
        depth[rows] = depth[chosen] + 1
    return Solution(tree, value, depth)


def preference(tree: Tree, value_for_mover: Ints, depth: Ints) -> Ints:
    """Rank quick wins over slow wins over draws over slow losses over quick losses."""
    return value_for_mover * (tree.longest_game + 1 - depth)
