"""Uniform playouts from one position, 64 at a time, with a game in each lane of a vector.

No step has a branch: a condition is a mask of all bits or none, and a small board or a cell is its
one bit. The random numbers are xoroshiro32++ (Blackman and Vigna, 2021).
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from noughts.games.bits import count, signed
from noughts.games.state import ONGOING
from noughts.games.ultimate.state import ANYWHERE, State, judge
from noughts.runtime.kernels import inline
from noughts.runtime.rng import Rng, below
from noughts.runtime.vectors import LANES, any_set, full, load, scaled, store

Room = NDArray[np.int16]
# Its rows: each side's marks, the free cells and how many they are, for each small board.
MARKS, FREE, LEFT, WON, SEEDS, ROWS = 0, 18, 27, 36, 38, 40


@inline
def tally(start: State, end: State, room: Room, games: int, rng: Rng, results: Any) -> None:
    """`end` is a copy of `start`, in which to judge each game."""
    for first in range(0, games, LANES):
        _set_up(start, room, rng)
        _play_out(start, room)
        for lane in range(min(LANES, games - first)):
            end.won[0], end.won[1], end.open = room[WON, lane], room[WON + 1, lane], 0
            results[judge(end)] += 1


@inline
def _set_up(start: State, room: Room, rng: Rng) -> None:
    for board in range(9):
        for side in range(2):
            store(room[MARKS + 9 * side + board], 0, full(start.marks[side, board]))
        store(room[FREE + board], 0, full(start.free[board]))
        store(room[LEFT + board], 0, full(count(start.free[board])))
    for side in range(2):
        store(room[WON + side], 0, full(start.won[side]))
    for lane in range(LANES):
        bits = 1 + below(rng, 2**32 - 1)
        room[SEEDS, lane], room[SEEDS + 1, lane] = bits, bits >> 16


@inline
def _play_out(start: State, room: Room) -> None:
    side, unfinished = signed(start.mover), full(start.open if start.result == ONGOING else 0)
    forced = full(0 if start.forced == ANYWHERE else 1 << start.forced)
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
