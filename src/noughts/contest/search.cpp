// The search, as in search/mcts.py. A node's figures are from the side of whoever moved into it.
// Given the same simulations, the two grow the same tree, so the order of each sum matters.
const int UNPROVEN = 2;
// `uncertainty` is 1 / sqrt(visits), or of their weight.
struct Node {
    float score, uncertainty, average, prior, estimate;
    int visits, first;
    signed char children, move, proof;

    void prove(int result, float draw_value) {
        proof = result;
        estimate = result ? result : draw_value;
        score = result < 0 ? HOPELESS : estimate;
        uncertainty = 0;
    }
} pools[2][POOL], *nodes = pools[0];
int used, my_side;
// This is sqrt(ln(visits + 1)), for the small counts of visits that most nodes have.
float sqrt_log[TABLE_VISITS];
#define children_of(node) for (Node *child = nodes + node.first, *end = child + node.children; child < end; child++)

// Draws a whole number from 0 to `bound - 1`, as in kernels/rng.py.
unsigned long long rng = SEED;
int below(int bound) {
    rng = rng * 6364136223846793005 + 1442695040888963407;
    return (rng >> 32) * bound >> 32;
}

void prove_from_children(Node& node) {
    int best = -1;
    bool all_proven = true;
    float draw_value = 0;
    children_of(node) {
        if (child->proof == UNPROVEN) {
            all_proven = false;
        } else if (child->proof > best) {
            best = child->proof;
            draw_value = -child->estimate;
        }
    }
    if (best == 1 || all_proven) node.prove(-best, draw_value);
}

struct Best {
    float estimate = -1, score = -1;
};

Best best_replies(Node& node) {
    Best best;
    children_of(node) {
        best.estimate = child->estimate > best.estimate ? child->estimate : best.estimate;
        best.score = child->score > best.score ? child->score : best.score;
    }
    return best;
}

// `allowed` has the cells of each small board that may get a child. Returns the volatility.
float expand(Node& node, State& s, Bits* allowed) {
    Rating ratings[81];
    float priors[81], volatility, best = -2, total = 0;
    float draw_value = s.mover == my_side ? -CONTEMPT : CONTEMPT;
    int count = rate_moves(s, allowed, ratings, volatility);
    node.first = used;
    node.children = count;
    used += count;
    each(i, count) {
        float value = ratings[i].value + draw_value * ratings[i].draw - FPU_REDUCTION * volatility;
        value = ratings[i].value = value > -1 ? value : -1;
        best = value > best ? value : best;
    }
    // The priors are a softmax of the values.
    float scale = 1 + VOLATILITY * (volatility - 1);
    float inverse_temperature = 1 / (TEMPERATURE * scale);
    each(i, count) {
        float penalty = FREE_MOVE_PENALTY * ratings[i].gives_free_move;
        priors[i] = __builtin_expf((ratings[i].value - best) * inverse_temperature - penalty);
        total += priors[i];
    }
    if (!node.uncertainty) node.uncertainty = FIRST_UNCERTAINTY;
    // Starting the list at a random move keeps ties from always going to the top left.
    int i = below(count);
    children_of(node) {
        float value = ratings[i].value;
        *child = {value, FIRST_UNCERTAINTY, value, priors[i] * (scale / total), value, 0, 0, 0, (signed char)ratings[i].move, UNPROVEN};
        i = i + 1 < count ? i + 1 : 0;
    }
    if (s.may_end()) {
        children_of(node) {
            State after = s;
            after.play(child->move);
            if (after.result != ONGOING) child->prove(after.result == DRAW ? 0 : after.result == s.mover ? 1 : -1, draw_value);
        }
        prove_from_children(node);
    }
    if (node.proof == UNPROVEN) node.estimate = -best_replies(node).estimate;
    return volatility;
}

Node& choose(Node& node) {
    float visits = node.visits + 1, puct = PUCT, ucb;
    if (node.visits < TABLE_VISITS) {
        ucb = sqrt_log[node.visits];
    } else {
        float log_visits = __builtin_logf(visits);
        ucb = root_of(log_visits);
        puct *= 1 + PUCT_GROWTH * (log_visits - LOG_TABLE_VISITS);
    }
    ucb *= EXPLORATION;
    puct *= root_of(visits);
    Node* best = 0;
    float top = -2e9;
    children_of(node) {
        float score = child->score + (ucb + puct * child->prior * child->uncertainty) * child->uncertainty;
        // These two choices compile to no branch.
        best = score > top ? child : best;
        top = score > top ? score : top;
    }
    return *best;
}

