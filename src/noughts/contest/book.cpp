// An entry of the book is two characters of a board's hash, and a move. See book.py.
int book_move(State& s, Bits* offered) {
    unsigned hash = s.forced;
    each(side, 2) each(board, 9) hash = (hash ^ (hash >> 15)) * 2654435761u + s.marks[side][board];
    hash = ((hash ^ (hash >> 15)) * 2654435761u) >> 2;
    for (const char16_t* entry = u"BOOK"; *entry; entry += 3) {
        int move = entry[2] - 0x4E00;
        unsigned its_hash = ((entry[0] - 0x4E00) << 15) + (entry[1] - 0x4E00);
        if (its_hash == hash && ((offered[move / 9] >> (move % 9)) & 1)) return move;
    }
    return -1;
}
