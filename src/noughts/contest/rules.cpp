// The rules, as in games/ultimate/state.py. A move is 9 * board + cell.
#define each(i, n) for (int i = 0; i < n; i++)
#define ones __builtin_popcount
#define root_of(x) _mm_cvtss_f32(_mm_sqrt_ss(_mm_set_ss(x)))
typedef unsigned short Bits;
// A mask has a bit for each cell, so an octal digit is a row.
const int LINES[8] = {0007, 0070, 0700, 0111, 0222, 0444, 0421, 0124};
const int ANYWHERE = 9, DRAW = 2, ONGOING = 3;
// For each mask: whether it has a line, the cells that would give it one, and its bits in base 3.
Bits has_line[512], completing[512], base_3[512];

struct State {
    Bits marks[2][9], free[9], won[2], open;
    unsigned char forced, mover, result;

    void play(int move) {
        int board = move / 9, cell = move % 9;
        marks[mover][board] |= 1 << cell;
        free[board] ^= 1 << cell;
        int taken = has_line[marks[mover][board]];
        if (!free[board] || taken) {
            free[board] = 0;
            open ^= 1 << board;
            won[mover] |= taken << board;
            int lead = COUNT_RULES ? ones(won[0]) - ones(won[1]) : 0;
            if (has_line[won[mover]]) result = mover;
            else if (open) result = ONGOING;
            else if (lead) result = lead > 0 ? 0 : 1;
            else result = DRAW;
        }
        forced = free[cell] ? cell : ANYWHERE;
        mover ^= 1;
    }
    int playable() { return forced == ANYWHERE ? open : 1 << forced; }
    bool may_end() {
        // `goals &= goals - 1` clears the lowest set bit, whose number `__builtin_ctz` gives.
        for (int goals = playable() & completing[won[mover]]; goals; goals &= goals - 1) {
            int board = __builtin_ctz(goals);
            if (completing[marks[mover][board]] & free[board]) return true;
        }
        return ones(open) == 1;
    }
};

State new_game() {
    each(mask, 512) each(line, 8) has_line[mask] |= (mask & LINES[line]) == LINES[line];
    each(mask, 512) each(cell, 9) completing[mask] |= has_line[mask | (1 << cell)] << cell;
    each(mask, 512) base_3[mask] = 3 * base_3[mask / 2] + mask % 2;
    return {{}, {511, 511, 511, 511, 511, 511, 511, 511, 511}, {}, 511, ANYWHERE, 0, ONGOING};
}
