"""Monte Carlo tree search, for any game and any evaluator.

One simulation walks down the tree by the selection score, grows it at the leaf, has the evaluator
value the leaf, and adds that value to each node on the way back up. Where the evaluator values all
the children as they are made, the leaf is worth what its best child leaves it.

Sources: UCT (Kocsis and Szepesvári, 2006), MCTS-Solver (Winands et al., 2008), implicit minimax
backups (Lanctot et al., 2014), and PUCT as in AlphaGo Zero (Silver et al., 2017).
"""

from typing import Any, NamedTuple

import numpy as np

from noughts.games.bits import unsigned
from noughts.games.state import ONGOING, GameState, list_moves, may_end, play, value_for
from noughts.runtime.kernels import inline, subroutine
from noughts.runtime.rng import Rng, below
from noughts.runtime.structs import Structs
from noughts.search.evaluator import leaf_value, rate_moves
from noughts.search.tree import (
    DRAWN,
    LOSS,
    PRUNED,
    ROOT,
    UNPROVEN,
    VALUED,
    WIN,
    Node,
    SearchTree,
    children_of,
    clear,
    has_room,
)

# Scores beyond any real one: try each move once, and never a lost one while there is another.
UNTRIED, HOPELESS = 1000.0, -1e9
# A move that is better by this much gets e times the prior.
TEMPERATURE = 0.2


class Tuning(NamedTuple):
    """`settings.Search` explains these."""

    exploration: float
    expand_after: int
    prior_visits: int
    minimax: float
    confidence_bound: float
    puct: float
    estimate_weight: float


@inline
def simulate(tree: SearchTree, evaluator: Any, tuning: Tuning, rng: Rng, budget: int) -> int:
    """Runs up to `budget` simulations, and returns how many. A proven root needs no more."""
    for done in range(budget):
        if tree.nodes[ROOT].proof != UNPROVEN:
            return done
        _simulate_once(tree, evaluator, tuning, rng)
    return budget


@inline
def _simulate_once(tree: SearchTree, evaluator: Any, tuning: Tuning, rng: Rng) -> None:
    tree.spare[0] = tree.root[0]
    state, node, depth = tree.spare[0], tree.nodes[ROOT], 0
    tree.path[0] = ROOT
    while node.proof == UNPROVEN:
        if node.children:
            depth += 1
            tree.path[depth] = select(tree.nodes, node, tuning)
            node = tree.nodes[tree.path[depth]]
            play(state, node.move)
        # Most leaves are seldom visited, and need no children. With the pool full, none gets any.
        elif (node.visits >= tuning.expand_after or depth == 0) and has_room(tree):
            expand(tree, evaluator, tuning, node, state, rng)
            if node.status & VALUED:
                break
        else:
            break
    if node.proof != UNPROVEN:
        value = float(node.proof)
    elif node.status & VALUED:
        value = _minimax(tree.nodes, node)
    else:
        value = leaf_value(evaluator, state, rng)
    back_up(tree, tuning, depth, value)


@inline
def select(nodes: Structs[Node], parent: Node, tuning: Tuning) -> int:
    """The child with the highest score plus two bonuses, where N is the parent's visits.

    UCB1's is exploration * sqrt(ln(N) / visits), and PUCT's is puct * prior * sqrt(N) / visits.
    """
    visits = np.float32(parent.visits + 1)
    ucb = np.float32(tuning.exploration) * np.sqrt(np.log(visits))
    puct = np.float32(tuning.puct if parent.status & VALUED else 0) * np.sqrt(visits)
    best, best_score = unsigned(parent.first_child), np.float32(-np.inf)
    for child in children_of(parent):
        score = nodes[child].score + ucb * nodes[child].uncertainty
        if puct:
            score += puct * nodes[child].prior * nodes[child].uncertainty ** 2
        if score > best_score:
            best, best_score = child, score
    return best


