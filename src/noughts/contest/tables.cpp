// The net's tables, as in search/nnue: each has the sum of the inputs' rows for each state of each part.
// The constants in capitals come from there too, by way of constants.py.
typedef short Lanes __attribute__((vector_size(32)));
// A vector holds 16 units, or 8 of the second layer's sums.
const int FIRST_VECTORS = HIDDEN / 16, SECOND_VECTORS = SECOND_UNITS / 16, SUM_VECTORS = SUMS / 8;
typedef Lanes Row[FIRST_VECTORS];
// A row that starts a line of the processor's cache takes up one line fewer.
alignas(64) Row boards[9][PATTERNS], goals[2][512], turns[HEADS][STANDINGS][2][2];
alignas(64) Row exits[HEADS][EXIT_COUNTS][EXIT_COUNTS][EXIT_COUNTS][TAKING_LEVELS], tactics[TACTICS][512];
Bits patterns[19683];
struct Facts {
    Bits free, takes;
    unsigned char standing, i_threaten, you_threaten, is_open;
} facts[PATTERNS];
// A pattern's masks of cells, as in search/nnue/tactics.py. One vector holds them all.
typedef short Cells __attribute__((vector_size(16)));
enum { FREE, MY_TAKES, YOUR_TAKES, MY_BUILDS, YOUR_BUILDS };
Cells cells_of[PATTERNS];
unsigned char exit_count[512];
// For each small board, its own bit and all the other bits, in every lane.
Cells own_bit[9], other_bits[9];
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
        int takes = cells_of[id][MY_TAKES + side] = completing[own] & free;
        each(cell, 9) {
            if (completing[own | (1 << cell)] & free & ~(1 << cell)) cells_of[id][MY_BUILDS + side] |= (1 << cell) & free & ~takes;
            if ((own >> cell) & 1) inputs[count++] = (side ? YOUR_MARKS_AT : MY_MARKS_AT) + cell;
            if ((takes >> cell) & 1) inputs[count++] = (side ? YOUR_TAKING_CELLS_AT : MY_TAKING_CELLS_AT) + cell;
        }
        each(line, 8) if (!(other & LINES[line])) {
            int marks = ones(own & LINES[line]);
            if (marks == 1) inputs[count++] = (side ? YOUR_LINES_BEGUN_AT : MY_LINES_BEGUN_AT) + line;
            if (marks > most) most = marks;
        }
        distances[side] = 2 - most;
    }
    cells_of[id][FREE] = free;
    unsigned char standing = DISTANCES * distances[0] + distances[1];
    facts[id] = {Bits(free), Bits(completing[mine] & free), standing, !distances[0], !distances[1], 1};
    inputs[count++] = STANDING_AT + standing;
    add_pattern(id, inputs, count);
}

void fill_tables() {
    int next = FIRST_OPEN;
    each(unit, HIDDEN) each(sum, SUMS) pairs[unit / 2][sum][unit % 2] = weights[SECOND_ROW + sum][unit];
    each(board, 9) other_bits[board] = ~(own_bit[board] += short(1 << board));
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
    each(tactic, TACTICS) each(mask, 512) each(bit, 9)
        if ((mask >> bit) & 1) add(tactics[tactic][mask], TACTIC_ROW - INPUT_ROW + 9 * tactic + bit);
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
