// The submission in bot.cpp, with a `main` that plays many games and shows its tree.
// Each turn starts with -1 to go on, or else with a count and the moves of a game to take up.
// The move is followed by a line with the number of nodes, and then by their bytes.
#define main bot
#include "bot.cpp"
#undef main

int main() {
    State start = new_game(), s;
    load(0);
    for (int count; scanf("%d", &count) == 1;) {
        if (count >= 0) {
            s = start;
            rng = SEED;
            clear_tree();
            each(i, count) s.play(read_move());
        }
        int move = take_turn(s, read_move(), __builtin_inf());
        printf("%d\n", used);
        fwrite(nodes, sizeof(Node), used, stdout);
        fflush(stdout);
        advance(s, move);
    }
}
