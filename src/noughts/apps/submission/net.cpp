// The NNUE, as in search/nnue: a table has the sum of the inputs' rows for each state of each part.
typedef short Lanes __attribute__((vector_size(32)));
typedef Lanes Row[HIDDEN / 16];
Row boards[9][11096], goals[2][512], turns[10][16][2][2], exits[10][4][4][4][3];
Bits patterns[19683];
struct Facts {
    Bits free, takes;
    unsigned char standing, i_threaten, you_threaten, is_open;
} facts[11096];
unsigned char up_to_3[512];

void add(Lanes* sums, int input) { each(i, HIDDEN / 16) sums[i] += ((Lanes*)weights[input])[i]; }

void fill_pattern(int id, int mine, int yours) {
    int sides[3] = {mine, yours, mine}, inputs[71], count = 0, standing = 0, free = 511 ^ mine ^ yours;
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
        standing = 4 * standing + 2 - most;
    }
    facts[id] = {Bits(free), Bits(completing[mine] & free), (unsigned char)standing, standing < 4, !(standing % 4), 1};
    inputs[count++] = 55 + standing;
    each(board, 9) each(i, count) add(boards[board][id], 71 * board + inputs[i]);
}

void fill_tables() {
    int next = 3;
    each(mask, 512) up_to_3[mask] = ones(mask) > 3 ? 3 : ones(mask);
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

int pattern(int mine, int yours) { return patterns[base_3[mine] + 2 * base_3[yours]]; }

float output(__v8si sums, float bias) {
    __m128i half = _mm_add_epi32(_mm256_castsi256_si128((__m256i)sums), _mm256_extracti128_si256((__m256i)sums, 1));
    half = _mm_add_epi32(half, _mm_shuffle_epi32(half, 78));
    return _mm_cvtsi128_si32(_mm_add_epi32(half, _mm_shuffle_epi32(half, 177))) * (1.f / (255 * 255 * 128)) + bias;
}

// The rows that differ from move to move, and the forced board.
struct Child {
    Lanes* rows[5];
    int forced;
};

// What `head` makes of a position, before it is squashed. `rest` has the bias and eight boards.
float lead(Child& child, Lanes* rest, int head) {
    int at = 2 * child.forced + head;
    __v8si sums = {};
    each(i, HIDDEN / 16) {
        Lanes x = rest[i];
        each(row, 5) x += child.rows[row][i];
        x = x < 0 ? 0 : x, x = x > 255 ? 255 : x;
        sums += (__v8si)_mm256_madd_epi16((__m256i)(x * ((Lanes*)weights[HEADS + at])[i]), (__m256i)x);
    }
    return output(sums, HEAD_BIAS[at]);
}

// Lists the moves in `allowed` with their values to the mover, and gives the best one's volatility.
// "Mine" is the opponent's, who moves next.
int rate_moves(State& s, Bits* allowed, int* moves, float* values, float& volatility) {
    int me = s.mover ^ 1, ids[9], mine = 0, yours = 0, count = 0, best = 0;
    Child children[81];
    Row all, rests[9];
    each(i, HIDDEN / 16) all[i] = ((Lanes*)weights[BIAS])[i];
    each(board, 9) {
        int id = ids[board] = pattern(s.marks[me][board], s.marks[me ^ 1][board]);
        mine |= facts[id].i_threaten << board, yours |= facts[id].you_threaten << board;
        each(i, HIDDEN / 16) all[i] += boards[board][id][i];
    }
    for (int left = s.playable(); left; left &= left - 1) {
        int board = __builtin_ctz(left), bit = 1 << board, before = ids[board];
        for (int cells = allowed[board]; cells; cells &= cells - 1) {
            int cell = __builtin_ctz(cells), id = ids[board] = pattern(s.marks[me][board], s.marks[me ^ 1][board] | 1 << cell);
            each(i, HIDDEN / 32) __builtin_prefetch(boards[board][id] + 2 * i);
            Facts &played = facts[id], &next = facts[ids[cell]];
            int open = (s.open & ~bit) | bit * played.is_open, at = next.is_open ? cell : ANYWHERE;
            int my_threats = (mine & ~bit) | bit * played.i_threaten, your_threats = (yours & ~bit) | bit * played.you_threaten;
            int my_goals = completing[s.won[me]] & open, your_goals = completing[s.won[me ^ 1] | bit * (id == 1)] & open;
            int confining = next.free & open, safe = confining & ~your_threats, takes = next.takes & ~(1 << cell);
            moves[count] = 9 * board + cell;
            children[count++] = {{boards[board][id], goals[0][my_goals], goals[1][your_goals],
                turns[at][next.standing][!!(my_goals & my_threats & (1 << cell | (next.is_open - 1)))][!!(your_goals & your_threats)],
                exits[at][up_to_3[confining]][up_to_3[safe]][up_to_3[confining & ~my_threats]][!!(takes & confining) + !!(takes & safe)]}, at};
        }
        ids[board] = before;
        each(i, HIDDEN / 16) rests[board][i] = all[i] - boards[board][before][i];
    }
    each(i, count) {
        float x = lead(children[i], rests[moves[i] / 9], 0);
        values[i] = -x / root_of(1 + x * x), best = values[i] > values[best] ? i : best;
    }
    float x = lead(children[best], rests[moves[best] / 9], 1);
    x += root_of(1 + x * x), volatility = x * x;
    return count;
}
