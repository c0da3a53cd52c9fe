"""The rules of tic-tac-toe for kernels, on bitboards."""

from typing import Annotated, Any, ClassVar

from numpy.typing import NDArray

from noughts.games.bits import ALL, HAS_LINE, NTH, count
from noughts.games.game import SEATS, Position
from noughts.games.state import DRAW, ONGOING, GameState, Moves
from noughts.kernels.structs import Structs, allocate


class State(GameState):
    moves: ClassVar[list[str]] = list("012345678")

    marks: Annotated[NDArray[Any], "(2,)u2"]
    """For each side, the cells that it holds."""

    @classmethod
    def of(cls, position: Position) -> Structs["State"]:
        states = allocate(cls, 1)
        for side, seat in enumerate(SEATS):
            states[0].marks[side] = sum(1 << at for at in range(9) if position.board[at] == seat)
        states[0].mover = SEATS.index(position.mover)
        states[0].result = (*SEATS, "draw", None).index(position.result)
        return states

    def list_moves(self, moves: Moves) -> int:
        # Flipping the nine bits of the marked cells gives the free ones.
        free = (ALL ^ (self.marks[0] | self.marks[1])) if self.result == ONGOING else 0
        for nth in range(count(free)):
            moves[nth] = NTH[free, nth]
        return count(free)

    def play(self, move: int) -> None:
        self.marks[self.mover] |= 1 << move
        if HAS_LINE[self.marks[self.mover]]:
            self.result = self.mover
        elif (self.marks[0] | self.marks[1]) == ALL:
            self.result = DRAW
        self.mover ^= 1

    def key(self) -> int:
        # Nine bits for each side, under one that keeps the key from being 0.
        return int((1 << 18) | (self.marks[0] << 9) | self.marks[1])
