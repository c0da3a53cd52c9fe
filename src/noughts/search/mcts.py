"""Monte Carlo tree search, for any game and any evaluator.

One simulation walks down the tree by the selection score, grows it at the leaf, has the evaluator
value the leaf, and adds that value to each node on the way back up. Where the evaluator values all
the children as they are made, the leaf is worth what its best child leaves it.

A node's choice seldom changes from one visit to the next. So a child gets a burst of simulations,
which start from it and not from the root, and their values are passed up together.

Sources: UCT (Kocsis and Szepesvári, 2006), MCTS-Solver (Winands et al., 2008), implicit minimax
backups (Lanctot et al., 2014), PUCT as in AlphaGo Zero (Silver et al., 2017), and exploring and
weighting by the net's own expected error much as in KataGo.
"""

from typing import Any, NamedTuple

import numpy as np

from noughts.games.bits import single, unsigned
from noughts.games.state import ONGOING, GameState, list_moves, may_end, play, value_for
from noughts.kernels.compiling import inline
from noughts.kernels.rng import Rng, below
from noughts.kernels.structs import Structs
from noughts.search.evaluator import Ratings, leaf_value, rate_moves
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

# These scores lie beyond any real one, so that each move is tried once, and a lost move never is
# while there is another.
UNTRIED = 1000.0
HOPELESS = -1e9
# The clock is read only between bursts, so they must be short.
LONGEST_BURST = 128
_ONE = single(1)
# Most nodes have few visits, and for those a table is quicker than a division, a root or a
# logarithm. These are sqrt(ln(visits + 1)), 1 / visits and 1 / sqrt(visits).
TABLE_VISITS = 1024
_SQRT_LOG = np.sqrt(np.log(np.arange(TABLE_VISITS) + 1)).astype(np.float32)
_INVERSE = np.float32(1) / np.arange(TABLE_VISITS, dtype=np.float32).clip(min=1)
_INVERSE_SQRT = np.sqrt(_INVERSE)
# PUCT's weight starts to grow where the tables end.
LOG_TABLE_VISITS = np.float32(np.log(TABLE_VISITS))


class Tuning(NamedTuple):
    """The settings that the kernel reads. `settings.Search` and `Evaluator` explain them."""

    exploration: float
    expand_after: int
    prior_visits: int
    minimax: float
    confidence_bound: float
    puct: float
    estimate_weight: float
    burst: float
    temperature: float
    volatility: float
    contempt: float
    puct_growth: float
    fpu_reduction: float
    value_weighting: float
    greedy_backup: float


@inline
def simulate(
    tree: SearchTree, evaluator: Any, tuning: Tuning, rng: Rng, wanted: int, most: int
) -> int:
    """Run from `wanted` to `most` simulations, and return how many. A proof ends it sooner.

    It stops only between bursts, so that how the work is sliced changes nothing.
    """
    done = 0
    while done < wanted and tree.nodes[ROOT].proof == UNPROVEN:
        tree.line[0] = tree.root[0]
        _start_burst(tree, tuning, 0, ROOT, min(most - done, LONGEST_BURST))
        depth = 0
        while depth >= 0:
            depth, value, weight = _walk_to_leaf(tree, evaluator, tuning, rng, depth)
            depth = _back_up(tree, tuning, depth, value * weight, weight)
        done += tree.bursts[0].done
    return done


@inline
def _start_burst(tree: SearchTree, tuning: Tuning, depth: int, node: int, most: int) -> None:
    """Put a node on the path, and allow it a burst of at most `most` simulations."""
    burst = tree.bursts[unsigned(depth)]
    burst.quota = min(1 + int(tree.nodes[node].visits * tuning.burst), most)
    tree.path[unsigned(depth)] = node
    burst.done = 0
    burst.total = burst.weight = 0


