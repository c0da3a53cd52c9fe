// The NNUE, as in search/nnue/evaluator.py.
// A child has the rows that differ from move to move, and its first layer before that is clipped.
struct Child {
    Lanes sums[FIRST_VECTORS], *rows[5];
    Survey seen;
    int board, id, forced;
    float raw_value;
};

Lanes clipped(Lanes x) {
    x = x < 0 ? 0 : x;
    return x > HIDDEN_ONE ? HIDDEN_ONE : x;
}
__v8si products(Lanes a, Lanes b) { return (__v8si)_mm256_madd_epi16((__m256i)a, (__m256i)b); }
float squashed(float x) { return x / root_of(1 + x * x); }

// The units are clipped, but not yet squared.
template <int nth> float output(Lanes* units, int forced) {
    int at = OUTPUTS * forced + nth;
    __v8si sums = {};
    // The value reads the first layer alone, and the other outputs read both.
    const int vectors = FIRST_VECTORS + (nth != VALUE_OUTPUT && SECOND_LAYER ? SECOND_VECTORS : 0);
    Lanes* head = (Lanes*)weights + (HEADS_ROW + 2 * at) * FIRST_VECTORS;
    each(i, vectors) sums += products(units[i] * head[i], units[i]);
    // The eight lanes are added up by folding them in half three times.
    __m128i half = _mm_add_epi32(_mm256_castsi256_si128((__m256i)sums), _mm256_extracti128_si256((__m256i)sums, 1));
    half = _mm_add_epi32(half, _mm_shuffle_epi32(half, 78));
    return _mm_cvtsi128_si32(_mm_add_epi32(half, _mm_shuffle_epi32(half, 177))) * OUTPUT_SCALE + HEAD_BIAS[at];
}

struct Look {
    float correction, share;
};

// Fills in the units of both layers. `ids` has the patterns before the child's move.
Look second_look(Child& child, int* ids, Lanes* __restrict units) {
    Row first;
    each(i, FIRST_VECTORS) first[i] = child.sums[i];
    if (HAS_TACTICS && SECOND_LAYER) {
        int before = ids[child.board];
        ids[child.board] = child.id;
        add_tactics(first, ids, child.forced, child.seen);
        ids[child.board] = before;
    }
    each(i, FIRST_VECTORS) units[i] = clipped(first[i]);
    if (!SECOND_LAYER) return {};
    float change = HAS_TACTICS ? output<VALUE_OUTPUT>(units, child.forced) - child.raw_value : 0;
    union {
        __m256i vectors[FIRST_VECTORS];
        int two[HIDDEN / 2];
    } squares;
    __v8si sums[SUM_VECTORS] = {};
    each(i, FIRST_VECTORS) squares.vectors[i] = _mm256_srli_epi16(__m256i(units[i] * units[i]), 1);
    each(i, HIDDEN / 2) each(j, SUM_VECTORS) sums[j] += products((Lanes)_mm256_set1_epi32(squares.two[i]), ((Lanes*)pairs[i])[j]);
    each(i, SECOND_VECTORS) {
        // The sums are used over again, until every unit has one.
        int first = 2 * i % SUM_VECTORS;
        // Packing into 16 bits interleaves the halves of two vectors, which the permutation undoes.
        __m256i narrow = _mm256_permute4x64_epi64(_mm256_packs_epi32(__m256i(sums[first] >> SECOND_SHIFT), __m256i(sums[first + 1] >> SECOND_SHIFT)), 216);
        units[FIRST_VECTORS + i] = clipped((Lanes)_mm256_adds_epi16(narrow, ((__m256i*)weights[BIAS_ROW + 1])[i]));
    }
    return {change + output<CORRECTION_OUTPUT>(units, child.forced), (1 + squashed(output<DRAW_OUTPUT>(units, child.forced))) / 2};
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
    Lanes units[FIRST_VECTORS + SECOND_VECTORS];
    each(i, FIRST_VECTORS) all[i] = ((Lanes*)weights[BIAS_ROW])[i];
    each(board, 9) {
        int id = ids[board] = pattern(s.marks[me][board], s.marks[me ^ 1][board]);
        mine |= facts[id].i_threaten << board;
        yours |= facts[id].you_threaten << board;
        each(i, FIRST_VECTORS) all[i] += boards[board][id][i];
    }
    // Each of these two loops visits the set bits of a mask, by clearing the lowest one each time.
    for (int left = s.playable(); left; left &= left - 1) {
        int board = __builtin_ctz(left), bit = 1 << board, before = ids[board];
        for (int cells = allowed[board]; cells; cells &= cells - 1) {
            int cell = __builtin_ctz(cells);
            int id = ids[board] = pattern(s.marks[me][board], s.marks[me ^ 1][board] | (1 << cell));
            each(i, FIRST_VECTORS / 2) __builtin_prefetch(boards[board][id] + 2 * i);
            Facts &played = facts[id], &next = facts[ids[cell]];
            int at = next.is_open ? cell : ANYWHERE;

            // Each mask has the board's bit cleared, and set again if the fact, 0 or 1, holds.
            int open = (s.open & ~bit) | (bit * played.is_open);
            int my_threats = (mine & ~bit) | (bit * played.i_threaten);
            int your_threats = (yours & ~bit) | (bit * played.you_threaten);
            int my_goals = completing[s.won[me]] & open;
            int your_goals = completing[s.won[me ^ 1] | (bit * (id == LOST))] & open;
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
            rows[4] = exits[at][exit_count[confining]][exit_count[safe]][exit_count[confining & ~my_threats]][taking];
            children[count].seen = {open, my_threats, your_threats, your_goals};
            children[count].board = board;
            children[count].id = id;
            children[count].forced = at;
            ratings[count++] = {0, 0, 9 * board + cell, at == ANYWHERE};
        }
        ids[board] = before;
        each(i, FIRST_VECTORS) rests[board][i] = all[i] - boards[board][before][i];
    }
    each(nth, count) {
        Child& child = children[nth];
        Lanes *rest = rests[child.board], *a = child.rows[0], *b = child.rows[1], *c = child.rows[2], *d = child.rows[3], *e = child.rows[4];
        each(i, FIRST_VECTORS) units[i] = clipped(child.sums[i] = rest[i] + a[i] + b[i] + c[i] + d[i] + e[i]);
        child.raw_value = output<VALUE_OUTPUT>(units, child.forced);
        best = child.raw_value < children[best].raw_value ? nth : best;
    }
    Look shared = second_look(children[best], ids, units);
    float error = output<VOLATILITY_OUTPUT>(units, children[best].forced);
    error += root_of(1 + error * error);
    volatility = error * error;
    each(i, count) {
        bool is_close = i != best && children[i].raw_value < children[best].raw_value + SECOND_LOOK * volatility;
        Look look = is_close ? second_look(children[i], ids, units) : shared;
        float value = ratings[i].value = -squashed(children[i].raw_value + look.correction);
        ratings[i].draw = (1 - __builtin_fabsf(value)) * look.share;
    }
    return count;
}
