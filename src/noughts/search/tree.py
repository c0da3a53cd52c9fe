"""The search tree: a fixed pool of nodes, in which a node's children lie side by side."""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from noughts.games.bits import unsigned
from noughts.games.game import Game
from noughts.games.state import GameState, play, same
from noughts.kernels.compiling import inline
from noughts.kernels.structs import Structs, allocate
from noughts.search.evaluator import Ratings, new_ratings

ROOT = 0
WIN, DRAWN, LOSS, UNPROVEN = 1, 0, -1, 2
# The bits of a node's status.
PRUNED = 1  # some legal moves have no child, so the children can prove no more than a win
VALUED = 2  # its estimate is a value
WAITING = 4  # it is in a batch that has not been evaluated yet


class Node:
    """A position. Its figures are from the side of the player whose move led to it."""

    score: Annotated[float, "f4"]
    """The selection score, before the bonus for exploring."""
    uncertainty: Annotated[float, "f4"]
    """1 / sqrt(visits), or of their weight. It is kept so that selection needs no division."""
    average: Annotated[float, "f4"]
    """The mean of the values, from -1 to 1, that passed through here."""
    prior: Annotated[float, "f4"]
    visits: Annotated[int, "i4"]
    first_child: Annotated[int, "i4"]
    estimate: Annotated[float, "f4"]
    """What the evaluator made of the move. A value turns into the minimax of those below it."""
    children: Annotated[int, "u1"]
    move: Annotated[int, "u1"]
    proof: Annotated[int, "i1"]
    status: Annotated[int, "u1"]


class Burst:
    """The simulations that go through a node before its parent chooses again."""

    quota: Annotated[int, "i4"]
    done: Annotated[int, "i4"]
    total: Annotated[float, "f4"]
    """The sum of their values, each times its weight."""
    weight: Annotated[float, "f4"]
    """The sum of their weights, which are 1 without `value_weighting`."""


class SearchTree(NamedTuple):
    """A tree, and the scratch room that a search of it needs."""

    nodes: Structs[Node]
    size: NDArray[np.int64]
    """How many nodes are in use."""
    root: Structs[GameState]
    spare: Structs[GameState]
    path: NDArray[np.uint32]
    """The nodes from the root down."""
    line: Structs[GameState]
    """The position at each node of the path."""
    bursts: Structs[Burst]
    ratings: Ratings


def new_tree(game: Game, capacity: int) -> SearchTree:
    plies = len(game.moves) + 2
    return SearchTree(
        nodes=allocate(Node, capacity),
        size=np.zeros(1, dtype=np.int64),
        root=allocate(game.state_class, 1),
        spare=allocate(game.state_class, 2),
        path=np.zeros(plies, dtype=np.uint32),
        line=allocate(game.state_class, plies),
        bursts=allocate(Burst, plies),
        ratings=new_ratings(game),
    )


@inline
def clear(node: Node, move: int) -> None:
    node.score = node.uncertainty = node.average = node.prior = node.estimate = 0
    node.visits = node.first_child = node.children = node.status = 0
    node.move = move
    node.proof = UNPROVEN


@inline
def children_of(node: Node) -> range:
    first = unsigned(node.first_child)
    return range(first, first + node.children)


@inline
def has_room(tree: SearchTree) -> bool:
    """Whether the pool can hold the children of one more node."""
    return bool(tree.size[0] + len(tree.ratings.moves) <= len(tree.nodes))


@inline
def move_root(tree: SearchTree, position: Structs[GameState]) -> bool:
    """Make a position the root where it lies, if the tree has it. No node is freed, or lost."""
    kept = _find(tree, position[0])
    if kept == ROOT:
        return False
    tree.nodes[ROOT] = tree.nodes[kept]
    tree.root[0] = position[0]
    return True


@inline
def reroot(
    old: SearchTree, new: SearchTree, position: Structs[GameState], reuse: bool, keep_after: int
) -> None:
    """Root `new` at a position, with what `old` had found out about it that is worth keeping."""
    kept = _find(old, position[0]) if reuse and old.size[0] else unsigned(ROOT)
    new.root[0] = position[0]
    size = 1
    if kept == ROOT:
        clear(new.nodes[ROOT], 0)
    else:
        # This is a breadth-first copy, in which the nodes already copied are the queue.
        new.nodes[ROOT] = old.nodes[kept]
        copied = 0
        while copied < size:
            node = new.nodes[copied]
            if node.visits < keep_after and node.proof == UNPROVEN:
                node.children = 0
            children = children_of(node)
            node.first_child = size
            for child in children:
                new.nodes[size] = old.nodes[child]
                size += 1
            copied += 1
    new.size[0] = size


@inline
def _find(tree: SearchTree, wanted: GameState) -> int:
    """Return the node of a position that is one or two moves below the root, or else ROOT."""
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
