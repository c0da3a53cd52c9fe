"""Ultimate again, on a 9x9 list of lists, to check the bitboards against."""

from plain_tictactoe import winner

BLOCKS = [(row, column) for row in range(3) for column in range(3)]


class Game:
    def __init__(self, count_rules, moves=()):
        self.count_rules, self.moves = count_rules, tuple(moves)
        self.grid = [["."] * 9 for _ in range(9)]
        for ply, move in enumerate(moves):
            self.grid[int(move[0])][int(move[1])] = "xo"[ply % 2]

    def small_board(self, block):
        return "".join(self.grid[3 * block[0] + r][3 * block[1] + c] for r, c in BLOCKS)

    def is_open(self, block):
        return "." in self.small_board(block) and not winner(self.small_board(block))

    def big_board(self):
        return "".join(winner(self.small_board(block)) or "." for block in BLOCKS)

    def legal(self):
        if winner(self.big_board()):
            return []
        sent = (int(self.moves[-1][0]) % 3, int(self.moves[-1][1]) % 3) if self.moves else None
        blocks = [sent] if sent and self.is_open(sent) else filter(self.is_open, BLOCKS)
        squares = [(3 * row + r, 3 * column + c) for row, column in blocks for r, c in BLOCKS]
        return sorted(f"{row}{column}" for row, column in squares if self.grid[row][column] == ".")

    def result(self):
        big = self.big_board()
        if winner(big) or self.legal():
            return winner(big)
        if not self.count_rules or big.count("x") == big.count("o"):
            return "draw"
        return max("xo", key=big.count)

    def play(self, move):
        return Game(self.count_rules, (*self.moves, move))

    def value(self):
        """For the mover, under best play."""
        if result := self.result():
            return 0 if result == "draw" else 1 if result == "xo"[len(self.moves) % 2] else -1
        best = -1
        for move in self.legal():
            if (best := max(best, -self.play(move).value())) == 1:
                break
        return best
