// Says where a cell, or a small board, ends up under a symmetry.
int image(int symmetry, int cell) { return "IMAGES"[9 * symmetry + cell] - '0'; }

// Hashes the board that a symmetry would turn into this one.
unsigned hash_of(State& s, int symmetry) {
    unsigned hash = ANYWHERE;
    each(board, 9) if (image(symmetry, board) == s.forced) hash = board;
    each(side, 2) each(board, 9) {
        hash = (hash ^ (hash >> 15)) * 2654435761u;
        each(cell, 9) hash += ((s.marks[side][image(symmetry, board)] >> image(symmetry, cell)) & 1) << cell;
    }
    return ((hash ^ (hash >> 15)) * 2654435761u) >> 2;
}

// An entry of the book is two characters of a board's hash, and a move. See book.py.
int book_move(State& s, Bits* offered) {
    each(symmetry, 8) {
        unsigned hash = hash_of(s, symmetry);
        for (const char16_t* entry = u"BOOK"; *entry; entry += 3) {
            unsigned its_hash = ((entry[0] - 0x4E00) << 15) + (entry[1] - 0x4E00);
            int move = entry[2] - 0x4E00;
            bool holds_when_turned = move >= 81;
            if (its_hash != hash || (symmetry && !holds_when_turned)) continue;
            int board = image(symmetry, move % 81 / 9), cell = image(symmetry, move % 9);
            if ((offered[board] >> cell) & 1) return 9 * board + cell;
        }
    }
    return -1;
}
