// The NNUE, as in search/nnue: a table has the sum of the inputs' rows for each state of each part.
typedef short Lanes __attribute__((vector_size(32)));
typedef Lanes Row[HIDDEN / 16];
Row boards[9][11096], goals[2][512], turns[10][16][2][2], exits[10][4][4][4][3];
Bits patterns[19683], standings[11096];

void add(Lanes* sums, int input) { each(i, HIDDEN / 16) sums[i] += ((Lanes*)weights[input])[i]; }

void fill_pattern(int id, int mine, int yours) {
    int sides[3] = {mine, yours, mine}, inputs[71], count = 0;
    each(side, 2) {
        int own = sides[side], other = sides[side + 1], most = -1;
        each(cell, 9) {
            if (own >> cell & 1) inputs[count++] = 9 * side + cell;
            if ((completing[own] & ~other) >> cell & 1) inputs[count++] = 18 + 9 * side + cell;
        }
        each(line, 8) if (!(other & LINES[line])) {
            int marks = ones(own & LINES[line]);
            if (marks == 1) inputs[count++] = 39 + 8 * side + line;
            if (marks > most) most = marks;
        }
        standings[id] = 4 * standings[id] + 2 - most;
    }
    inputs[count++] = 55 + standings[id];
    each(board, 9) each(i, count) add(boards[board][id], 71 * board + inputs[i]);
}

void fill_tables() {
    int next = 3;
    each(mine, 512) each(yours, 512) if (!(mine & yours)) {
        int id = has_line[mine] ? 0 : has_line[yours] ? 1 : mine + yours == 511 ? 2 : next++;
        patterns[base_3[mine] + 2 * base_3[yours]] = id;
        if (id > 2) fill_pattern(id, mine, yours);
    }
    each(board, 9) each(closed, 3) add(boards[board][closed], 71 * board + 36 + closed);
    each(side, 2) each(mask, 512) each(board, 9)
        if (mask >> board & 1) add(goals[side][mask], 639 + 9 * side + board);
    each(at, 10) each(standing, 16) each(i_win, 2) each(you_win, 2) {
        Lanes* sums = turns[at][standing][i_win][you_win];
        if (i_win) add(sums, 676);
        if (you_win) add(sums, 677);
        add(sums, at < 9 ? 657 + at : 675);
        if (at < 9 && standing < 4) add(sums, 666 + at);
        if (at < 9) add(sums, 678 + 4 * at + standing / 4), add(sums, 714 + 4 * at + standing % 4);
    }
    each(at, 9) each(a, 4) each(b, 4) each(c, 4) each(d, 3) {
        int inputs[4] = {750 + 4 * at + a, 786 + 4 * at + b, 822 + 4 * at + c, 858 + 3 * at + d};
        each(i, 4) add(exits[at][a][b][c][d], inputs[i]);
    }
}

int pattern(State& s, int me, int board) {
    return patterns[base_3[s.marks[me][board]] + 2 * base_3[s.marks[me ^ 1][board]]];
}
int up_to_3(int mask) { return ones(mask) > 3 ? 3 : ones(mask); }

// What a position is worth to its mover. `rest` has the bias, and every small board but this one.
float value(State& s, Lanes* rest, int board, int mine, int yours) {
    int me = s.mover, at = s.forced, safe = s.open & ~yours, free = 0, takes = 0, standing = 0;
    int my_goals = completing[s.won[me]] & s.open, your_goals = completing[s.won[me ^ 1]] & s.open;
    if (at < 9)
        standing = standings[pattern(s, me, at)], free = s.free[at], takes = s.taking(me, at) & ~(1 << at);
    Lanes *changed = boards[board][pattern(s, me, board)], *head = (Lanes*)weights[HEADS + at];
    Lanes* turn = turns[at][standing][!!(my_goals & mine & s.playable())][!!(your_goals & yours)];
    Lanes* out = exits[at][up_to_3(free & s.open)][up_to_3(free & safe)][up_to_3(free & s.open & ~mine)]
        [!!(takes & s.open) + !!(takes & safe)];
    __v8si sums = {};
    each(i, HIDDEN / 16) {
        Lanes x = rest[i] + changed[i] + goals[0][my_goals][i] + goals[1][your_goals][i] + turn[i] + out[i];
        x = x < 0 ? 0 : x, x = x > 255 ? 255 : x;
        sums += (__v8si)_mm256_madd_epi16((__m256i)(x * head[i]), (__m256i)x);
    }
    int total = 0;
    each(i, 8) total += sums[i];
    float lead = total * (1.f / (255 * 255 * 128)) + HEAD_BIAS[at];
    return lead / root_of(1 + lead * lead);
}
