"""Counts move sequences, the usual check that a move generator is right."""

import numpy as np
from numpy.typing import NDArray

from noughts.games.catalog import get_game
from noughts.games.game import Position
from noughts.games.state import GameState, Moves, list_moves, play
from noughts.kernels.compiling import kernel
from noughts.kernels.structs import Structs, allocate
from noughts.support.errors import NoughtsError

# A kernel does not hear Ctrl-C, so it is given only the last few plies.
KERNEL_DEPTH = 4
# Each ply costs about eight times more, and on Ultimate's empty board the last takes hours.
MAX_DEPTH = 12
FEW_FREE_CELLS = 18


def perft(position: Position, depth: int) -> int:
    if depth > MAX_DEPTH and position.free_cells > FEW_FREE_CELLS:
        raise NoughtsError(f"That would take days. The deepest perft is {MAX_DEPTH}.")
    if depth == 0:
        return 1
    if depth > KERNEL_DEPTH:
        return sum(perft(position.play(move), depth - 1) for move in position.legal)
    state_class = get_game(position.game).state_class
    states = allocate(state_class, depth)
    states[0] = position.state[0]
    moves = np.zeros((depth, len(state_class.moves)), dtype=np.uint8)
    return kernel(_count, state_class)(states, moves, np.zeros(depth, dtype=np.int64))


def _count(states: Structs[GameState], moves: Moves, untried: NDArray[np.int64]) -> int:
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
