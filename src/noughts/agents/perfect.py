"""`perfect`: minimax, for a solved game."""

import numpy as np

from noughts.agents.table import TableAgent, best_moves, evenly
from noughts.games.game import Game
from noughts.search.minimax import preference, solve


def perfect(game: Game) -> TableAgent:
    """Wins as quickly and loses as slowly as possible, choosing evenly among equal moves."""
    tree = game.tree
    solution = solve(tree)
    worth = preference(tree, solution.move_value, solution.depth[tree.children])
    moves = evenly(best_moves(worth.astype(np.float64), tree.legal))
    return TableAgent(moves, solution.move_value.astype(np.float64), game=game.name)
