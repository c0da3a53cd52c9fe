"""The same rules for kernels."""

from typing import Annotated, Any, ClassVar

from noughts.games.game import SEATS
from noughts.games.state import DRAW, ONGOING, GameState
from noughts.kernels.structs import allocate

LINES = (0xF, 0xF0, 0xF00, 0xF000, 0x1111, 0x2222, 0x4444, 0x8888, 0x8421, 0x1248)


class State(GameState):
    moves: ClassVar = list("0123456789abcdef")

    marks: Annotated[Any, "(2,)u2"]

    @classmethod
    def of(cls, position):
        states = allocate(cls, 1)
        for side, seat in enumerate(SEATS):
            cells = [cell for cell, mark in enumerate(position.board) if mark == seat]
            states[0].marks[side] = sum(1 << cell for cell in cells)
        states[0].mover = SEATS.index(position.mover)
        states[0].result = (*SEATS, "draw", None).index(position.result)
        return states

    def list_moves(self, moves):
        count = 0
        for cell in range(16):
            is_free = ((self.marks[0] | self.marks[1]) >> cell) & 1 == 0
            if is_free and self.result == ONGOING:
                moves[count] = cell
                count += 1
        return count

    def play(self, move):
        self.marks[self.mover] |= 1 << move
        if (self.marks[0] | self.marks[1]) == 0xFFFF:
            self.result = DRAW
        for line in LINES:
            if (self.marks[self.mover] & line) == line:
                self.result = self.mover
        self.mover ^= 1

    def key(self):
        return int((1 << 32) | (self.marks[0] << 16) | self.marks[1])
