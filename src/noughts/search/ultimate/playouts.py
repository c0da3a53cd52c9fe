"""Ultimate's playouts: uniform or smart ones, and a prior from two rules of thumb.

Source: Chaslot et al., "Progressive Strategies for Monte-Carlo Tree Search" (2008).
"""

from typing import NamedTuple

from noughts.games.bits import (
    ALL,
    COMPLETING,
    NTH,
    count,
    holds,
    single,
    unsigned,
)
from noughts.games.state import ONGOING, value_for
from noughts.games.ultimate.state import (
    ANYWHERE,
    State,
    place,
    taking_cells,
    threatened,
)
from noughts.kernels.compiling import inline, subroutine
from noughts.kernels.rng import Rng, below
from noughts.kernels.structs import Structs, allocate
from noughts.search.evaluator import Ratings
from noughts.search.ultimate.shuffles import (
    Shuffles,
    all_shuffles,
)
from noughts.search.ultimate.uniform import Boards, play_uniformly


class UltimatePlayouts(NamedTuple):
    smart: bool
    progressive_bias: float
    shuffles: Shuffles
    boards: Structs[Boards]
    """Room for a uniform playout."""

    def rate_moves(self, state: State, ratings: Ratings, count: int) -> tuple[int, bool]:
        """Favour taking a small board, and disfavour giving a free move twice as much."""
        for index in range(count):
            board, cell = ratings.moves[index] // 9, ratings.moves[index] % 9
            takes_board = holds(taking_cells(state, state.mover, board), cell)
            gives_free_move = state.free[cell] == 0
            ratings.priors[index] = self.progressive_bias * (takes_board - 2 * gives_free_move)
        return count, False

    def leaf_value(self, state: State, rng: Rng) -> float:
        just_moved = state.mover ^ 1
        if self.smart:
            _play_smartly(state, rng)
        else:
            play_uniformly(state, rng, self.shuffles, self.boards[0])
        return single(value_for(state, just_moved))


def new_playouts(smart: bool, progressive_bias: float) -> UltimatePlayouts:
    return UltimatePlayouts(smart, progressive_bias, all_shuffles(), allocate(Boards, 1))


@subroutine
def _play_smartly(state: State, rng: Rng) -> None:
    """Play to the end, at random among the moves that pass a few rules of thumb."""
    # These are the small boards that the mover, and the opponent, could take with one move.
    mine, yours = threatened(state, state.mover), threatened(state, state.mover ^ 1)
    while state.result == ONGOING:
        me, you = state.mover, state.mover ^ 1
        boards = state.open if state.forced == ANYWHERE else 1 << state.forced
        # The mover wins if it may play in a board that it can take, and that completes a line.
        if boards & mine & COMPLETING[state.won[me]]:
            state.result = me
            return
        board = _pick(_narrow(boards, mine), rng) if state.forced == ANYWHERE else state.forced
        cell = _pick(_sensible_cells(state, board, mine, yours, rng), rng)
        place(state, board, cell)

        # Only this board's bit can have changed in either mask. Then the sides change places.
        others = ALL ^ (1 << board)
        your_threats = (yours & others) | ((taking_cells(state, you, board) != 0) << board)
        my_threats = (mine & others) | ((taking_cells(state, me, board) != 0) << board)
        mine, yours = your_threats, my_threats


@inline
def _sensible_cells(state: State, board: int, mine: int, yours: int, rng: Rng) -> int:
    """Return the cells of a board that pass the rules of thumb, the most important rule first.

    A cell has the number of the small board that it sends the opponent to, so their masks can mix.
    """
    me, you = state.mover, state.mover ^ 1
    closed = ALL ^ state.open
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
    """Return the wanted options, or all of them if none is wanted."""
    both = options & wanted
    return both if both else options


@inline
def _pick(options: int, rng: Rng) -> int:
    return int(NTH[options, unsigned(below(rng, count(options)))])
