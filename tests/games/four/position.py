"""Four in a row on a 4x4 grid: a third game, written as docs/architecture.md says."""

from dataclasses import dataclass

from noughts.games.game import SEATS, Game, Position, read_marks

ROWS = [range(start, start + 4) for start in (0, 4, 8, 12)]
COLUMNS = [range(start, 16, 4) for start in range(4)]
LINES = [*ROWS, *COLUMNS, range(0, 16, 5), range(3, 13, 3)]


@dataclass(frozen=True)
class Four(Position):
    side = 4
    moves = tuple("0123456789abcdef")

    game: str
    board: str

    @classmethod
    def from_board(cls, game, text):
        return cls(game, "".join(".xo"[mark] for mark in read_marks(text, 16)))

    @classmethod
    def state_class(cls):
        from noughts.games.four.state import State

        return State

    @property
    def result(self):
        for seat in SEATS:
            if any(all(self.board[cell] == seat for cell in line) for line in LINES):
                return seat
        return None if "." in self.board else "draw"

    @property
    def legal(self):
        free = [move for move, mark in zip(self.moves, self.board, strict=True) if mark == "."]
        return [] if self.result else free

    def _after(self, move):
        cell = self.moves.index(move)
        return Four(self.game, self.board[:cell] + self.mover + self.board[cell + 1 :])

    def diagram(self):
        return "\n".join(" ".join(self.board[cell] for cell in row) for row in ROWS)


GAME = Game(Four, opening_plies=2, max_opening_plies=6)
