// The contest's protocol: each turn is the opponent's move, a count, and that many moves on offer.
void use_large_pages(void* start, long size) {
    // Adding 4095 and clearing the lowest 12 bits rounds the address up to a whole page.
    long first_page = ((long)start + 4095) & -4096;
    madvise((void*)first_page, size - 4096, MADV_HUGEPAGE);
}

void load(double deadline) {
    use_large_pages(pools, sizeof pools);
    use_large_pages(boards, sizeof boards);
    unpack();
    fill_tables();
    each(visits, TABLE_VISITS) sqrt_log[visits] = __builtin_sqrt(__builtin_log(visits + 1));
    // A virtual machine can take tens of milliseconds to supply a page, which only the first move can spare.
    for (int at = 0; at < POOL && now() < deadline; at += 128) each(pool, 2) ((volatile Node*)pools[pool])[at].visits = 0;
    clear_tree();
}

int read_move() {
    int row, column;
    if (scanf("%d%d", &row, &column) < 2) _exit(0);
    return row < 0 ? -1 : row / 3 * 27 + column / 3 * 9 + row % 3 * 3 + column % 3;
}

void read_offer(Bits* offered) {
    int count;
    if (scanf("%d", &count) < 1) _exit(0);
    each(i, count) {
        int move = read_move();
        offered[move / 9] |= 1 << (move % 9);
    }
}

// Answers the opponent's move, or -1 to open, once the moves on offer are read. Returns the answer.
int take_turn(State& s, int last, double deadline) {
    Bits offered[9] = {};
    read_offer(offered);
    if (last >= 0) advance(s, last);
    int move;
    if (may_be_lowest_league(s, offered)) {
        move = lowest_league_move(s, offered);
    } else {
        // It searches in the book and on a forced move too, since the tree is kept for the next move.
        search(s, offered, deadline);
        move = book_move(s, offered);
        if (move < 0) move = best_move();
    }
    // The width makes the space, since those beside a symbol are taken out of the file.
    printf("%d%2d\n", move / 27 * 3 + move % 9 / 3, move / 9 % 3 * 3 + move % 3);
    fflush(stdout);
    return move;
}

int main() {
    double first_deadline = now() + FIRST_MOVE_TIME;
    State s = new_game();
    load(first_deadline);
    for (;;) {
        int last = read_move();
        double deadline = now() + MOVE_TIME;
        int move = take_turn(s, last, deadline > first_deadline ? deadline : first_deadline);
        advance(s, move);
        first_deadline = 0;
    }
}
