// Reads the weights. packing.py explains the coding.
const char16_t* packed = u"WEIGHTS";
unsigned long long coder;
int counts[25][40][2];

int read_bit(int chance_of_no) {
    while (coder < (1ULL << 32)) {
        int unit = *packed++;
        // This turns a character back into a digit, by closing the gaps in the alphabet.
        coder = coder * 62416 + unit - (unit < 0x2000 ? 0x100 : unit < 0xE000 ? 0x200 : 0xA00);
    }
    // The lowest 12 bits of the state say on which side of the chance it falls.
    int slot = coder & 4095, bit = slot >= chance_of_no;
    coder = (bit ? 4096 - chance_of_no : chance_of_no) * (coder >> 12) + slot - bit * chance_of_no;
    return bit;
}

int decide(int context, int question) {
    int* seen = counts[context][question];
    int bit = read_bit(1 + 4094LL * (seen[0] + 1) / (seen[0] + seen[1] + 2));
    seen[bit]++;
    return bit;
}

// `_weight_matrix` in source.py says which rows hold what.
alignas(32) short weights[ROWS][HIDDEN];

int sign(int row, int column) { return row < 0 || !weights[row][column] ? 1 : weights[row][column] > 0 ? 2 : 0; }

void unpack() {
    long long in_column[HIDDEN] = {}, in_all = 160 * HIDDEN;
    for (int row = 0; row < ROWS; row++) {
        long long in_row = 80, usual = in_all / HIDDEN + 1;
        for (int column = 0; column < HIDDEN; column++) {
            long long expected = 4 * in_row * (in_column[column] + 160) / ((column + 4) * usual);
            int size = 0, length = 0;
            while (size < 23 && (expected * expected) >> size) size++;
            while (decide(size, length)) length++;
            int weight = length > 0;
            for (int place = 1; place < length; place++)
                weight = 2 * weight + (place > 1 ? read_bit(2048) : decide(size, 20 + length));
            in_row += weight;
            in_column[column] += weight;
            in_all += weight;
            int signs_above = sign(row - BOARD_INPUTS, column) + 3 * sign(row - 2, column) + 9 * sign(row - 1, column);
            if (weight && decide(24, signs_above)) weight = -weight;
            weights[row][column] = weight * (row < SECOND_ROW ? STEP : 1);
        }
    }
}
