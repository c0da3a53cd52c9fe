"""The search tree: a fixed pool of nodes, in which a node's children lie side by side."""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from noughts.core.kernels import inline, kernel
from noughts.core.records import Records, allocate
from noughts.ultimate.bits import unsigned
from noughts.ultimate.rules import MOVES, Moves, State, play, same

ROOT = 0
WIN, DRAWN, LOSS, UNPROVEN = 1, 0, -1, 2


class Node:
    """A position. Its figures are from the side of the player whose move led to it."""

    appeal: Annotated[float, "f4"]
    """How good the move looks. Selection adds a bonus for `doubt`."""
    doubt: Annotated[float, "f4"]
    """1 / sqrt(visits), kept so that selection needs no division."""
    average: Annotated[float, "f4"]
    """The mean of the values, from -1 to 1, that passed through here."""
    hint: Annotated[float, "f4"]
    """A first impression, which fades with `doubt`. From a value net, it is the move's share."""
    visits: Annotated[int, "i4"]
    first_child: Annotated[int, "i4"]
    estimate: Annotated[float, "f4"]
    """What a net made of the move."""
    children: Annotated[int, "u1"]
    move: Annotated[int, "u1"]
    proof: Annotated[int, "i1"]
    pruned: Annotated[bool, "?"]
    """Some legal moves have no child, so the children can prove no more than a win."""


class Tree(NamedTuple):
    nodes: Records[Node]
    size: NDArray[np.int64]
    """How many nodes are in use."""
    root: Records[State]
    spare: Records[State]
    """Room for the position being walked, and for one that is being tried."""
    path: NDArray[np.int64]
    moves: Moves


def new_tree(capacity: int) -> Tree:
    return Tree(
        nodes=allocate(Node, capacity),
        size=np.zeros(1, dtype=np.int64),
        root=allocate(State, 1),
        spare=allocate(State, 2),
        path=np.zeros(MOVES + 2, dtype=np.int64),
        moves=np.zeros(MOVES, dtype=np.uint8),
    )


@inline
def clear(node: Node, move: int) -> None:
    node.appeal = node.doubt = node.average = node.hint = node.estimate = 0
    node.visits = node.first_child = node.children = 0
    node.move, node.proof, node.pruned = move, UNPROVEN, False


@inline
def children_of(node: Node) -> range:
    first = unsigned(node.first_child)
    return range(first, first + node.children)


@inline
def has_room(tree: Tree) -> bool:
    return bool(tree.size[0] + MOVES <= len(tree.nodes))


@kernel
def replant(old: Tree, new: Tree, position: Records[State], reuse: bool) -> None:
    """Roots `new` at a position, with whatever `old` had found out about it."""
    kept = _find(old, position[0]) if reuse and old.size[0] else unsigned(ROOT)
    new.root[0] = position[0]
    size = 1
    if kept == ROOT:
        clear(new.nodes[ROOT], 0)
    else:
        # A breadth-first copy, in which the nodes already copied are the queue.
        new.nodes[ROOT] = old.nodes[kept]
        copied = 0
        while copied < size:
            node = new.nodes[copied]
            children = children_of(node)
            node.first_child = size
            for child in children:
                new.nodes[size] = old.nodes[child]
                size += 1
            copied += 1
    new.size[0] = size


@inline
def _find(tree: Tree, wanted: State) -> int:
    """The node of a position that is one or two moves below the root, or else ROOT."""
    for child in children_of(tree.nodes[ROOT]):
        tree.spare[0] = tree.root[0]
        play(tree.spare[0], tree.nodes[child].move)
        if same(tree.spare[0], wanted):
            return child
        for grandchild in children_of(tree.nodes[child]):
            tree.spare[1] = tree.spare[0]
            play(tree.spare[1], tree.nodes[grandchild].move)
            if same(tree.spare[1], wanted):
                return grandchild
    return unsigned(ROOT)
