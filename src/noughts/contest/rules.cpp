// The rules, as in games/ultimate/state.py. A move is 9 * board + cell.
#define each(i, n) for (int i = 0; i < n; i++)
#define ones __builtin_popcount
#define root_of __builtin_sqrtf
typedef unsigned short Bits;
const int LINES[8] = {7, 56, 448, 73, 146, 292, 273, 84}, ANYWHERE = 9, DRAW = 2, ONGOING = 3;
Bits has_line[512], completing[512], base_3[512];

struct State {
    Bits marks[2][9], free[9], won[2], open;
    unsigned char forced, mover, result;

    void play(int move) {
        int board = move / 9, cell = move % 9, taken = has_line[marks[mover][board] |= 1 << cell];
        if (!(free[board] ^= 1 << cell) || taken) {
            free[board] = 0, open ^= 1 << board, won[mover] |= taken << board;
            int lead = COUNT_RULES * (ones(won[0]) - ones(won[1]));
            result = has_line[won[mover]] ? mover : open ? ONGOING : lead ? lead < 0 : DRAW;
        }
        forced = free[cell] ? cell : ANYWHERE, mover ^= 1;
    }
    int playable() { return forced == ANYWHERE ? open : 1 << forced; }
    bool may_end() {
        for (int goals = playable() & completing[won[mover]]; goals; goals &= goals - 1)
            if (completing[marks[mover][__builtin_ctz(goals)]] & free[__builtin_ctz(goals)]) return 1;
        return ones(open) == 1;
    }
};

State new_game() {
    each(mask, 512) each(line, 8) has_line[mask] |= (mask & LINES[line]) == LINES[line];
    each(mask, 512) each(cell, 9) completing[mask] |= has_line[mask | 1 << cell] << cell;
    each(mask, 512) base_3[mask] = 3 * base_3[mask / 2] + mask % 2;
    return {{}, {511, 511, 511, 511, 511, 511, 511, 511, 511}, {}, 511, ANYWHERE, 0, ONGOING};
}
