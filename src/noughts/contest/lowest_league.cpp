// Plain tic-tac-toe, which is the contest's lowest league. See agents/protocols/lowest_league.py.
// Its squares have the rows and columns of Ultimate's first small board, so a State holds its marks.
bool may_be_lowest_league(State& s, Bits* offered) {
    int elsewhere = 0;
    for (int board = 1; board < 9; board++) elsewhere |= s.marks[0][board] | s.marks[1][board] | offered[board];
    return !elsewhere;
}

// What a position holds for us: the result under best play, and the chance of beating random play.
struct Outlook {
    int result;
    double wins;
};

Outlook after_our_move(int ours, int theirs);

// Of the moves with the best result, it picks the one that random play most often loses to.
Outlook at_our_turn(int ours, int theirs, int allowed, int& best_cell) {
    Outlook best = {-2};
    each(cell, 9) if ((allowed >> cell) & 1) {
        Outlook next = after_our_move(ours | (1 << cell), theirs);
        if (next.result > best.result || (next.result == best.result && next.wins > best.wins)) {
            best = next;
            best_cell = cell;
        }
    }
    return best;
}

Outlook after_our_move(int ours, int theirs) {
    int free = 511 ^ ours ^ theirs, unused;
    if (has_line[ours]) return {1, 1};
    if (!free) return {0, 0};
    Outlook outlook = {1, 0};
    each(cell, 9) if ((free >> cell) & 1) {
        int marks = theirs | (1 << cell), left = free ^ (1 << cell);
        Outlook next = {0, 0};
        if (has_line[marks]) next.result = -1;
        else if (left) next = at_our_turn(ours, marks, left, unused);
        if (next.result < outlook.result) outlook.result = next.result;
        outlook.wins += WIN_DISCOUNT * next.wins / ones(free);
    }
    return outlook;
}

int lowest_league_move(State& s, Bits* offered) {
    int cell = 0;
    at_our_turn(s.marks[s.mover][0], s.marks[s.mover ^ 1][0], offered[0], cell);
    return cell;
}
