// The search, as in search/mcts.py. A node's figures are from the side of whoever moved into it.
const int UNPROVEN = 2, POOL = 4000000;
// `spread` is 1 / sqrt(visits).
struct Node {
    float score, spread, average, prior, estimate;
    int visits, first;
    signed char children, move, proof;

    void prove(int result) { estimate = proof = result, score = result < 0 ? -1e9 : result, spread = 0; }
} pools[2][POOL], *nodes = pools[0];
int used;
#define children_of(node) for (Node *child = nodes + node.first, *end = child + node.children; child < end; child++)

void prove_from_children(Node& node) {
    int best = -1, all = 1;
    children_of(node) if (child->proof == UNPROVEN) all = 0; else if (child->proof > best) best = child->proof;
    if (best == 1 || all) node.prove(-best);
}

float minimax(Node& node) {
    float best = -1;
    children_of(node) if (child->estimate > best) best = child->estimate;
    return node.children ? -best : node.estimate;
}

// `allowed` has the cells of each small board that may get a child.
void expand(Node& node, State& s, Bits* allowed) {
    int you = s.mover ^ 1, mine = s.threats(s.mover), yours = s.threats(you);
    float whole = 0;
    node.first = used;
    each(board, 9) if (s.playable() >> board & 1) {
        for (int cells = allowed[board]; cells; cells &= cells - 1) {
            int id = patterns[base_3[s.marks[you][board]] + 2 * base_3[s.marks[you ^ 1][board] | (cells & -cells)]];
            each(i, HIDDEN / 32) __builtin_prefetch(boards[board][id] + 2 * i);
        }
        Row rest = {};
        add(rest, BIAS);
        each(other, 9) if (other != board) {
            Lanes* row = boards[other][pattern(s, you, other)];
            each(i, HIDDEN / 16) rest[i] += row[i];
        }
        for (int cells = allowed[board]; cells; cells &= cells - 1) {
            State after = s;
            Node& leaf = nodes[used++] = {};
            after.play(leaf.move = 9 * board + __builtin_ctz(cells));
            int others = 511 ^ 1 << board;
            leaf.score = leaf.average = leaf.estimate = -value(after, rest, board,
                (yours & others) | !!after.taking(you, board) << board, (mine & others) | !!after.taking(you ^ 1, board) << board);
            leaf.spread = 1 / root_of(PRIOR_VISITS ? PRIOR_VISITS : 1), leaf.proof = UNPROVEN;
            if (after.result != ONGOING) leaf.prove(after.result == DRAW ? 0 : after.result == you ? -1 : 1);
            whole += leaf.prior = __builtin_expf(5 * leaf.estimate);
        }
    }
    node.children = used - node.first;
    children_of(node) child->prior /= whole;
    prove_from_children(node);
}

float simulate(Node& node, State& s) {
    float result, visits = node.visits + 1;
    if (node.proof == UNPROVEN && node.children) {
        float ucb = EXPLORATION * root_of(__builtin_logf(visits)), puct = PUCT * root_of(visits), top = -2e9;
        Node* best = 0;
        children_of(node) {
            float score = child->score + (ucb + puct * child->prior * child->spread) * child->spread;
            if (score > top) top = score, best = child;
        }
        s.play(best->move);
        result = -simulate(*best, s);
        if (best->proof != UNPROVEN) prove_from_children(node);
    } else {
        if (node.proof == UNPROVEN && node.visits >= EXPAND_AFTER && used < POOL - 81) expand(node, s, s.free);
        result = minimax(node);
    }
    node.visits++;
    if (node.proof != UNPROVEN) return node.proof;
    node.spread = 1 / root_of(visits + PRIOR_VISITS);
    node.average += (result - node.average) * node.spread * node.spread;
    node.estimate = minimax(node);
    node.score = node.average + MINIMAX * (node.estimate - node.average);
    return result;
}

// A proven win, else the best move not lost, unless a sure draw looks better.
int best_move() {
    Node* best = 0;
    double top = -1e30;
    children_of(nodes[0]) {
        double merit = CONFIDENCE_BOUND ? child->score - CONFIDENCE_BOUND * child->spread : child->visits;
        merit += child->proof == UNPROVEN ? 0 : 1e10 * child->proof;
        if (merit > top) top = merit, best = child;
    }
    if (best->proof == UNPROVEN && best->average < 0) children_of(nodes[0]) if (!child->proof) return child->move;
    return best->move;
}

// Roots the tree at a child, and drops the rest.
void advance(State& s, int move) {
    Node root = {}, *fresh = pools[nodes == pools[0]];
    children_of(nodes[0]) if (child->move == move) root = *child;
    fresh[0] = root, used = 1;
    each(copied, used) {
        Node node = fresh[copied];
        fresh[copied].first = used;
        children_of(node) fresh[used++] = *child;
    }
    nodes = fresh, s.play(move);
}

double now() {
    timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
}

int read_move() {
    int row, column;
    if (scanf("%d%d", &row, &column) < 2) _exit(0);
    return row < 0 ? -1 : row / 3 * 27 + column / 3 * 9 + row % 3 * 3 + column % 3;
}

int main() {
    double first_deadline = now() + FIRST_MOVE_TIME;
    State s = new_game();
    unpack(), fill_tables();
    for (int turn = 0;; turn++) {
        int last = read_move(), count = 0, legal = 0;
        double deadline = turn ? now() + MOVE_TIME : first_deadline;
        Bits offered[9] = {};
        if (last >= 0) advance(s, last);
        if (scanf("%d", &count) < 1) return 0;
        each(i, count) last = read_move(), offered[last / 9] |= 1 << last % 9;
        each(board, 9) legal += (s.playable() >> board & 1) * ones(s.free[board]);
        // A referee forces an opening by offering fewer moves.
        if (!nodes[0].children || count < legal) nodes[0] = {}, nodes[0].proof = UNPROVEN, used = 1, expand(nodes[0], s, offered);
        while (count > 1 && nodes[0].proof == UNPROVEN && now() < deadline) each(i, 32) {
            State walked = s;
            simulate(nodes[0], walked);
        }
        int move = best_move();
        // The width makes the space, since those beside a symbol are taken out of the file.
        printf("%d%2d\n", move / 27 * 3 + move % 9 / 3, move / 9 % 3 * 3 + move % 3), fflush(stdout);
        advance(s, move);
    }
}