@inline
def _walk_to_leaf(
    tree: SearchTree, evaluator: Any, tuning: Tuning, rng: Rng, depth: int
) -> tuple[int, float, float]:
    """Walk from this depth of the path down to a leaf. Return its depth, value and weight."""
    weight = _ONE
    node = tree.nodes[tree.path[unsigned(depth)]]
    state = tree.line[unsigned(depth)]
    while node.proof == UNPROVEN:
        if node.children:
            child = select(tree.nodes, node, tuning)
            burst = tree.bursts[unsigned(depth)]
            depth += 1
            _start_burst(tree, tuning, depth, child, burst.quota - burst.done)
            tree.line[unsigned(depth)] = state
            node = tree.nodes[child]
            state = tree.line[unsigned(depth)]
            play(state, node.move)
        # Most leaves are seldom visited, and need no children. With the pool full, none gets any.
        elif (node.visits >= tuning.expand_after or depth == 0) and has_room(tree):
            expand(tree, evaluator, tuning, node, state, rng)
            if node.status & VALUED:
                # A value counts for less, the further off it may be.
                weight = _ONE / _scale(tree.ratings, tuning.value_weighting)
                break
        else:
            break
    tree.bursts[unsigned(depth)].quota = 1
    if node.proof != UNPROVEN or node.status & VALUED:
        return depth, node.estimate, weight
    return depth, single(leaf_value(evaluator, state, rng)), weight


@inline
def _scale(ratings: Ratings, share: float) -> float:
    """Return the number that lies this share of the way from 1 to the volatility."""
    return single(_ONE + single(share) * (ratings.volatility[0] - _ONE))


@inline
def select(nodes: Structs[Node], parent: Node, tuning: Tuning) -> int:
    """Return the child with the highest score plus two bonuses, where N is the parent's visits.

    UCB1's is exploration * sqrt(ln(N) / visits), and PUCT's is puct * prior * sqrt(N) / visits.
    """
    visits = single(parent.visits + 1)
    puct = single(tuning.puct)
    if parent.visits < TABLE_VISITS:
        ucb = _SQRT_LOG[unsigned(parent.visits)]
    else:
        log_visits = np.log(visits)
        ucb = np.sqrt(log_visits)
        puct *= _ONE + single(tuning.puct_growth) * (log_visits - LOG_TABLE_VISITS)
    ucb *= single(tuning.exploration)
    # The compiler makes a copy of the loop for each call, and the second has less to work out.
    if parent.status & VALUED:
        return _highest(nodes, parent, ucb, puct * np.sqrt(visits))
    return _highest(nodes, parent, ucb, None)


@inline
def _highest(nodes: Structs[Node], parent: Node, ucb: float, puct: float | None) -> int:
    best, best_score = unsigned(parent.first_child), single(-np.inf)
    for child in children_of(parent):
        node = nodes[child]
        bonus = ucb if puct is None else ucb + puct * node.prior * node.uncertainty
        score = node.score + bonus * node.uncertainty
        if score > best_score:
            best, best_score = child, score
    return best


