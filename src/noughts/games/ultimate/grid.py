"""The 9x9 grid as people and contests see it, and its symmetries."""

import numpy as np

from noughts.games.game import symmetries

# GRID[row, column] is the move that marks that square.
GRID = np.arange(81).reshape(3, 3, 3, 3).transpose(0, 2, 1, 3).reshape(9, 9)

MOVE_OF_TEXT = {f"{row}{column}": int(move) for (row, column), move in np.ndenumerate(GRID)}
TEXT_OF_MOVE = sorted(MOVE_OF_TEXT, key=MOVE_OF_TEXT.__getitem__)

# Where each of nine cells, or small boards, ends up under each symmetry.
CELL_IMAGES = symmetries(3)
# The same for the forced board, where "anywhere" stays "anywhere".
FORCED_IMAGES = np.column_stack([CELL_IMAGES, np.full(len(CELL_IMAGES), 9)])
# Turning the grid turns the arrangement of small boards and each small board alike.
MOVE_IMAGES = (9 * CELL_IMAGES[:, :, None] + CELL_IMAGES[:, None, :]).reshape(-1, 81)
SYMMETRIES = len(MOVE_IMAGES)
