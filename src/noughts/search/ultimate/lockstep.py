"""Uniform playouts, 64 at a time, with a game in each lane of a vector.

No step has a branch: a condition is a mask of all bits or none, and a small board or a cell is its
one bit. The random numbers are xoroshiro32++ (Blackman and Vigna, 2021).
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from noughts.games.bits import count
from noughts.games.state import ONGOING
from noughts.games.ultimate.state import ANYWHERE, State, judge
from noughts.kernels.compiling import inline
from noughts.kernels.rng import Rng, below
from noughts.kernels.vectors import LANES, any_set, full, load, scaled, store

Room = NDArray[np.int16]
# Its rows: each side's marks, the free cells and how many they are, for each small board. Side 0 is
# whoever moves first in that lane.
MARKS, FREE, LEFT, WON, OPEN, FORCED, SEEDS, ROWS = 0, 18, 27, 36, 38, 39, 40, 42


@inline
def tally(start: State, end: State, room: Room, games: int, rng: Rng, results: Any) -> None:
    """`end` is a copy of `start`, in which to judge each game."""
    for first in range(0, games, LANES):
        enter(room, 0, start)
        for row in range(SEEDS):
            store(room[row], 0, full(room[row, 0]))
        play_out(room, rng)
        for lane in range(min(LANES, games - first)):
            results[result_of(room, lane, end)] += 1


@inline
def enter(room: Room, lane: int, start: State) -> None:
    for side in range(2):
        room[WON + side, lane] = start.won[start.mover ^ side]
        for board in range(9):
            room[MARKS + 9 * side + board, lane] = start.marks[start.mover ^ side, board]
    for board in range(9):
        room[FREE + board, lane] = start.free[board]
        room[LEFT + board, lane] = count(start.free[board])
    room[OPEN, lane] = start.open if start.result == ONGOING else 0
    room[FORCED, lane] = 0 if start.forced == ANYWHERE else 1 << start.forced


@inline
def result_of(room: Room, lane: int, end: State) -> int:
    """Under the rules of `end`, whose mover stands for side 0."""
    end.won[end.mover], end.won[end.mover ^ 1], end.open = room[WON, lane], room[WON + 1, lane], 0
    return judge(end)


@inline
def play_out(room: Room, rng: Rng) -> None:
    for lane in range(LANES):
        bits = 1 + below(rng, 2**32 - 1)
        room[SEEDS, lane], room[SEEDS + 1, lane] = bits, bits >> 16
    side, unfinished, forced = 0, load(room[OPEN], 0), load(room[FORCED], 0)
    store(room[OPEN], 0, full(0))
    while any_set(unfinished):
        # A game that is over has no board, so nothing of it changes.
        board = (forced | _any_board(room) & (forced == 0)) & unfinished
        cell, taken, closed = _mark_at_random(room, side, board)
        won = load(room[WON + side], 0) | board & taken
        store(room[WON + side], 0, won)
        unfinished = (unfinished ^ board & closed) & (_has_line(won) == 0)
        forced, side = cell & unfinished, side ^ 1


@inline
def _any_board(room: Room) -> Any:
    """In proportion to its free cells, so that every cell is equally likely."""
    cells, board = full(0), full(1)
    for each in range(9):
        cells = cells + load(room[LEFT + each], 0)
    chosen = scaled(_random(room), cells)
    for each in range(8):
        chosen = chosen - load(room[LEFT + each], 0)
        board = board + (board & (chosen >= 0))
    return board


@inline
def _mark_at_random(room: Room, side: int, board: Any) -> tuple[Any, Any, Any]:
    """The cell, whether it takes the small board, and whether it closes it."""
    marks = free = left = full(0)
    for each in range(9):
        here = board == 1 << each
        marks = marks | load(room[MARKS + 9 * side + each], 0) & here
        free, left = (
            free | load(room[FREE + each], 0) & here,
            left | load(room[LEFT + each], 0) & here,
        )
    skipped = scaled(_random(room), left)
    for nth in range(8):
        free = free & free + (
            skipped > nth
        )  # adding a mask takes 1 off, which drops the first cell
    cell = free ^ free & free - 1
    taken = _has_line(marks | cell)
    gone = left & taken | (taken == 0) & 1
    for each in range(9):
        here, own = board == 1 << each, room[MARKS + 9 * side + each]
        store(own, 0, load(own, 0) | cell & here)
        store(room[FREE + each], 0, load(room[FREE + each], 0) ^ cell & here)
        store(room[LEFT + each], 0, load(room[LEFT + each], 0) - (gone & here))
    return cell, taken, left == gone


@inline
def _has_line(marks: Any) -> Any:
    rows, columns = marks & marks >> 1 & marks >> 2 & 0o111, marks & marks >> 3 & marks >> 6
    return (rows | columns != 0) | (marks & 0o421 == 0o421) | (marks & 0o124 == 0o124)


@inline
def _random(room: Room) -> Any:
    one = load(room[SEEDS], 0)
    other = load(room[SEEDS + 1], 0)
    mixed = one ^ other
    store(room[SEEDS], 0, _rotated(one, 13) ^ mixed ^ mixed << 5)
    store(room[SEEDS + 1], 0, _rotated(mixed, 10))
    return _rotated(one + other, 9) + one


@inline
def _rotated(bits: Any, by: int) -> Any:
    return bits << by | bits >> 16 - by
