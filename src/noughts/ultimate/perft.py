"""Counts move sequences, the usual check that a move generator is right."""

import numpy as np
from numpy.typing import NDArray

from noughts.core.errors import NoughtsError
from noughts.core.kernels import kernel
from noughts.core.records import Records, allocate
from noughts.ultimate.position import Ultimate
from noughts.ultimate.rules import MOVES, Moves, State, list_moves, play

# A kernel does not hear Ctrl-C, so it is given only the last few plies.
KERNEL_DEPTH = 4
# Each ply costs about eight times more, and from the empty board the last of these takes hours.
MAX_DEPTH = 12
FEW_FREE_CELLS = 18


def perft(position: Ultimate, depth: int) -> int:
    if depth > MAX_DEPTH and position.free_cells > FEW_FREE_CELLS:
        raise NoughtsError(f"That would take days. Ultimate's deepest perft is {MAX_DEPTH}.")
    if depth == 0:
        return 1
    if depth > KERNEL_DEPTH:
        return sum(perft(position.play(move), depth - 1) for move in position.legal)
    states = allocate(State, depth)
    states[0] = position.state[0]
    return _count(states, np.zeros((depth, MOVES), dtype=np.uint8), np.zeros(depth, dtype=np.int64))


@kernel
def _count(states: Records[State], moves: Moves, untried: NDArray[np.int64]) -> int:
    """A depth-first walk with its own stack. The last ply's moves are counted, not played."""
    sequences, ply = 0, 0
    untried[0] = list_moves(states[0], moves[0])
    while ply >= 0:
        if ply == len(states) - 1:
            sequences += untried[ply]
            ply -= 1
        elif untried[ply] == 0:
            ply -= 1
        else:
            untried[ply] -= 1
            states[ply + 1] = states[ply]
            play(states[ply + 1], moves[ply, untried[ply]])
            ply += 1
            untried[ply] = list_moves(states[ply], moves[ply])
    return sequences
