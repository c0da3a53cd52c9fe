// The NNUE, as in search/nnue: a table has the sum of the inputs' rows for each state of each part.
// The constants in capitals come from there too, by way of constants.py.
typedef short Lanes __attribute__((vector_size(32)));
// A vector holds 16 units, or 8 of the second layer's sums.
const int FIRST_VECTORS = HIDDEN / 16, SECOND_VECTORS = SECOND_UNITS / 16, SUM_VECTORS = SUMS / 8;
typedef Lanes Row[FIRST_VECTORS];
Row boards[9][PATTERNS], goals[2][512], turns[HEADS][STANDINGS][2][2];
Row exits[HEADS][EXIT_COUNTS][EXIT_COUNTS][EXIT_COUNTS][TAKING_LEVELS];
Bits patterns[19683];
struct Facts {
    Bits free, takes;
    unsigned char standing, i_threaten, you_threaten, is_open;
} facts[PATTERNS];
unsigned char exit_count[512];
// For each two units of the first layer, their weights in each sum.
alignas(32) short pairs[HIDDEN / 2][SUMS][2];

void add(Lanes* sums, int input) { each(i, FIRST_VECTORS) sums[i] += ((Lanes*)weights[INPUT_ROW + input])[i]; }

// Multiplies `count` inputs by as many rows of weights, and rounds off the inputs' scale.
void multiply(int* inputs, int count, int row, int* __restrict sums) {
    each(unit, HIDDEN) sums[unit] = 1 << (ENCODER_SHIFT - 1);
    each(i, count) if (int input = inputs[i]) each(unit, HIDDEN) sums[unit] += input * weights[row + i][unit];
    each(unit, HIDDEN) sums[unit] >>= ENCODER_SHIFT;
}

void encoder_layer(int* inputs, int count, int row, int bottom, int* units) {
    multiply(inputs, count, row, units);
    each(unit, HIDDEN) {
        int sum = units[unit] + weights[row + count][unit];
        units[unit] = sum < bottom ? bottom : sum > ENCODER_TOP ? ENCODER_TOP : sum;
    }
}

// Gives a pattern, on each board, the rows of the inputs that are `on`, and what its codes add.
void add_pattern(int id, int* on, int count) {
    int inputs[BOARD_INPUTS] = {}, units[HIDDEN], codes[HIDDEN], sums[HIDDEN];
    each(i, count) inputs[on[i]] = 1 << ENCODER_SHIFT;
    encoder_layer(inputs, BOARD_INPUTS, ENCODER_FIRST_ROW, 0, units);
    encoder_layer(units, ENCODER_UNITS, ENCODER_SECOND_ROW, -ENCODER_TOP, codes);
    each(board, 9) {
        multiply(codes, CODES, CODE_ROW + CODES * board, sums);
        each(unit, HIDDEN) boards[board][id][unit / 16][unit % 16] = sums[unit];
        each(i, count) add(boards[board][id], BOARD_INPUTS * board + on[i]);
    }
}

// Each name that ends in _AT is the first input of a block in search/nnue/features.py.
void fill_pattern(int id, int mine, int yours) {
    int sides[3] = {mine, yours, mine}, inputs[BOARD_INPUTS], count = 0, distances[2], free = 511 ^ mine ^ yours;
    each(side, 2) {
        int own = sides[side], other = sides[side + 1], most = -1;
        each(cell, 9) {
            if ((own >> cell) & 1) inputs[count++] = (side ? YOUR_MARKS_AT : MY_MARKS_AT) + cell;
            if (((completing[own] & ~other) >> cell) & 1) inputs[count++] = (side ? YOUR_TAKING_CELLS_AT : MY_TAKING_CELLS_AT) + cell;
        }
        each(line, 8) if (!(other & LINES[line])) {
            int marks = ones(own & LINES[line]);
            if (marks == 1) inputs[count++] = (side ? YOUR_LINES_BEGUN_AT : MY_LINES_BEGUN_AT) + line;
            if (marks > most) most = marks;
        }
        distances[side] = 2 - most;
    }
    unsigned char standing = DISTANCES * distances[0] + distances[1];
    facts[id] = {Bits(free), Bits(completing[mine] & free), standing, !distances[0], !distances[1], 1};
    inputs[count++] = STANDING_AT + standing;
    add_pattern(id, inputs, count);
}

void fill_tables() {
    int next = FIRST_OPEN;
    each(unit, HIDDEN) each(sum, SUMS) pairs[unit / 2][sum][unit % 2] = weights[SECOND_ROW + sum][unit];
    each(mask, 512) exit_count[mask] = ones(mask) < EXIT_COUNTS ? ones(mask) : EXIT_COUNTS - 1;
    each(mine, 512) each(yours, 512) if (!(mine & yours)) {
        int id = has_line[mine] ? WON : has_line[yours] ? LOST : mine + yours == 511 ? FULL : next++;
        patterns[base_3[mine] + 2 * base_3[yours]] = id;
        if (id >= FIRST_OPEN) fill_pattern(id, mine, yours);
    }
    each(closed, FIRST_OPEN) {
        int input = HOW_CLOSED_AT + closed;
        add_pattern(closed, &input, 1);
    }
    each(side, 2) each(mask, 512) each(board, 9)
        if ((mask >> board) & 1) add(goals[side][mask], (side ? YOUR_GOALS_AT : MY_GOALS_AT) + board);
    each(at, HEADS) each(standing, STANDINGS) each(i_win, 2) each(you_win, 2) {
        Lanes* sums = turns[at][standing][i_win][you_win];
        int my_distance = standing / DISTANCES, your_distance = standing % DISTANCES;
        if (i_win) add(sums, I_CAN_WIN_AT);
        if (you_win) add(sums, YOU_CAN_WIN_AT);
        if (at == ANYWHERE) {
            add(sums, FREE_MOVE_AT);
        } else {
            add(sums, FORCED_AT + at);
            if (!my_distance) add(sums, FORCED_TO_TAKE_AT + at);
            add(sums, MY_DISTANCE_AT + DISTANCES * at + my_distance);
            add(sums, YOUR_DISTANCE_AT + DISTANCES * at + your_distance);
        }
    }
    each(at, 9) each(confining, EXIT_COUNTS) each(safe, EXIT_COUNTS) each(unthreatened, EXIT_COUNTS) each(taking, TAKING_LEVELS) {
        Lanes* sums = exits[at][confining][safe][unthreatened][taking];
        add(sums, CONFINING_EXITS_AT + EXIT_COUNTS * at + confining);
        add(sums, SAFE_EXITS_AT + EXIT_COUNTS * at + safe);
        add(sums, UNTHREATENED_EXITS_AT + EXIT_COUNTS * at + unthreatened);
        add(sums, TAKING_EXITS_AT + TAKING_LEVELS * at + taking);
    }
}