@inline
def expand(
    tree: SearchTree, evaluator: Any, tuning: Tuning, node: Node, state: GameState, rng: Rng
) -> None:
    ratings = tree.ratings
    legal = list_moves(state, ratings.moves)
    for index in range(legal):
        ratings.estimates[index] = ratings.priors[index] = 0
    kept, valued = rate_moves(evaluator, state, ratings, legal)
    node.first_child, node.children = tree.size[0], kept
    node.status = PRUNED * (kept < legal) | VALUED * valued
    tree.size[0] += kept
    # Starting the list at a random move keeps ties from always going to the top left.
    index, ends_game = below(rng, kept), False
    for child in children_of(node):
        leaf = tree.nodes[child]
        clear(leaf, ratings.moves[index])
        leaf.estimate, leaf.prior = ratings.estimates[index], ratings.priors[index]
        if valued:
            leaf.status = VALUED
            leaf.score = leaf.average = leaf.estimate
            leaf.uncertainty = 1 / np.sqrt(np.float32(max(tuning.prior_visits, 1)))
        else:
            leaf.score = UNTRIED + leaf.prior + leaf.estimate
        ends_game |= _prove_if_final(tree, leaf, state)
        index = index + 1 if index + 1 < kept else 0
    if valued and tuning.puct:
        _softmax_priors(tree.nodes, node)
    if ends_game:
        _prove_from_children(tree.nodes, node)


@inline
def _softmax_priors(nodes: Structs[Node], parent: Node) -> None:
    """The children's values stand in for a policy net, or add to one."""
    whole = 0.0
    for child in children_of(parent):
        logit = nodes[child].prior + nodes[child].estimate * np.float32(1 / TEMPERATURE)
        nodes[child].prior = np.exp(logit)
        whole += nodes[child].prior
    for child in children_of(parent):
        nodes[child].prior /= whole


@inline
def _prove_if_final(tree: SearchTree, leaf: Node, state: GameState) -> bool:
    if not may_end(state, leaf.move):
        return False
    tree.spare[1] = state
    play(tree.spare[1], leaf.move)
    if tree.spare[1].result == ONGOING:
        return False
    _set_proof(leaf, value_for(tree.spare[1], state.mover))
    return True


@inline
def back_up(tree: SearchTree, tuning: Tuning, depth: int, value: float) -> None:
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
            _add_value(tree.nodes, node, tuning, value)
        value = -value


@inline
def _add_value(nodes: Structs[Node], node: Node, tuning: Tuning, value: float) -> None:
    node.uncertainty = np.float32(1) / np.sqrt(np.float32(node.visits + tuning.prior_visits))
    node.average += (value - node.average) * node.uncertainty**2
    if node.status & VALUED:
        node.estimate = _minimax(nodes, node)
        node.score = node.average + tuning.minimax * (node.estimate - node.average)
    else:
        bias = tuning.estimate_weight * node.estimate
        node.score = node.average + node.prior * node.uncertainty + bias


@inline
def _minimax(nodes: Structs[Node], node: Node) -> float:
    if node.children == 0:
        return node.estimate
    best_reply = nodes[node.first_child].estimate
    for child in children_of(node):
        best_reply = max(best_reply, nodes[child].estimate)
    return -best_reply


@subroutine
def _prove_from_children(nodes: Structs[Node], node: Node) -> None:
    """One winning reply refutes a move. Anything less takes a proof of every reply."""
    best, all_proven = LOSS, not node.status & PRUNED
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
    node.score = HOPELESS if proof == LOSS else proof
    node.uncertainty = 0


@inline
def best_child(tree: SearchTree, bound: float) -> int:
    """A proven win, else the best move not lost, unless a sure draw looks better."""
    nodes = tree.nodes
    best = unsigned(nodes[ROOT].first_child)
    for child in children_of(nodes[ROOT]):
        if _rank(nodes[child], bound) > _rank(nodes[best], bound):
            best = child
    if nodes[best].proof == UNPROVEN and nodes[best].average < 0:
        for child in children_of(nodes[ROOT]):
            if nodes[child].proof == DRAWN:
                return child
    return best


@inline
def _rank(node: Node, bound: float) -> tuple[int, float, float]:
    merit = node.score - bound * node.uncertainty if bound else node.visits
    return 0 if node.proof == UNPROVEN else node.proof, merit, node.score
