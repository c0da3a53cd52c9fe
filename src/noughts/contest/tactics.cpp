// The tactics, as in search/nnue/tactics.py, which explains them.
// For each kind of cell, finds the boards in which one sends to another board among its `targets`.
// A kind that has a 1 in `spare` needs a second such cell, since its lowest bit is cleared.
Cells boards_with(int* ids, Cells targets, Cells spare) {
    Cells found = {};
    each(board, 9) {
        Cells cells = cells_of[ids[board]] & targets & other_bits[board];
        found |= ((cells & (cells - spare)) != 0) & own_bit[board];
    }
    return found;
}

// Masks of small boards, from the side of "me", who is to move.
struct Survey {
    int open, my_threats, your_threats, your_goals;
};

inline void add_tactics(Lanes* __restrict sums, int* ids, int forced, Survey& seen) {
    short open = seen.open;
    Cells confining = boards_with(ids, Cells{} + open, Cells{1});
    short my_safe = open & ~confining[YOUR_TAKES], your_safe = open & ~confining[MY_TAKES];
    Cells safely = boards_with(ids, Cells{0, 0, 0, my_safe, your_safe}, Cells{});
    Cells& here = cells_of[forced == ANYWHERE ? FULL : ids[forced]];
    int exits = here[FREE] & open;
    int masks[TACTICS] = {
        confining[MY_TAKES], confining[YOUR_TAKES], safely[MY_BUILDS], safely[YOUR_BUILDS],
        exits,
        exits & ~(seen.your_threats & seen.your_goals),
        exits & ~seen.your_threats,
        exits & ~seen.my_threats,
        exits & ~seen.my_threats & ~seen.your_threats,
        exits & ~confining[FREE],
        exits & my_safe,
        exits & my_safe & ~safely[YOUR_BUILDS],
        here[YOUR_TAKES] & my_safe,
        here[MY_BUILDS] & my_safe,
    };
#pragma GCC unroll 99
    each(tactic, TACTICS) each(i, FIRST_VECTORS) sums[i] += tactics[tactic][masks[tactic]][i];
}