// Adds a burst's values to a node's average and score. Returns the total to pass up.
float add_values(Node& node, float total, float weight) {
    float share = node.uncertainty * node.uncertainty;
    share = VALUE_WEIGHTING ? share / (1 + weight * share) : 1.f / (node.visits + PRIOR_VISITS);
    node.uncertainty = root_of(share);
    node.average += (total - weight * node.average) * share;
    if (node.children) {
        Best best = best_replies(node);
        node.estimate = -best.estimate;
        total -= GREEDY_BACKUP * (total + best.score * weight);
    }
    node.score = node.average + MINIMAX * (node.estimate - node.average);
    return total;
}

// `total` is the sum of the simulations' values, each times its weight.
struct Burst {
    int done;
    float total, weight;
};

// Runs a burst of at most `most` simulations.
Burst simulate(Node& node, State& s, int most) {
    int done = 0, quota = 1 + int(node.visits * BURST);
    if (quota > most) quota = most;
    float total = 0, weight = 0;
    if (node.proof == UNPROVEN && node.children) {
        while (done < quota && node.proof == UNPROVEN) {
            Node& child = choose(node);
            __builtin_prefetch(nodes + child.first);
            State after = s;
            after.play(child.move);
            Burst below = simulate(child, after, quota - done);
            done += below.done;
            node.visits += below.done;
            total -= below.total;
            weight += below.weight;
            if (child.proof != UNPROVEN) prove_from_children(node);
        }
    } else {
        bool is_due = node.visits >= EXPAND_AFTER || &node == nodes;
        bool expands = node.proof == UNPROVEN && is_due && used + 81 <= POOL;
        float volatility = expands ? expand(node, s, s.free) : 1;
        done = 1;
        node.visits++;
        weight = 1 / (1 + VALUE_WEIGHTING * (volatility - 1));
        total = node.estimate * weight;
    }
    if (node.proof != UNPROVEN) return {done, node.estimate * done, float(done)};
    return {done, add_values(node, total, weight), weight};
}

// Orders the root's moves by the proof, then the lower bound or else the visits, and then the score.
int proof_rank(Node& node) { return node.proof == UNPROVEN ? 0 : node.proof; }
double merit(Node& node) { return CONFIDENCE_BOUND ? node.score - CONFIDENCE_BOUND * node.uncertainty : node.visits; }
bool outranks(Node& one, Node& other) {
    if (proof_rank(one) != proof_rank(other)) return proof_rank(one) > proof_rank(other);
    if (merit(one) != merit(other)) return merit(one) > merit(other);
    return one.score > other.score;
}

// Returns a proven win, or else the best move not lost, unless a sure draw looks better.
int best_move() {
    Node* best = nodes + nodes[0].first;
    children_of(nodes[0]) if (outranks(*child, *best)) best = child;
    if (best->proof == UNPROVEN) children_of(nodes[0]) if (!child->proof && best->average < child->estimate) return child->move;
    return best->move;
}

void clear_tree() {
    nodes[0] = {};
    nodes[0].proof = UNPROVEN;
    used = 1;
}

// Plays a move, and roots the tree at its child, if it has one.
void advance(State& s, int move) {
    s.play(move);
    children_of(nodes[0]) if (child->move == move) {
        nodes[0] = *child;
        return;
    }
    clear_tree();
}

// Moves what is still of use to the other pool, as `reroot` does in search/tree.py.
void compact() {
    Node* fresh = pools[nodes == pools[0]];
    fresh[0] = nodes[0];
    used = 1;
    each(copied, used) {
        Node node = fresh[copied];
        if (node.visits < KEEP_AFTER && node.proof == UNPROVEN) fresh[copied].children = node.children = 0;
        fresh[copied].first = used;
        children_of(node) fresh[used++] = *child;
    }
    nodes = fresh;
}

double now() {
    timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
}

// Searches the moves on offer, until the time or the simulations are spent or the result is proven.
void search(State& s, Bits* offered, double deadline) {
    my_side = s.mover;
    if (!REUSE) clear_tree();
    if (used > POOL / 2 - 81) compact();
    // A referee forces an opening by offering fewer moves.
    bool is_forced = false;
    each(board, 9) if ((s.playable() >> board) & 1) is_forced |= offered[board] != s.free[board];
    if (is_forced) {
        clear_tree();
        expand(nodes[0], s, offered);
    }
    // One simulation runs even if the time is up, since the root needs children to choose from.
    int left = SIMULATIONS;
    while (nodes[0].proof == UNPROVEN && left) {
        left -= simulate(nodes[0], s, left < LONGEST_BURST ? left : LONGEST_BURST).done;
        if (now() >= deadline) break;
    }
}