int pattern(int mine, int yours) { return patterns[base_3[mine] + 2 * base_3[yours]]; }

// The rows that differ from move to move, and both layers' units, clipped but not yet squared.
struct Child {
    Lanes units[FIRST_VECTORS + SECOND_VECTORS], *rows[5];
    int forced;
    float raw_value;
};

Lanes clipped(Lanes x) {
    x = x < 0 ? 0 : x;
    return x > HIDDEN_ONE ? HIDDEN_ONE : x;
}
__v8si products(Lanes a, Lanes b) { return (__v8si)_mm256_madd_epi16((__m256i)a, (__m256i)b); }
float squashed(float x) { return x / root_of(1 + x * x); }

template <int nth> float output(Child& child) {
    int at = OUTPUTS * child.forced + nth;
    __v8si sums = {};
    // The value reads the first layer alone, and the other outputs read both.
    const int vectors = FIRST_VECTORS + (nth != VALUE_OUTPUT && SECOND_LAYER ? SECOND_VECTORS : 0);
    Lanes* head = (Lanes*)weights + (HEADS_ROW + 2 * at) * FIRST_VECTORS;
    each(i, vectors) sums += products(child.units[i] * head[i], child.units[i]);
    // The eight lanes are added up by folding them in half three times.
    __m128i half = _mm_add_epi32(_mm256_castsi256_si128((__m256i)sums), _mm256_extracti128_si256((__m256i)sums, 1));
    half = _mm_add_epi32(half, _mm_shuffle_epi32(half, 78));
    return _mm_cvtsi128_si32(_mm_add_epi32(half, _mm_shuffle_epi32(half, 177))) * OUTPUT_SCALE + HEAD_BIAS[at];
}

struct Look {
    float correction, share;
};

Look second_look(Child& child) {
    if (!SECOND_LAYER) return {};
    union {
        __m256i vectors[FIRST_VECTORS];
        int two[HIDDEN / 2];
    } squares;
    __v8si sums[SUM_VECTORS] = {};
    each(i, FIRST_VECTORS) squares.vectors[i] = _mm256_srli_epi16(__m256i(child.units[i] * child.units[i]), 1);
    each(i, HIDDEN / 2) each(j, SUM_VECTORS) sums[j] += products((Lanes)_mm256_set1_epi32(squares.two[i]), ((Lanes*)pairs[i])[j]);
    each(i, SECOND_VECTORS) {
        // The sums are used over again, until every unit has one.
        int first = 2 * i % SUM_VECTORS;
        // Packing into 16 bits interleaves the halves of two vectors, which the permutation undoes.
        __m256i narrow = _mm256_permute4x64_epi64(_mm256_packs_epi32(__m256i(sums[first] >> SECOND_SHIFT), __m256i(sums[first + 1] >> SECOND_SHIFT)), 216);
        child.units[FIRST_VECTORS + i] = clipped((Lanes)_mm256_adds_epi16(narrow, ((__m256i*)weights[BIAS_ROW + 1])[i]));
    }
    return {output<CORRECTION_OUTPUT>(child), (1 + squashed(output<DRAW_OUTPUT>(child))) / 2};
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
            children[count].forced = at;
            ratings[count++] = {0, 0, 9 * board + cell, at == ANYWHERE};
        }
        ids[board] = before;
        each(i, FIRST_VECTORS) rests[board][i] = all[i] - boards[board][before][i];
    }
    float lowest = 1e9;
    each(nth, count) {
        Child& child = children[nth];
        Lanes *rest = rests[ratings[nth].move / 9], *a = child.rows[0], *b = child.rows[1], *c = child.rows[2], *d = child.rows[3], *e = child.rows[4];
        each(i, FIRST_VECTORS) child.units[i] = clipped(rest[i] + a[i] + b[i] + c[i] + d[i] + e[i]);
        child.raw_value = output<VALUE_OUTPUT>(child);
        // These two choices compile to no branch.
        best = child.raw_value < lowest ? nth : best;
        lowest = child.raw_value < lowest ? child.raw_value : lowest;
    }
    Look shared = second_look(children[best]);
    float error = output<VOLATILITY_OUTPUT>(children[best]);
    error += root_of(1 + error * error);
    volatility = error * error;
    each(i, count) {
        bool is_close = i != best && children[i].raw_value < lowest + SECOND_LOOK * volatility;
        Look look = is_close ? second_look(children[i]) : shared;
        float value = ratings[i].value = -squashed(children[i].raw_value + look.correction);
        ratings[i].draw = (1 - __builtin_fabsf(value)) * look.share;
    }
    return count;
}
