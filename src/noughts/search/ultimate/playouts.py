"""Ultimate's playouts: fast uniform ones, smart ones, and a prior from two rules of thumb.

Source: Chaslot et al., "Progressive Strategies for Monte-Carlo Tree Search" (2008).
"""

from typing import NamedTuple

import numpy as np

from noughts.games.bits import ALL, COMPLETING, NTH, count, holds, unsigned
from noughts.games.state import ONGOING, Moves, value_for
from noughts.games.ultimate.state import ANYWHERE, State, mark, place, taking_cells, threatened
from noughts.runtime.kernels import inline, subroutine
from noughts.runtime.rng import Rng, below
from noughts.search.evaluator import Ratings
from noughts.search.playouts import WithPlayouts


class UltimatePlayouts(NamedTuple):
    smart: bool
    progressive_bias: float
    upcoming: Moves
    """Room for a cell of each small board."""

    def rate_moves(self, state: State, ratings: Ratings, count: int) -> tuple[int, bool]:
        """Taking a small board is good, and giving a free move is twice as bad."""
        for index in range(count):
            board, cell = ratings.moves[index] // 9, ratings.moves[index] % 9
            takes = holds(taking_cells(state, state.mover, board), cell)
            ratings.priors[index] = self.progressive_bias * (takes - 2 * (state.free[cell] == 0))
        return count, False

    def leaf_value(self, state: State, rng: Rng) -> float:
        side = state.mover ^ 1
        if self.smart:
            _play_smartly(state, rng)
        else:
            _play_uniformly(state, rng, self.upcoming)
        return float(value_for(state, side))


def prepare(settings: WithPlayouts) -> UltimatePlayouts:
    smart = settings.playout == "smart"
    return UltimatePlayouts(smart, settings.progressive_bias, np.zeros(9, dtype=np.uint8))


@subroutine
def _play_uniformly(state: State, rng: Rng, upcoming: Moves) -> None:
    """Each small board's next cell is drawn in advance, so that no move waits for the rng."""
    for each in range(9):
        upcoming[each] = _pick(state.free[each], rng)
    side = unsigned(state.mover)
    board = _any_board(state, rng) if state.forced == ANYWHERE else state.forced
    while True:
        cell = upcoming[board]
        if mark(state, side, board, cell):
            return
        upcoming[board] = _pick(state.free[board], rng)
        side = unsigned(side ^ 1)
        board = cell if state.free[cell] else _any_board(state, rng)


@inline
def _any_board(state: State, rng: Rng) -> int:
    """A small board, in proportion to its free cells, so that every cell is equally likely."""
    cells = 0
    for board in range(9):
        cells += count(state.free[board])
    chosen = below(rng, cells)
    # Counting the boards that end before the chosen cell takes no branch to mispredict.
    boards_before, seen = 0, 0
    for board in range(8):
        seen += count(state.free[board])
        boards_before += seen <= chosen
    return unsigned(boards_before)


@subroutine
def _play_smartly(state: State, rng: Rng) -> None:
    """Random moves, among those that pass a few rules of thumb."""
    # The small boards that the mover, and the opponent, could take with one move.
    mine, yours = threatened(state, state.mover), threatened(state, state.mover ^ 1)
    while state.result == ONGOING:
        me, you = state.mover, state.mover ^ 1
        boards = state.open if state.forced == ANYWHERE else 1 << state.forced
        if boards & mine & COMPLETING[state.won[me]]:
            state.result = me
            return
        board = _pick(_narrow(boards, mine), rng) if state.forced == ANYWHERE else state.forced
        place(state, board, _pick(_sensible_cells(state, board, mine, yours, rng), rng))
        others = ALL ^ 1 << board
        mine, yours = (
            yours & others | (taking_cells(state, you, board) != 0) << board,
            mine & others | (taking_cells(state, me, board) != 0) << board,
        )


@inline
def _sensible_cells(state: State, board: int, mine: int, yours: int, rng: Rng) -> int:
    """A cell is also the small board that it sends the opponent to, so the masks line up."""
    me, you, closed = state.mover, state.mover ^ 1, ALL ^ state.open
    # Don't hand over the game.
    fatal = yours & COMPLETING[state.won[you]]
    cells = _narrow(state.free[board], ~(fatal | closed) if fatal else ALL)
    # Take the small board three times in four. Always taking it plays worse.
    cells = _narrow(cells, COMPLETING[state.marks[me, board]] if below(rng, 4) else ALL)
    # Don't give a free move, or a chance to spoil a small board that would win the game.
    cells = _narrow(cells, ~closed)
    return _narrow(cells, ~((mine | yours) & COMPLETING[state.won[me]]))


@inline
def _narrow(options: int, wanted: int) -> int:
    """The wanted options, or all of them if none is wanted."""
    return options & wanted if options & wanted else options


@inline
def _pick(options: int, rng: Rng) -> int:
    return int(NTH[options, unsigned(below(rng, count(options)))])