@inline
def expand(
    tree: SearchTree, evaluator: Any, tuning: Tuning, node: Node, state: GameState, rng: Rng
) -> None:
    """Give a leaf a child for each move that the evaluator keeps, and prove what can be proven."""
    ratings = tree.ratings
    legal = list_moves(state, ratings.moves)
    for index in range(legal):
        ratings.estimates[index] = ratings.priors[index] = ratings.draws[index] = 0
    kept, is_valued = rate_moves(evaluator, state, ratings, legal)

    node.first_child = tree.size[0]
    node.children = kept
    node.status = VALUED if is_valued else 0
    if kept < legal:
        node.status |= PRUNED
    tree.size[0] += kept

    # With contempt, a draw is bad for the side that searches, and so good for the other.
    is_own_move = state.mover == tree.root[0].mover
    draw_value = single(-tuning.contempt if is_own_move else tuning.contempt)
    if draw_value != 0:
        for index in range(unsigned(kept)):
            ratings.estimates[index] += draw_value * ratings.draws[index]
    if is_valued:
        # The best of several noisy values is too high, and the more so the noisier they are.
        reduction = single(tuning.fpu_reduction) * ratings.volatility[0]
        for index in range(unsigned(kept)):
            ratings.estimates[index] = max(ratings.estimates[index] - reduction, -_ONE)
    if is_valued and tuning.puct:
        _softmax_priors(ratings, kept, tuning)

    uncertainty = single(1 / np.sqrt(max(tuning.prior_visits, 1)))
    if is_valued and not node.uncertainty:
        node.uncertainty = uncertainty  # A new root has had no parent to give it one.
    # Starting the list at a random move keeps ties from always going to the top left.
    index = unsigned(below(rng, kept))
    for child in children_of(node):
        leaf = tree.nodes[child]
        clear(leaf, ratings.moves[index])
        leaf.estimate = ratings.estimates[index]
        leaf.prior = ratings.priors[index]
        if is_valued:
            leaf.status = VALUED
            leaf.uncertainty = uncertainty
            leaf.score = leaf.average = leaf.estimate
        else:
            leaf.score = UNTRIED + leaf.prior + leaf.estimate
        index = unsigned(index + 1 if index + 1 < kept else 0)

    if may_end(state):
        for child in children_of(node):
            _prove_if_final(tree, tree.nodes[child], state, draw_value)
        _prove_from_children(tree.nodes, node)
    if is_valued and node.proof == UNPROVEN:
        node.estimate = -_best_replies(tree.nodes, node)[0]


@inline
def _softmax_priors(ratings: Ratings, count: int, tuning: Tuning) -> None:
    """Turn the logits into priors. The moves' values stand in for a policy net, or add to one.

    The further off the values may be, the less a lead counts, and the more all moves are explored.
    """
    best = single(-np.inf)
    for index in range(unsigned(count)):
        best = max(best, ratings.estimates[index])
    scale = _scale(ratings, tuning.volatility)
    inverse_temperature = _ONE / (single(tuning.temperature) * scale)
    total = single(0)
    for index in range(unsigned(count)):
        lag = ratings.estimates[index] - best
        ratings.priors[index] = np.exp(ratings.priors[index] + lag * inverse_temperature)
        total += ratings.priors[index]
    for index in range(unsigned(count)):
        ratings.priors[index] *= scale / total


@inline
def _prove_if_final(tree: SearchTree, leaf: Node, state: GameState, draw_value: float) -> None:
    tree.spare[0] = state
    play(tree.spare[0], leaf.move)
    if tree.spare[0].result != ONGOING:
        _set_proof(leaf, value_for(tree.spare[0], state.mover), draw_value)


@inline
def _back_up(tree: SearchTree, tuning: Tuning, depth: int, total: float, weight: float) -> int:
    """Pass a leaf's value up to the first node whose burst goes on. Return its depth, or -1.

    On the way, `count`, `total` and `weight` are those of the burst just below.
    """
    count = 1
    child_is_proven = False
    while depth >= 0:
        node = tree.nodes[tree.path[unsigned(depth)]]
        burst = tree.bursts[unsigned(depth)]
        node.visits += count
        burst.done += count
        burst.total += total
        burst.weight += weight
        if child_is_proven:
            _prove_from_children(tree.nodes, node)

        count = burst.done
        child_is_proven = node.proof != UNPROVEN
        if child_is_proven:
            weight = single(count)
            total = -node.estimate * weight
        elif count < burst.quota:
            break
        else:
            weight = burst.weight
            total = -_add_values(tree.nodes, node, tuning, burst.total, weight)
        depth -= 1
    return depth


@inline
def back_up_one(tree: SearchTree, tuning: Tuning, depth: int, value: float) -> None:
    """Pass one value all the way up a path that the caller has laid."""
    for level in range(depth + 1):
        _start_burst(tree, tuning, level, tree.path[level], 1)
    _back_up(tree, tuning, depth, single(value), _ONE)


