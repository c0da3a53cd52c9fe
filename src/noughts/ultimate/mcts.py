"""Monte Carlo tree search, with proofs of wins, draws and losses.

One simulation walks down the tree by UCB, grows it at the leaf, has the evaluator value the leaf,
and adds that value to each node on the way back up.

A value net needs no playouts. It values all the children as they are made, so the leaf is worth
what its best child leaves it, and each node keeps a minimax value beside its mean. Those first
values also share out the exploration, as a policy does in AlphaZero's PUCT.
"""

from typing import NamedTuple

import numpy as np

from noughts.core.dice import Dice, below
from noughts.core.kernels import inline, kernel, subroutine
from noughts.core.records import Records
from noughts.ultimate.bits import count, holds, unsigned
from noughts.ultimate.evaluators import VALUE, Evaluator, choose_children, hint, leaf_value
from noughts.ultimate.rules import (
    ONGOING,
    State,
    list_moves,
    play,
    taking_cells,
    value_for,
)
from noughts.ultimate.tree import (
    DRAWN,
    LOSS,
    ROOT,
    UNPROVEN,
    WIN,
    Node,
    Tree,
    children_of,
    clear,
    has_room,
)

# Appeals beyond any real one: try each move once, and never a lost one while there is another.
UNTRIED, HOPELESS = 1000.0, -1e9
# A move that is better by this much gets e times the share of exploration.
TEMPERATURE = 0.2


class Tuning(NamedTuple):
    exploration: float
    expand_after: int
    prior_visits: int
    minimax: float
    caution: float
    puct: float


@kernel
def simulate(tree: Tree, evaluator: Evaluator, tuning: Tuning, dice: Dice, budget: int) -> int:
    """Runs up to `budget` simulations, and returns how many. A proven root needs no more."""
    for done in range(budget):
        if tree.nodes[ROOT].proof != UNPROVEN:
            return done
        _simulate_once(tree, evaluator, tuning, dice)
    return budget


@inline
def _simulate_once(tree: Tree, evaluator: Evaluator, tuning: Tuning, dice: Dice) -> None:
    tree.spare[0] = tree.root[0]
    state, node, depth = tree.spare[0], tree.nodes[ROOT], 0
    tree.path[0] = ROOT
    puct = tuning.puct if evaluator.guide == VALUE else 0.0
    while node.proof == UNPROVEN:
        if node.children:
            depth += 1
            tree.path[depth] = _select(tree.nodes, node, tuning.exploration, puct)
            node = tree.nodes[tree.path[depth]]
            play(state, node.move)
        # Most leaves are seldom visited, and need no children. With the pool full, none gets any.
        elif (node.visits >= tuning.expand_after or depth == 0) and has_room(tree):
            _expand(tree, evaluator, tuning, node, state, dice)
            if evaluator.guide == VALUE:
                break
        else:
            break
    if node.proof != UNPROVEN:
        value = float(node.proof)
    elif evaluator.guide == VALUE:
        value = _minimax(tree.nodes, node)
    else:
        value = leaf_value(evaluator, state, dice)
    _back_up(tree, evaluator, tuning, depth, value)


@inline
def _select(nodes: Records[Node], parent: Node, exploration: float, puct: float) -> int:
    """The child with the highest mean plus two bonuses, where N is the parent's visits.

    UCB1's is exploration * sqrt(ln(N) / visits), and PUCT's is puct * share * sqrt(N) / visits.
    """
    tries = np.float32(parent.visits + 1)
    bonus = np.float32(exploration) * np.sqrt(np.log(tries))
    pull = np.float32(puct) * np.sqrt(tries)
    best, best_score = unsigned(parent.first_child), np.float32(-np.inf)
    for child in children_of(parent):
        score = nodes[child].appeal + bonus * nodes[child].doubt
        if pull:
            score += pull * nodes[child].hint * nodes[child].doubt ** 2
        if score > best_score:
            best, best_score = child, score
    return best


