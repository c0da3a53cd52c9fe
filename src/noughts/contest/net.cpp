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
// For each two units of the first layer, their weights in each sum.
alignas(32) short pairs[HIDDEN / 2][32][2];

void add(Lanes* sums, int input) { each(i, HIDDEN / 16) sums[i] += ((Lanes*)weights[input])[i]; }

// The numbers of the inputs, here and below, follow the order of search/nnue/features.py.
void fill_pattern(int id, int mine, int yours) {
    int sides[3] = {mine, yours, mine}, inputs[71], count = 0, standing = 0, free = 511 ^ mine ^ yours;
    each(side, 2) {
        int own = sides[side], other = sides[side + 1], most = -1;
        each(cell, 9) {
            if ((own >> cell) & 1) inputs[count++] = 9 * side + cell;
            if (((completing[own] & ~other) >> cell) & 1) inputs[count++] = 18 + 9 * side + cell;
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
    each(unit, HIDDEN) each(sum, 32) pairs[unit / 2][sum][unit % 2] = weights[SECOND + sum][unit];
    each(mask, 512) up_to_3[mask] = ones(mask) > 3 ? 3 : ones(mask);
    each(mine, 512) each(yours, 512) if (!(mine & yours)) {
        int id = has_line[mine] ? 0 : has_line[yours] ? 1 : mine + yours == 511 ? 2 : next++;
        patterns[base_3[mine] + 2 * base_3[yours]] = id;
        if (id > 2) fill_pattern(id, mine, yours);
    }
    each(board, 9) each(closed, 3) add(boards[board][closed], 71 * board + 36 + closed);
    each(side, 2) each(mask, 512) each(board, 9)
        if ((mask >> board) & 1) add(goals[side][mask], 639 + 9 * side + board);
    each(at, 10) each(standing, 16) each(i_win, 2) each(you_win, 2) {
        Lanes* sums = turns[at][standing][i_win][you_win];
        if (i_win) add(sums, 676);
        if (you_win) add(sums, 677);
        add(sums, at < 9 ? 657 + at : 675);
        if (at < 9 && standing < 4) add(sums, 666 + at);
        if (at < 9) {
            add(sums, 678 + 4 * at + standing / 4);
            add(sums, 714 + 4 * at + standing % 4);
        }
    }
    each(at, 9) each(a, 4) each(b, 4) each(c, 4) each(d, 3) {
        int inputs[4] = {750 + 4 * at + a, 786 + 4 * at + b, 822 + 4 * at + c, 858 + 3 * at + d};
        each(i, 4) add(exits[at][a][b][c][d], inputs[i]);
    }
}

int pattern(int mine, int yours) { return patterns[base_3[mine] + 2 * base_3[yours]]; }

// The rows that differ from move to move, and both layers' units, clipped but not yet squared.
struct Child {
    Lanes units[HIDDEN / 16 + 4], *rows[5];
    int forced;
    float raw_value;
};

Lanes clipped(Lanes x) {
    x = x < 0 ? 0 : x;
    return x > 255 ? 255 : x;
}
__v8si products(Lanes a, Lanes b) { return (__v8si)_mm256_madd_epi16((__m256i)a, (__m256i)b); }
float squashed(float x) { return x / root_of(1 + x * x); }

// The outputs are the value, the volatility, the correction and the share of draws.
template <int nth> float output(Child& child) {
    int at = 4 * child.forced + nth;
    __v8si sums = {};
    // The value reads the first layer alone, and the other outputs read both.
    const int vectors = HIDDEN / 16 + (nth && SECOND_LAYER ? 4 : 0);
    Lanes* head = (Lanes*)weights + (HEADS + 2 * at) * HIDDEN / 16;
    each(i, vectors) sums += products(child.units[i] * head[i], child.units[i]);
    // The eight lanes are added up by folding them in half three times.
    __m128i half = _mm_add_epi32(_mm256_castsi256_si128((__m256i)sums), _mm256_extracti128_si256((__m256i)sums, 1));
    half = _mm_add_epi32(half, _mm_shuffle_epi32(half, 78));
    return _mm_cvtsi128_si32(_mm_add_epi32(half, _mm_shuffle_epi32(half, 177))) * (1.f / (255 * 255 * 128)) + HEAD_BIAS[at];
}

struct Look {
    float correction, share;
};

Look second_look(Child& child) {
    if (!SECOND_LAYER) return {};
    union {
        __m256i vectors[HIDDEN / 16];
        int two[HIDDEN / 2];
    } squares;
    __v8si sums[4] = {};
    each(i, HIDDEN / 16) squares.vectors[i] = _mm256_srli_epi16(__m256i(child.units[i] * child.units[i]), 1);
    each(i, HIDDEN / 2) each(j, 4) sums[j] += products((Lanes)_mm256_set1_epi32(squares.two[i]), ((Lanes*)pairs[i])[j]);
    each(i, 4) {
        // Packing into 16 bits interleaves the halves of two vectors, which the permutation undoes.
        __m256i narrow = _mm256_permute4x64_epi64(_mm256_packs_epi32(__m256i(sums[i % 2 * 2] >> 14), __m256i(sums[i % 2 * 2 + 1] >> 14)), 216);
        child.units[HIDDEN / 16 + i] = clipped((Lanes)_mm256_adds_epi16(narrow, ((__m256i*)weights[BIAS + 1])[i]));
    }
    return {output<2>(child), (1 + squashed(output<3>(child))) / 2};
}

struct Rating {
    float value, draw;
    int move, gives_free_move;
};

// Lists the moves in `allowed` with their worth to the mover, and gives the best one's volatility.
// "Mine" is the opponent's, who moves next.
int rate_moves(State& s, Bits* allowed, Rating* ratings, float& volatility) {
    int me = s.mover ^ 1, ids[9], mine = 0, yours = 0, count = 0, best = 0;
    Child children[81];
    Row all, rests[9];
    each(i, HIDDEN / 16) all[i] = ((Lanes*)weights[BIAS])[i];
    each(board, 9) {
        int id = ids[board] = pattern(s.marks[me][board], s.marks[me ^ 1][board]);
        mine |= facts[id].i_threaten << board;
        yours |= facts[id].you_threaten << board;
        each(i, HIDDEN / 16) all[i] += boards[board][id][i];
    }
    // Each of these two loops visits the set bits of a mask, by clearing the lowest one each time.
    for (int left = s.playable(); left; left &= left - 1) {
        int board = __builtin_ctz(left), bit = 1 << board, before = ids[board];
        for (int cells = allowed[board]; cells; cells &= cells - 1) {
            int cell = __builtin_ctz(cells);
            int id = ids[board] = pattern(s.marks[me][board], s.marks[me ^ 1][board] | (1 << cell));
            each(i, HIDDEN / 32) __builtin_prefetch(boards[board][id] + 2 * i);
            Facts &played = facts[id], &next = facts[ids[cell]];
            int at = next.is_open ? cell : ANYWHERE;

            // Each mask has the board's bit cleared, and set again if the fact, 0 or 1, holds.
            int open = (s.open & ~bit) | (bit * played.is_open);
            int my_threats = (mine & ~bit) | (bit * played.i_threaten);
            int your_threats = (yours & ~bit) | (bit * played.you_threaten);
            int my_goals = completing[s.won[me]] & open;
            int your_goals = completing[s.won[me ^ 1] | (bit * (id == 1))] & open;
            // For a closed board, `is_open - 1` has every bit set, and makes every board playable.
            int playable = (1 << cell) | (next.is_open - 1);
            bool i_can_win = my_goals & my_threats & playable;
            bool you_can_win = your_goals & your_threats;
            int confining = next.free & open;
            int safe = confining & ~your_threats;
            int takes = next.takes & ~(1 << cell);
            int taking = ((takes & confining) != 0) + ((takes & safe) != 0);

            Lanes** rows = children[count].rows;
            rows[0] = boards[board][id];
            rows[1] = goals[0][my_goals];
            rows[2] = goals[1][your_goals];
            rows[3] = turns[at][next.standing][i_can_win][you_can_win];
            rows[4] = exits[at][up_to_3[confining]][up_to_3[safe]][up_to_3[confining & ~my_threats]][taking];
            children[count].forced = at;
            ratings[count++] = {0, 0, 9 * board + cell, at == ANYWHERE};
        }
        ids[board] = before;
        each(i, HIDDEN / 16) rests[board][i] = all[i] - boards[board][before][i];
    }
    each(nth, count) {
        Child& child = children[nth];
        Lanes *rest = rests[ratings[nth].move / 9], *a = child.rows[0], *b = child.rows[1], *c = child.rows[2], *d = child.rows[3], *e = child.rows[4];
        each(i, HIDDEN / 16) child.units[i] = clipped(rest[i] + a[i] + b[i] + c[i] + d[i] + e[i]);
        child.raw_value = output<0>(child);
        best = child.raw_value < children[best].raw_value ? nth : best;
    }
    Look shared = second_look(children[best]);
    float error = output<1>(children[best]);
    error += root_of(1 + error * error);
    volatility = error * error;
    each(i, count) {
        bool is_close = i != best && children[i].raw_value < children[best].raw_value + SECOND_LOOK * volatility;
        Look look = is_close ? second_look(children[i]) : shared;
        float value = ratings[i].value = -squashed(children[i].raw_value + look.correction);
        ratings[i].draw = (1 - __builtin_fabsf(value)) * look.share;
    }
    return count;
}
