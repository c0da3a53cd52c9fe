"""Playing a game out to its end, the oldest way to guess who is winning."""

from noughts.core.dice import Dice, below
from noughts.core.kernels import inline, subroutine
from noughts.ultimate.bits import ALL, COMPLETING, NTH, count, unsigned
from noughts.ultimate.rules import (
    ANYWHERE,
    ONGOING,
    Moves,
    State,
    mark,
    place,
    taking_cells,
    threatened,
)


@inline
def play_out(state: State, smart: bool, dice: Dice, upcoming: Moves) -> None:
    """Leaves the end of the game in `state.result`. `upcoming` is room for nine cells."""
    if smart:
        _play_smartly(state, dice)
    else:
        _play_uniformly(state, dice, upcoming)


@subroutine
def _play_uniformly(state: State, dice: Dice, upcoming: Moves) -> None:
    """Each small board's next cell is drawn in advance, so that no move waits for its dice."""
    for each in range(9):
        upcoming[each] = _pick(state.free[each], dice)
    side = unsigned(state.mover)
    board = _any_board(state, dice) if state.forced == ANYWHERE else state.forced
    while True:
        cell = upcoming[board]
        if mark(state, side, board, cell):
            return
        upcoming[board] = _pick(state.free[board], dice)
        side = unsigned(side ^ 1)
        board = cell if state.free[cell] else _any_board(state, dice)


@inline
def _any_board(state: State, dice: Dice) -> int:
    """A small board, in proportion to its free cells, so that every cell is equally likely."""
    cells = 0
    for board in range(9):
        cells += count(state.free[board])
    chosen = below(dice, cells)
    # Counting the boards that end before the chosen cell takes no branch to mispredict.
    boards_before, seen = 0, 0
    for board in range(8):
        seen += count(state.free[board])
        boards_before += seen <= chosen
    return unsigned(boards_before)


@subroutine
def _play_smartly(state: State, dice: Dice) -> None:
    """Random moves, among those that pass a few rules of thumb."""
    # The small boards that the mover, and the opponent, could take with one move.
    mine, yours = threatened(state, state.mover), threatened(state, state.mover ^ 1)
    while state.result == ONGOING:
        me, you = state.mover, state.mover ^ 1
        boards = state.open if state.forced == ANYWHERE else 1 << state.forced
        if boards & mine & COMPLETING[state.won[me]]:
            state.result = me
            return
        board = _pick(_narrow(boards, mine), dice) if state.forced == ANYWHERE else state.forced
        place(state, board, _pick(_sensible_cells(state, board, mine, yours, dice), dice))
        others = ALL ^ 1 << board
        mine, yours = (
            yours & others | (taking_cells(state, you, board) != 0) << board,
            mine & others | (taking_cells(state, me, board) != 0) << board,
        )


@inline
def _sensible_cells(state: State, board: int, mine: int, yours: int, dice: Dice) -> int:
    """A cell is also the small board that it sends the opponent to, so the masks line up."""
    me, you, closed = state.mover, state.mover ^ 1, ALL ^ state.open
    # Don't hand over the game.
    fatal = yours & COMPLETING[state.won[you]]
    cells = _narrow(state.free[board], ~(fatal | closed) if fatal else ALL)
    # Take the small board three times in four. Always taking it plays worse.
    cells = _narrow(cells, COMPLETING[state.marks[me, board]] if below(dice, 4) else ALL)
    # Don't give a free move, or a chance to spoil a small board that would win the game.
    cells = _narrow(cells, ~closed)
    return _narrow(cells, ~((mine | yours) & COMPLETING[state.won[me]]))


@inline
def _narrow(options: int, wanted: int) -> int:
    """The wanted options, or all of them if none is wanted."""
    return options & wanted if options & wanted else options


@inline
def _pick(options: int, dice: Dice) -> int:
    return int(NTH[options, unsigned(below(dice, count(options)))])