@inline
def _add_values(
    nodes: Structs[Node], node: Node, tuning: Tuning, total: float, weight: float
) -> float:
    """Add a burst's values to a node's average and score. Return the total to pass up."""
    share = _shrink_uncertainty(node, tuning, weight)
    node.average += (total - weight * node.average) * share
    if not node.status & VALUED:
        bias = single(tuning.estimate_weight) * node.estimate
        node.score = node.average + node.prior * node.uncertainty + bias
        return total

    if node.children:
        best_estimate, best_score = _best_replies(nodes, node)
        node.estimate = -best_estimate
        # Some of the burst went to replies that would not be played, which flatters this move.
        total -= single(tuning.greedy_backup) * (total + best_score * weight)
    node.score = node.average + single(tuning.minimax) * (node.estimate - node.average)
    return total


@inline
def _shrink_uncertainty(node: Node, tuning: Tuning, weight: float) -> float:
    """Count a burst into a node's uncertainty. Return 1 / the weight of all that it has seen."""
    visits = unsigned(node.visits + tuning.prior_visits)
    if tuning.value_weighting and node.status & VALUED:
        # The weight so far is 1 / uncertainty ** 2, so a node needs no room for it.
        share = node.uncertainty * node.uncertainty
        share /= _ONE + weight * share
    elif visits < TABLE_VISITS:
        node.uncertainty = _INVERSE_SQRT[visits]
        return single(_INVERSE[visits])
    else:
        share = _ONE / single(visits)
    node.uncertainty = np.sqrt(share)
    return share


@inline
def _best_replies(nodes: Structs[Node], node: Node) -> tuple[float, float]:
    """Return the highest estimate and the highest score among a node's children."""
    best_estimate = best_score = single(-1)
    for child in children_of(node):
        best_estimate = max(best_estimate, nodes[child].estimate)
        best_score = max(best_score, nodes[child].score)
    return best_estimate, best_score


@inline
def _prove_from_children(nodes: Structs[Node], node: Node) -> None:
    """Prove a node if one reply wins, or if every legal reply is proven."""
    best = LOSS
    draw_value = single(0)
    all_proven = not (node.status & PRUNED)
    for child in children_of(node):
        if nodes[child].proof == UNPROVEN:
            all_proven = False
        elif nodes[child].proof > best:
            best = nodes[child].proof
            draw_value = -nodes[child].estimate
    if best == WIN or all_proven:
        _set_proof(node, -best, draw_value)


@inline
def _set_proof(node: Node, proof: int, draw_value: float) -> None:
    """Mark a node as proven. `draw_value` is what a draw is worth to whoever moved there."""
    node.proof = proof
    node.estimate = draw_value if proof == DRAWN else single(proof)
    node.score = HOPELESS if proof == LOSS else node.estimate
    node.uncertainty = 0


@inline
def best_child(tree: SearchTree, bound: float) -> int:
    """Return a proven win, or else the best move not lost, unless a sure draw looks better."""
    nodes = tree.nodes
    best = unsigned(nodes[ROOT].first_child)
    for child in children_of(nodes[ROOT]):
        if _rank(nodes[child], bound) > _rank(nodes[best], bound):
            best = child
    if nodes[best].proof == UNPROVEN:
        for child in children_of(nodes[ROOT]):
            if nodes[child].proof == DRAWN and nodes[best].average < nodes[child].estimate:
                return child
    return best


@inline
def _rank(node: Node, bound: float) -> tuple[int, float, float]:
    """Return what orders the root's moves: the proof, then the lower bound or else the visits."""
    proof = 0 if node.proof == UNPROVEN else node.proof
    merit = node.score - bound * node.uncertainty if bound else node.visits
    return proof, merit, node.score
