"""TD learning on afterstates: a value for the board that a move leaves, and not for the move.

The same board can be reached from several positions, by playing the same marks in another order.
Those moves are worth the same, so what is learned of one holds for all. Tic-tac-toe has 16,167
moves, but only 5,477 afterstates.

    V(afterstate) moves towards the discounted V of the best afterstate at the next turn.

That is Q-learning in a table where all the moves to one board share a slot. So this file only
numbers the slots.

Source: Sutton and Barto, "Reinforcement Learning: An Introduction", section 6.8.
"""

import numpy as np

from noughts.games.tictactoe import rules
from noughts.games.tree import Ints, Tree

# The occupied cells share one slot, which is never updated.
NO_AFTERSTATE = -1


def afterstate_slots(tree: Tree, symmetry: bool) -> Ints:
    """Numbers each move by the board that it leaves. With symmetry, its images count as one."""
    boards = rules.from_text([position.board for position in tree.positions])
    codes = rules.canonical_code(boards) if symmetry else rules.encode(boards)
    names = np.where(tree.legal, codes[tree.children], NO_AFTERSTATE)
    return np.unique(names, return_inverse=True)[1].reshape(names.shape)
