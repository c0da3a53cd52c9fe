"""CodinGame's lowest league, which is plain tic-tac-toe on the protocol of Ultimate.

The referee never says which game it is. Tic-tac-toe has the rows and columns of Ultimate's first
small board, and a game of Ultimate leaves that board by its third move. So a bot takes the game
for tic-tac-toe for as long as every move, played or offered, is there.

That mistakes just one turn of Ultimate: the reply to `0 0`. Only `1 1` holds the draw in
tic-tac-toe, and it is legal in both games.
"""

import functools
from collections.abc import Sequence

import numpy as np

from noughts.games.catalog import get_game
from noughts.games.game import Position
from noughts.games.tree import Floats
from noughts.search.minimax import solve

# The cell of tic-tac-toe that each of these moves of Ultimate stands for.
CELLS = {f"{row}{column}": str(3 * row + column) for row in range(3) for column in range(3)}
# Each reply makes a win worth a little less, only to prefer the quicker of two equally likely wins.
WIN_DISCOUNT = 0.99999


def is_possible(moves: Sequence[str]) -> bool:
    """Says whether these moves of Ultimate could all be moves of tic-tac-toe."""
    return all(move in CELLS for move in moves)


def best_trap(position: Position, allowed: Sequence[str]) -> str:
    """Picks, of the moves with the best result, the one that random play most often loses to."""
    tree = get_game("tictactoe").tree
    row = tree.rows[position.board]
    results = solve(tree).move_value[row]
    wins = _chances_to_win()[tree.ply[row] % 2, tree.children[row]]
    return max(allowed, key=lambda move: (results[int(move)], wins[int(move)], -int(move)))


@functools.cache
def _chances_to_win() -> Floats:
    """(2, positions): the chance that X, and that O, beats random play with optimal moves alone."""
    tree = get_game("tictactoe").tree
    optimal = solve(tree).optimal
    chances = np.stack([tree.result == 1, tree.result == -1]).astype(np.float64)
    for ply, rows in tree.backwards():
        mover, other = ply % 2, 1 - ply % 2
        after = chances[:, tree.children[rows]]
        chances[mover, rows] = after[mover].max(axis=1, where=optimal[rows], initial=0)
        chances[other, rows] = WIN_DISCOUNT * after[other].mean(axis=1, where=tree.legal[rows])
    return chances
