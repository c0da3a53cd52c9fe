"""The rules of Ultimate Tic-Tac-Toe, on bitboards.

Small boards and their cells are both numbered 0-8, row by row, and a move is `9 * board + cell`.
"""

from typing import Annotated, Any, ClassVar

from numpy.typing import NDArray

from noughts.games.bits import (
    ALL,
    COMPLETING,
    HAS_LINE,
    NTH,
    count,
    either,
    holds,
    lowest,
    mix,
    signed,
    unsigned,
)
from noughts.games.state import DRAW, ONGOING, GameState, Moves, list_moves, play
from noughts.games.ultimate.grid import TEXT_OF_MOVE
from noughts.kernels.compiling import inline, kernel
from noughts.kernels.rng import Rng, below
from noughts.kernels.structs import Structs

Masks = NDArray[Any]

MOVES = 81
ANYWHERE = 9


class State(GameState):
    moves: ClassVar[list[str]] = TEXT_OF_MOVE

    marks: Annotated[Masks, "(2,9)u2"]
    """For each side and small board, the cells that it holds."""
    free: Annotated[Masks, "(9,)u2"]
    """For each small board, the cells that can still be played: none once it is closed."""
    won: Annotated[Masks, "(2,)u2"]
    """For each side, the small boards that it has won."""
    open: Annotated[int, "u2"]
    """The small boards that are neither won nor full."""
    forced: Annotated[int, "u1"]
    """The small board to play in, or ANYWHERE."""
    count_rules: Annotated[bool, "?"]
    """With no line and no move left, whoever won more small boards wins."""

    def list_moves(self, moves: Moves) -> int:
        found, boards = unsigned(0), signed(playable(self))
        while boards:
            board = lowest(boards)
            cells = signed(self.free[unsigned(board)])
            while cells:
                moves[found] = 9 * board + lowest(cells)
                found += unsigned(1)
                # A mask without its lowest bit is `mask & (mask - 1)`.
                cells &= cells - 1
            boards &= boards - 1
        return signed(found)

    def play(self, move: int) -> None:
        place(self, unsigned(move // 9), unsigned(move % 9))

    def key(self) -> int:
        """The marks inside closed boards no longer matter, and are left out."""
        # The fields lie side by side: nine bits for each side's boards, and four for `forced`.
        key = mix(0, self.won[0] | (self.won[1] << 9) | (self.forced << 18) | (self.mover << 22))
        for board in range(9):
            # X's marks and the free cells tell O's marks too.
            cells = (self.marks[0, board] << 9) | self.free[board]
            key = mix(key, cells if self.free[board] else 0)
        # Setting the lowest bit keeps the key from being 0.
        return key | 1

    def random_move(self, rng: Rng, moves: Moves) -> int:
        board = signed(self.forced)
        if board == ANYWHERE:
            board = _random_board(self, rng)
        cells = self.free[unsigned(board)]
        return signed(9 * board + NTH[cells, unsigned(below(rng, count(cells)))])

    def mark_legal(self, mask: Moves, actions: Moves, moves: Moves) -> None:
        """Goes through all nine cells of a board, since the processor can guess that loop's end."""
        for action in range(MOVES):
            mask[action] = 0
        boards = signed(playable(self))
        while boards:
            board = unsigned(lowest(boards))
            cells = self.free[board]
            for cell in range(9):
                mask[actions[unsigned(9 * signed(board) + cell)]] = holds(cells, cell)
            boards &= boards - 1

    def square_count(self, mask: Moves) -> int:
        return MOVES

    def same(self, other: "State") -> bool:
        for board in range(9):
            for side in range(2):
                if self.marks[side, board] != other.marks[side, board]:
                    return False
        return self.forced == other.forced and self.count_rules == other.count_rules

    def may_end(self) -> bool:
        return count(self.open) == 1 or _can_win(self)

    def wins_at_once(self) -> bool:
        return _can_win(self)


@inline
def place(state: State, board: int, cell: int) -> None:
    """Plays a move, which must be legal."""
    marks = state.marks[state.mover, board] | (1 << cell)
    state.marks[state.mover, board] = marks
    state.free[board] ^= 1 << cell
    # Unlike `or`, `|` works out both sides, which leaves the processor one branch to predict.
    if HAS_LINE[unsigned(marks)] | (state.free[board] == 0):
        _close(state, state.mover, board)
    state.forced = cell if state.free[cell] else ANYWHERE
    state.mover ^= 1


@inline
def _close(state: State, side: int, board: int) -> None:
    """Closes a small board that a side has just won or filled."""
    state.free[board] = 0
    state.open ^= 1 << board
    # The board's bit is set only if the side has a line there.
    state.won[side] |= HAS_LINE[state.marks[side, board]] << board
    state.result = judge(state)


@inline
def judge(state: State) -> int:
    """Returns the side that has won, or DRAW, or ONGOING."""
    for side in range(2):
        if HAS_LINE[state.won[side]]:
            return side
    if state.open:
        return ONGOING
    return without_a_line(state)


@inline
def without_a_line(state: State) -> int:
    """Returns the result of a game that has ended with no line of small boards."""
    if not state.count_rules:
        return DRAW
    lead = count(state.won[0]) - count(state.won[1])
    return signed(either(lead == 0, DRAW, either(lead > 0, 0, 1)))


@inline
def playable(state: State) -> int:
    """The small boards in which the mover may play."""
    if state.result != ONGOING:
        return 0
    return state.open if state.forced == ANYWHERE else 1 << state.forced


@inline
def taking_cells(state: State, side: int, board: int) -> int:
    """The cells with which a side would win a small board."""
    return int(COMPLETING[state.marks[side, board]] & state.free[board])


@inline
def _random_board(state: State, rng: Rng) -> int:
    """Draws a small board, with a chance in proportion to its free cells."""
    free_cells = 0
    for board in range(9):
        free_cells += count(state.free[board])
    nth = below(rng, free_cells)
    # The board that holds the nth free cell has the number of the boards that end before it.
    ended_before = 0
    for board in range(8):
        nth -= count(state.free[board])
        ended_before += nth >= 0
    return ended_before


@inline
def _can_win(state: State) -> bool:
    """Says whether the mover can take a small board that completes a line of boards."""
    goals = signed(playable(state) & COMPLETING[state.won[state.mover]])
    # Each pass drops the lowest of those boards, until one is found that a move would take.
    while goals and not taking_cells(state, state.mover, unsigned(lowest(goals))):
        goals &= goals - 1
    return goals != 0


@inline
def threatened(state: State, side: int) -> int:
    """The small boards that a side could win with one move."""
    boards = 0
    for board in range(9):
        boards |= (taking_cells(state, side, board) != 0) << board
    return boards


@kernel
def step(before: Structs[State], move: int, after: Structs[State]) -> None:
    after[0] = before[0]
    play(after[0], move)


@kernel
def legal_moves(state: Structs[State], moves: Moves) -> int:
    return list_moves(state[0], moves)


@kernel
def settle(states: Structs[State], forced: int) -> None:
    """Works out the rest of a state from its marks."""
    state = states[0]
    for board in range(9):
        state.free[board] = ALL ^ (state.marks[0, board] | state.marks[1, board])
        for side in range(2):
            if HAS_LINE[state.marks[side, board]]:
                state.won[side] |= 1 << board
                state.free[board] = 0
        if state.free[board]:
            state.open |= 1 << board
    state.forced = forced if forced != ANYWHERE and state.free[forced] else ANYWHERE
    state.result = judge(state)