@inline
def _expand(
    tree: Tree, evaluator: Evaluator, tuning: Tuning, node: Node, state: State, dice: Dice
) -> None:
    legal = list_moves(state, tree.moves)
    kept = choose_children(evaluator, state, tree.moves, legal)
    node.first_child, node.children, node.pruned = tree.size[0], kept, kept < legal
    tree.size[0] += kept
    # Starting the list at a random move keeps ties from always going to the top left.
    index, ends_game = below(dice, kept), False
    for child in children_of(node):
        leaf = tree.nodes[child]
        clear(leaf, tree.moves[index])
        leaf.estimate = evaluator.estimates[index]
        if evaluator.guide == VALUE:
            leaf.appeal = leaf.average = leaf.estimate
            leaf.doubt = 1 / np.sqrt(np.float32(max(tuning.prior_visits, 1)))
        else:
            leaf.hint = hint(evaluator, state, leaf.move // 9, leaf.move % 9)
            leaf.appeal = UNTRIED + leaf.hint + leaf.estimate
        ends_game |= _prove_if_final(tree, leaf, state)
        index = index + 1 if index + 1 < kept else 0
    if evaluator.guide == VALUE and tuning.puct:
        _share_out(tree.nodes, node)
    if ends_game:
        _prove_from_children(tree.nodes, node)


@inline
def _share_out(nodes: Records[Node], parent: Node) -> None:
    """A softmax of the children's values stands in for a policy net."""
    whole = 0.0
    for child in children_of(parent):
        nodes[child].hint = np.exp(nodes[child].estimate * np.float32(1 / TEMPERATURE))
        whole += nodes[child].hint
    for child in children_of(parent):
        nodes[child].hint /= whole


@inline
def _prove_if_final(tree: Tree, leaf: Node, state: State) -> bool:
    """Only a move that closes its small board can end the game, so only those are tried."""
    board, cell = leaf.move // 9, leaf.move % 9
    if not holds(taking_cells(state, state.mover, board), cell) and count(state.free[board]) > 1:
        return False
    tree.spare[1] = state
    play(tree.spare[1], leaf.move)
    if tree.spare[1].result == ONGOING:
        return False
    _set_proof(leaf, value_for(tree.spare[1], state.mover))
    return True


@inline
def _back_up(tree: Tree, evaluator: Evaluator, tuning: Tuning, depth: int, value: float) -> None:
    child_is_proven = False
    for level in range(depth, -1, -1):
        node = tree.nodes[tree.path[level]]
        node.visits += 1
        if child_is_proven:
            _prove_from_children(tree.nodes, node)
        child_is_proven = node.proof != UNPROVEN
        if child_is_proven:
            value = node.proof
        else:
            node.doubt = np.float32(1) / np.sqrt(np.float32(node.visits + tuning.prior_visits))
            node.average += (value - node.average) * node.doubt**2
            if evaluator.guide == VALUE:
                node.estimate = _minimax(tree.nodes, node)
                node.appeal = node.average + tuning.minimax * (node.estimate - node.average)
            else:
                # The published bias is added to a win ratio, whose range is half that of our mean.
                bias = 2 * evaluator.bias * node.estimate
                node.appeal = node.average + node.hint * node.doubt + bias
        value = -value


@inline
def _minimax(nodes: Records[Node], node: Node) -> float:
    if node.children == 0:
        return node.estimate
    best_reply = nodes[node.first_child].estimate
    for child in children_of(node):
        best_reply = max(best_reply, nodes[child].estimate)
    return -best_reply


@subroutine
def _prove_from_children(nodes: Records[Node], node: Node) -> None:
    """One winning reply refutes a move. Anything less takes a proof of every reply."""
    best, all_proven = LOSS, not node.pruned
    for child in children_of(node):
        if nodes[child].proof == UNPROVEN:
            all_proven = False
        else:
            best = max(best, nodes[child].proof)
    if best == WIN or all_proven:
        _set_proof(node, -best)


@inline
def _set_proof(node: Node, proof: int) -> None:
    node.proof = node.estimate = proof
    node.appeal = HOPELESS if proof == LOSS else proof
    node.doubt = 0


@kernel
def best_child(tree: Tree, caution: float) -> int:
    """A proven win, else the most visited move not lost, unless a sure draw looks better."""
    nodes = tree.nodes
    best = unsigned(nodes[ROOT].first_child)
    for child in children_of(nodes[ROOT]):
        if _standing(nodes[child], caution) > _standing(nodes[best], caution):
            best = child
    if nodes[best].proof == UNPROVEN and nodes[best].average < 0:
        for child in children_of(nodes[ROOT]):
            if nodes[child].proof == DRAWN:
                return child
    return best


@inline
def _standing(node: Node, caution: float) -> tuple[int, float, float]:
    merit = node.appeal - caution * node.doubt if caution else node.visits
    return 0 if node.proof == UNPROVEN else node.proof, merit, node.appeal
