"""Plays through many games of Ultimate at once, to check them and to list their positions."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from noughts.datasets.readers.played import IMPOSSIBLE_START, Followed, Games
from noughts.games.bits import HAS_LINE, holds
from noughts.games.state import Moves, play
from noughts.games.ultimate.grid import GRID, TEXT_OF_MOVE
from noughts.games.ultimate.state import ANYWHERE, MOVES, State, judge, playable, settle
from noughts.kernels.compiling import inline, kernel
from noughts.kernels.structs import Structs, allocate
from noughts.support import seeds

Ints = NDArray[np.int64]

# A board's number is the XOR of one of these for each mark.
_KEYS = seeds.generator(0, "boards").integers(2**63, size=(2, MOVES))
# From the rules' results (X, O, draw, ongoing) to the winners of data files.
_WINNERS = np.array([1, 2, 0, -1])


class _Log(NamedTuple):
    legal: Ints
    results: Ints
    """(games, 2): under the games' rule set, and under the other."""
    first_boards: Ints
    boards: Ints
    forced: Moves
    marks: Moves
    """(moves, 81): the board before each move. With no rows, it is not kept."""


def follow_ultimate(games: Games) -> Followed:
    log = _play_through(games, keep_marks=False)

    def rows() -> pd.DataFrame:
        marks = _play_through(games, keep_marks=True).marks
        symbols = np.frombuffer(b".xo", dtype=np.uint8)[marks.take(GRID.ravel(), axis=1)]
        boards = pa.array(symbols.view(f"S{MOVES}").ravel(), pa.large_binary())
        ply = np.count_nonzero(marks, axis=1)
        columns = {"ply": ply, "board": boards.cast(pa.large_string()).to_pandas()}
        columns |= {"forced": log.forced.astype(np.int64), "mover": 1 + ply % 2}
        return pd.DataFrame(columns | {"move": np.array(TEXT_OF_MOVE, dtype=object)[games.moves]})

    winner, other_winner = _WINNERS[log.results].T
    unjudged = np.zeros(0, np.bool_)
    return Followed(log.legal, winner, other_winner, log.first_boards, log.boards, rows, unjudged)


def _play_through(games: Games, *, keep_marks: bool) -> _Log:
    count, moves = len(games.lengths), len(games.moves)
    log = _Log(
        legal=np.zeros(count, np.int64),
        results=np.zeros((count, 2), np.int64),
        first_boards=np.zeros(count, np.int64),
        boards=np.zeros(moves, np.int64),
        forced=np.zeros(moves, np.uint8),
        marks=np.zeros((moves * keep_marks, MOVES), np.uint8),
    )
    first = np.zeros((count, MOVES), np.uint8) if games.first_marks is None else games.first_marks
    states = allocate(State, 2)
    states[1].count_rules = games.game == "ultimate-count"
    _follow(first, games.moves, games.starts, games.lengths, states, np.zeros(MOVES, np.uint8), log)
    return log


@kernel
def _follow(
    first_marks: Moves,
    moves: Moves,
    starts: Ints,
    lengths: Ints,
    states: Structs[State],
    marks: Moves,
    log: _Log,
) -> None:
    state = states[0]
    for game in range(len(lengths)):
        number = log.first_boards[game] = _set_up(states, first_marks[game], marks)
        if _is_impossible(state):
            log.legal[game] = IMPOSSIBLE_START
            continue
        for at in range(starts[game], starts[game] + lengths[game]):
            move = moves[at]
            if not (holds(playable(state), move // 9) and holds(state.free[move // 9], move % 9)):
                break
            for square in range(MOVES if len(log.marks) else 0):
                log.marks[at, square] = marks[square]
            number ^= _KEYS[state.mover, move]
            log.boards[at], log.forced[at], marks[move] = number, state.forced, state.mover + 1
            log.legal[game] += 1
            play(state, move)
        log.results[game, 0] = state.result
        state.count_rules = not state.count_rules
        log.results[game, 1] = judge(state)


@inline
def _set_up(states: Structs[State], first_marks: Moves, marks: Moves) -> int:
    """Fills the first state, starting from the blank second one, and returns the board's number."""
    states[0] = states[1]
    state, number = states[0], 0
    for square in range(MOVES):
        marks[square] = first_marks[square]
        if marks[square]:
            side = int(marks[square]) - 1
            state.marks[side, square // 9] |= 1 << square % 9
            state.mover ^= 1
            number ^= _KEYS[side, square]
    settle(states, ANYWHERE)
    return number


@inline
def _is_impossible(state: State) -> bool:
    """Both sides won a small board, or the loser moved after the game was won."""
    return bool(state.won[0] & state.won[1] or HAS_LINE[state.won[state.mover]])
