// The search, as in search/mcts.py. A node's figures are from the side of whoever moved into it.
const int UNPROVEN = 2, POOL = 2000000;
// `uncertainty` is 1 / sqrt(visits).
struct Node {
    float score, uncertainty, average, prior, estimate;
    int visits, first;
    signed char children, move, proof;

    void prove(int result, float draw_value) {
        proof = result;
        estimate = result ? result : draw_value;
        score = result < 0 ? -1e9 : estimate;
        uncertainty = 0;
    }
} pools[2][POOL], *nodes = pools[0];
int used, my_side;
#define children_of(node) for (Node *child = nodes + node.first, *end = child + node.children; child < end; child++)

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

float minimax(Node& node) {
    float best = -1;
    children_of(node) if (child->estimate > best) best = child->estimate;
    return node.children ? -best : node.estimate;
}

// `allowed` has the cells of each small board that may get a child.
void expand(Node& node, State& s, Bits* allowed) {
    Rating ratings[81];
    float volatility;
    float draw_value = s.mover == my_side ? -CONTEMPT : CONTEMPT;
    node.first = used;
    node.children = rate_moves(s, allowed, ratings, volatility);
    used += node.children;
    each(i, node.children) {
        float value = ratings[i].value + draw_value * ratings[i].draw;
        float penalty = FREE_MOVE_PENALTY * ratings[i].gives_free_move;
        nodes[node.first + i] = {value, FIRST_UNCERTAINTY, value, -penalty, value, 0, 0, 0, (signed char)ratings[i].move, UNPROVEN};
    }
    // The priors are a softmax of the values.
    float scale = 1 + VOLATILITY * (volatility - 1);
    float inverse_temperature = 1 / (TEMPERATURE * scale);
    float best = -minimax(node), total = 0;
    children_of(node) {
        child->prior = __builtin_expf(child->prior + (child->estimate - best) * inverse_temperature);
        total += child->prior;
    }
    children_of(node) child->prior *= scale / total;
    if (!s.may_end()) return;
    children_of(node) {
        State after = s;
        after.play(child->move);
        if (after.result != ONGOING) child->prove(after.result == DRAW ? 0 : after.result == s.mover ? 1 : -1, draw_value);
    }
    prove_from_children(node);
}

Node& choose(Node& node) {
    float visits = node.visits + 1;
    float puct = PUCT * root_of(visits);
    float ucb = EXPLORATION ? EXPLORATION * root_of(__builtin_logf(visits)) : 0;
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

// Runs a burst of at most `most` simulations. Returns how many, and the total of their values.
int simulate(Node& node, State& s, int most, float& total) {
    int done = 0, quota = 1 + node.visits * BURST;
    if (quota > most) quota = most;
    total = 0;
    if (node.proof == UNPROVEN && node.children) {
        while (done < quota && node.proof == UNPROVEN) {
            Node& child = choose(node);
            State after = s;
            float below;
            after.play(child.move);
            int ran = simulate(child, after, quota - done, below);
            done += ran;
            node.visits += ran;
            total -= below;
            if (child.proof != UNPROVEN) prove_from_children(node);
        }
    } else {
        if (node.proof == UNPROVEN && node.visits >= EXPAND_AFTER && used < POOL - 81) expand(node, s, s.free);
        done = 1;
        node.visits++;
        total = minimax(node);
    }
    if (node.proof != UNPROVEN) {
        total = node.estimate * done;
        return done;
    }
    float weight = 1.f / (node.visits + PRIOR_VISITS);
    node.uncertainty = root_of(weight);
    node.average += (total - done * node.average) * weight;
    node.estimate = minimax(node);
    node.score = node.average + MINIMAX * (node.estimate - node.average);
    return done;
}

// An entry of the book is two characters of a board's hash, and a move. See book.py.
int book_move(State& s, Bits* offered) {
    unsigned hash = s.forced;
    each(side, 2) each(board, 9) hash = (hash ^ (hash >> 15)) * 2654435761u + s.marks[side][board];
    hash = ((hash ^ (hash >> 15)) * 2654435761u) >> 2;
    for (const char16_t* entry = u"BOOK"; *entry; entry += 3) {
        int move = entry[2] - 0x4E00;
        unsigned its_hash = ((entry[0] - 0x4E00) << 15) + (entry[1] - 0x4E00);
        if (its_hash == hash && ((offered[move / 9] >> (move % 9)) & 1)) return move;
    }
    return -1;
}

// Returns a proven win, or else the best move not lost, unless a sure draw looks better.
int best_move() {
    Node* best = 0;
    double top = -1e30;
    children_of(nodes[0]) {
        double merit = CONFIDENCE_BOUND ? child->score - CONFIDENCE_BOUND * child->uncertainty : child->visits;
        merit += child->proof == UNPROVEN ? 0 : 1e10 * child->proof;
        if (merit > top) {
            top = merit;
            best = child;
        }
    }
    if (best->proof == UNPROVEN) children_of(nodes[0]) if (!child->proof && best->average < child->estimate) return child->move;
    return best->move;
}

// Roots the tree at a child.
void advance(State& s, int move) {
    Node root = {};
    root.proof = UNPROVEN;
    children_of(nodes[0]) if (child->move == move) root = *child;
    nodes[0] = root;
    s.play(move);
}

// Moves what is still of use to the other pool.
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

void use_large_pages(void* start, long size) {
    // Adding 4095 and clearing the lowest 12 bits rounds the address up to a whole page.
    long first_page = ((long)start + 4095) & -4096;
    madvise((void*)first_page, size - 4096, MADV_HUGEPAGE);
}

int read_move() {
    int row, column;
    if (scanf("%d%d", &row, &column) < 2) _exit(0);
    return row < 0 ? -1 : row / 3 * 27 + column / 3 * 9 + row % 3 * 3 + column % 3;
}

int main() {
    double first_deadline = now() + FIRST_MOVE_TIME;
    State s = new_game();
    use_large_pages(pools, sizeof pools);
    use_large_pages(boards, sizeof boards);
    unpack();
    fill_tables();
    // A virtual machine can take tens of milliseconds to supply a page, which only the first move can spare.
    for (int at = 0; at < POOL && now() < first_deadline; at += 128) each(pool, 2) ((volatile Node*)pools[pool])[at].visits = 0;
    for (int turn = 0;; turn++) {
        int last = read_move(), count = 0, legal = 0;
        double deadline = turn ? now() + MOVE_TIME : first_deadline;
        Bits offered[9] = {};
        if (last >= 0) advance(s, last);
        my_side = s.mover;
        if (used > POOL / 2) compact();
        if (scanf("%d", &count) < 1) return 0;
        each(i, count) {
            int move = read_move();
            offered[move / 9] |= 1 << (move % 9);
        }
        each(board, 9) if ((s.playable() >> board) & 1) legal += ones(s.free[board]);
        // A referee forces an opening by offering fewer moves.
        if (!nodes[0].children || count < legal) {
            nodes[0] = {};
            nodes[0].proof = UNPROVEN;
            used = 1;
            expand(nodes[0], s, offered);
        }
        // It searches in the book and on a forced move too, since the tree is kept for the next move.
        float total;
        while (nodes[0].proof == UNPROVEN && now() < deadline) simulate(nodes[0], s, 128, total);
        int move = book_move(s, offered);
        if (move < 0) move = best_move();
        // The width makes the space, since those beside a symbol are taken out of the file.
        printf("%d%2d\n", move / 27 * 3 + move % 9 / 3, move / 9 % 3 * 3 + move % 3);
        fflush(stdout);
        advance(s, move);
    }
}
